"""Saved models, the backends that run them, and the decoder."""
