"""Analysing many files."""
