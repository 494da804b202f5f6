"""LayoutLM in JAX: fields and headings from financial documents."""

import importlib
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that reading a file does not wait for JAX.
_MODULE_OF = {
    "Document": "document",
    "LayoutLM": "models.layoutlm",
    "LayoutLMConfig": "models.config",
    "LayoutLMError": "errors",
    "LayoutLMForMaskedLM": "models.heads",
    "LayoutLMForQuestionAnswering": "models.heads",
    "LayoutLMForSequenceClassification": "models.heads",
    "LayoutLMForTokenClassification": "models.heads",
    "LayoutLMWithHead": "models.heads",
    "Page": "document",
    "Span": "document",
    "Tokenizer": "encoding.tokenizer",
    "approximate_randomization": "analysis.significance",
    "load": "extraction.extractor",
    "load_classifier": "inference.classifier",
    "read": "readers.formats",
    "to_spans": "labels",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
