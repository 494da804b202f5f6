"""Which runs of words are one entity, which entities one row, and which a key and its value."""
