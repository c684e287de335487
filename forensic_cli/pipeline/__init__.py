"""From a picture to a verdict, by the detectors and numbers of a bundle; and fitting those numbers."""
