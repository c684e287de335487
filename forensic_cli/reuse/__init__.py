"""Finding a photo again among many."""
