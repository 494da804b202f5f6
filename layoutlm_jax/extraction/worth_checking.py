"""Which unlabelled documents would teach a model most: those it doubts, one of each layout."""

from collections.abc import Sequence

from layoutlm_jax.extraction.result import Extraction
from layoutlm_jax.inference.schema import Schema

_FAILED_CHECK = 0.25


def most_worth_checking(
    extractions: Sequence[Extraction], schema: Schema, count: int
) -> list[Extraction]:
    """The best first. A document counts for less once one with the same wording is chosen."""
    readable = [each for each in extractions if each.document and each.document.pages_with_text()]
    wordings = [*map(_wording, readable)]
    worth = {index: _expected_errors(each, schema) for index, each in enumerate(readable)}
    chosen: list[Extraction] = []
    while worth and len(chosen) < count:
        best = max(worth, key=worth.__getitem__)
        del worth[best]
        chosen.append(readable[best])
        for index in worth:
            shared, both = wordings[index] & wordings[best], wordings[index] | wordings[best]
            worth[index] *= 1 - (len(shared) / max(len(both), 1)) ** 2
    return chosen


def _expected_errors(extraction: Extraction, schema: Schema) -> float:
    missing = {*schema.required} - {field.label for field in extraction.fields}
    doubt = sum(1 - field.confidence for field in extraction.fields)
    return len(missing) + doubt + _FAILED_CHECK * len(extraction.failed_checks)


def _wording(extraction: Extraction) -> set[str]:
    pages = extraction.document.pages_with_text(1) if extraction.document else ()
    return {word.casefold() for page in pages for word in page.words if word.isalpha()}
