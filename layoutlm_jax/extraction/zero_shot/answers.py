"""Which candidates state the values that somebody typed."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from layoutlm_jax.document import Document
from layoutlm_jax.extraction.zero_shot.candidates import Candidate, Shape
from layoutlm_jax.parsing import cells
from layoutlm_jax.parsing.normalization import (
    Conventions,
    letters_and_digits,
    possible_values,
)

_LEAST_SIMILAR = 0.84  # Of a text as it was typed and as it is printed.


class Example(NamedTuple):
    """A document with the texts typed under each label. A `group` is held out together."""

    document: Document
    values: Mapping[str, Sequence[str]]
    group: str = ""


def places(
    found: Sequence[Candidate], shape: Shape, texts: Sequence[str], conventions: Conventions
) -> list[int]:
    """The indices of those that state one of `texts`. `conventions` are the table's."""
    if shape == "date":
        days = {day for text in texts for day in days_of(text, conventions)}
        return [index for index, each in enumerate(found) if days.intersection(each.values)]
    if shape == "amount":
        typed = {abs(Decimal(x)) for t in texts for x in possible_values(t, "amount", conventions)}
        return [i for i, x in enumerate(found) if any(abs(Decimal(y)) in typed for y in x.values)]
    keys = {str(each.key) for each in found}
    wanted = {_as_printed(letters_and_digits(text), keys, shape) for text in texts}
    return [index for index, each in enumerate(found) if each.key in wanted]


def days_of(text: str, conventions: Conventions) -> list[str]:
    return possible_values(text, "date", conventions) or [cells.day_of(text) or ""]


def _as_printed(key: str, printed: set[str], shape: Shape) -> str:
    if key in printed:
        return key
    if shape == "identifier":  # A spreadsheet drops leading zeros.
        return min((each for each in printed if each.lstrip("0") == key), default=key)
    scorer = Levenshtein.normalized_similarity
    near = process.extractOne(key, sorted(printed), scorer=scorer, score_cutoff=_LEAST_SIMILAR)
    return near[0] if near else key
