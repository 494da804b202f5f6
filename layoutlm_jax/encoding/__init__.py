"""Pages as the rows of tokens that a model reads. Nothing here imports JAX."""
