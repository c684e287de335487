"""Classical detectors, independent of the network."""
