"""The unlabelled documents most worth checking: one of each common layout that it doubts."""

from collections.abc import Sequence

import numpy as np

from layoutlm_jax.extraction.result import Extraction
from layoutlm_jax.inference.schema import Schema

_FAILED_CHECK = 0.25


def most_worth_checking(
    extractions: Sequence[Extraction], schema: Schema, count: int
) -> list[Extraction]:
    """The best first. Checking one is taken to mend the errors of those that are worded like it."""
    readable = [each for each in extractions if each.document and each.document.pages_with_text()]
    wordings = [*map(_wording, readable)]
    likeness = (
        np.array([[len(a & b) / max(len(a | b), 1) for a in wordings] for b in wordings]) ** 2
    )
    errors = np.array([_expected_errors(each, schema) for each in readable])
    left, chosen = list(range(len(readable))), []
    for _ in range(min(count, len(left))):
        best = left.pop(int(np.argmax(likeness[left] @ errors)))
        chosen.append(readable[best])
        errors *= 1 - likeness[best]
    return chosen


def _expected_errors(extraction: Extraction, schema: Schema) -> float:
    missing = {*schema.required} - {field.label for field in extraction.fields}
    doubt = sum(1 - field.confidence for field in extraction.fields)
    return len(missing) + doubt + _FAILED_CHECK * len(extraction.failed_checks)


def _wording(extraction: Extraction) -> set[str]:
    pages = extraction.document.pages_with_text(1) if extraction.document else ()
    return {word.casefold() for page in pages for word in page.words if word.isalpha()}
