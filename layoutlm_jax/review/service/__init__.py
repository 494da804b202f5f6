"""Extraction over HTTP: who may ask, how much, and how the work is shared out."""
