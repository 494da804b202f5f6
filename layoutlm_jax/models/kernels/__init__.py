"""Attention, matrix products and dropout, written for speed."""
