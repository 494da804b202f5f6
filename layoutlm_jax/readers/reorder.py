"""Putting a page's words in reading order, with all that belongs to them."""

import dataclasses
import logging
from collections.abc import Iterator, Sequence

import numpy as np

from layoutlm_jax.document import Page, Span
from layoutlm_jax.readers.order import reading_order

log = logging.getLogger(__name__)


def in_reading_order(page: Page, name: str = "a page") -> Page:
    """The page with its words, styles and spans in reading order.

    A span whose words are no longer together becomes one span for each piece, with a warning
    that starts with `name`.
    """
    order = reading_order(page)
    places = np.argsort(order)
    gold = [list(_pieces(span, places)) for span in page.gold]
    if split := [span for span, pieces in zip(page.gold, gold, strict=True) if len(pieces) > 1]:
        log.warning(
            '%s: reading order splits %d labelled field(s), such as %s "%s". Each piece keeps '
            'the label. Set data.word_order to "given" to keep the order of the file.',
            *(name, len(split), split[0].label, page.text(split[0])[:60]),
        )
    predicted = [piece for span in page.predicted for piece in _pieces(span, places)]
    return dataclasses.replace(
        page,
        words=[page.words[index] for index in order],
        boxes=page.boxes[order],
        styles=[page.styles[index] for index in order] if page.styles else (),
        turns=[page.turns[index] for index in order] if page.turns else (),
        gold=sorted((piece for pieces in gold for piece in pieces), key=lambda span: span.start),
        predicted=sorted(predicted, key=lambda span: span.start),
    )


def _pieces(span: Span, places: Sequence[int] | np.ndarray) -> Iterator[Span]:
    moved = np.sort(places[span.start : span.end])
    for piece in np.split(moved, np.flatnonzero(np.diff(moved) > 1) + 1):
        yield span._replace(start=int(piece[0]), end=int(piece[-1]) + 1)
