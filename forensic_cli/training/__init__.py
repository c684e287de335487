"""Losses, sample sources and the training loop."""
