"""The released name of `synthetic`."""
