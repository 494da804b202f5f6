"""Dates and amounts, from text to exact values."""
