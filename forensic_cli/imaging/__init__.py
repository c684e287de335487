"""The one place where bytes become pixels, and plain operations on them."""
