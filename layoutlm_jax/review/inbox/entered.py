"""The value that a person means by the text that they type, or the words that they pick."""

import dataclasses
import itertools
import re
from collections.abc import Iterator, Sequence

import numpy as np
from rapidfuzz import fuzz

from layoutlm_jax.document import Page, Span
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.result import Check, Field, Part
from layoutlm_jax.inference.neighbours import amount_at
from layoutlm_jax.parsing.normalization import (
    Conventions,
    Kind,
    letters_and_digits,
    possible_values,
)
from layoutlm_jax.review.inbox.content import Slot, with_other_reading

_NOWHERE = [0, 0, 0, 0]
_EXAMPLES = {"amount": "1234.56", "date": "2024-12-31", "text": "a word"}
_MOST_WORDS = 30
_LIKE_A_CORRECTION = 75  # Percent alike: the same words, with a slip mended.

Words = Sequence[tuple[Page, int]]


def typed(text: str, label: str, old: Slot, page: Page, conventions: Conventions) -> Slot:
    """Values that stay as they were keep their places. A new one is looked for on the `page`."""
    kept = {field.value: field for field in old.fields if field.value}
    slot = Slot(kind=old.kind)
    for piece in filter(None, map(str.strip, re.split(r"(?:^|\s)\|(?:\s|$)", text))):
        if piece in kept:
            slot.fields.append(dataclasses.replace(kept[piece], confidence=1.0))
            continue
        field = Field(label, piece, "", 1.0, page.number, _NOWHERE)
        if len(places := list(itertools.islice(_places_of(piece, page), 2))) == 1:
            field = dataclasses.replace(_field(label, places[0]), text=piece)
        elif len(old.fields) == 1 and fuzz.ratio(piece, old.text) >= _LIKE_A_CORRECTION:
            field = dataclasses.replace(old.fields[0], text=piece, confidence=1.0, mark="")
        # The app shows 1.250 for one and a quarter, so that is what it means when it is typed back.
        is_plain = old.kind == "amount" and re.fullmatch(r"-?(?:0|[1-9]\d*)\.\d+", piece, re.ASCII)
        _add(slot, field, [piece] if is_plain else possible_values(piece, old.kind, conventions))
    return slot


def picked(words: Words, label: str, kind: Kind, conventions: Conventions) -> Slot:
    field, slot = _field(label, words), Slot(kind=kind)
    values = possible_values(field.text, kind, conventions)
    (page, first), (last_page, last) = words[0], words[-1]
    if kind == "amount" and page is last_page and last - first + 1 == len(words):
        # A sign or a unit may stand beside the words.
        reading = amount_at(page, range(first, last + 1), conventions)
        field = _field(label, [(page, index) for index in reading.words])
        field, values = dataclasses.replace(field, mark=reading.mark), list(reading.values)
    _add(slot, field, values)
    return slot


def _add(slot: Slot, field: Field, values: Sequence[str]) -> None:
    if not any(values):
        raise LayoutLMError(
            f'"{field.text}" is no valid {slot.kind}. Type it like {_EXAMPLES[slot.kind]}.'
        )
    slot.fields.append(dataclasses.replace(field, value=values[0]))
    if len(values) > 1:
        detail = f'"{field.text}" is ambiguous: {" or ".join(values)}'
        doubt = Check(f"{field.label} has one reading", False, detail)
        slot.doubts.append(with_other_reading(doubt, slot))


def _places_of(text: str, page: Page) -> Iterator[Words]:
    """The runs of words with the same letters and digits."""
    wanted, words = letters_and_digits(text), [*map(letters_and_digits, page.words)]
    for start in (index for index, word in enumerate(words) if word and wanted.startswith(word)):
        runs = list(itertools.accumulate(words[start : start + _MOST_WORDS]))
        if wanted in runs:
            yield [(page, start + step) for step in range(runs.index(wanted) + 1)]


def _field(label: str, words: Words) -> Field:
    runs = list(_runs(words))
    parts = [Part(page.number, page.box(span)) for page, span in runs]
    boxes = np.array([part.box for part in parts if part.page == parts[0].page])
    box = [*boxes[:, :2].min(axis=0).tolist(), *boxes[:, 2:].max(axis=0).tolist()]
    text = " ".join(page.text(span) for page, span in runs)
    return Field(label, text, "", 1.0, parts[0].page, box, parts=parts if runs[1:] else ())


def _runs(words: Words) -> Iterator[tuple[Page, Span]]:
    """Words that follow each other on one line."""
    page, start = words[0]
    for (before_page, before), (next_page, index) in itertools.pairwise(words):
        middle = before_page.boxes[before, 1::2].mean()
        top, bottom = next_page.boxes[index, 1::2]
        if next_page is not before_page or index != before + 1 or not top <= middle <= bottom:
            yield page, Span("", start, before + 1)
            page, start = next_page, index
    yield page, Span("", start, words[-1][1] + 1)
