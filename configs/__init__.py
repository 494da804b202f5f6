"""One config per experiment, over `base`."""
