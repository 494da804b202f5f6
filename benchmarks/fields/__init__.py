"""Fields by name and from a few examples, scored on real documents."""
