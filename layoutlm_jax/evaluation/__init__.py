"""Scores, significance tests and reports."""
