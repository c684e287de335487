"""Readers for labelled datasets."""
