"""Honest pictures that are no photos: screenshots, documents and graphics, drawn or from a folder."""
