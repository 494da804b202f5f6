"""The released home of the writers of DocILE's format."""

from layoutlm_jax.data_pipelines.synthetic.docile import write_labeled, write_unlabeled

__all__ = ["write_labeled", "write_unlabeled"]
