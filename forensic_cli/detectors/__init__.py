"""What looks for edits. Each module or folder here that has a `DETECTOR` is one; see `interface`."""
