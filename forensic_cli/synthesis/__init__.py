"""Forgeries with exact masks, made from ordinary photos."""
