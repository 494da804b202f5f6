"""Labelled text blocks for the title models: from tables, from bookmarks, or generated."""
