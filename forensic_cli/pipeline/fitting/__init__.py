"""Making a bundle, or calibrating a checkpoint, from pictures whose truth is known."""
