"""Significance tests, comparisons, tables and plots."""
