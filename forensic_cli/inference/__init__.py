"""From a network's output to a calibrated verdict."""
