"""Files that hold other files. Only `formats` runs in the scan's own process."""
