"""Data sets as TFDS records, and the Grain pipelines that feed training."""
