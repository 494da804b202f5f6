"""Every caption and value of a form that was never seen, with its ticks and fillable fields."""

from layoutlm_jax.extraction.forms.extractor import FormExtractor

__all__ = ["FormExtractor"]
