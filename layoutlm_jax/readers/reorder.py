"""Putting a page's words in reading order, with all that belongs to them."""

import dataclasses
import logging
from collections.abc import Sequence

import numpy as np

from layoutlm_jax.document import Page, Span
from layoutlm_jax.readers.blocks import block_order
from layoutlm_jax.readers.order import reading_order, upright

log = logging.getLogger(__name__)


def in_reading_order(page: Page, name: str = "a page") -> Page:
    """The page in reading order. A gold entity that this splits gets a warning, after `name`."""
    page = reordered(page, reading_order(page))
    if split := page.split_gold:
        text = " ".join(map(page.text, split[0]))
        log.warning(
            '%s: reading order splits %d labelled field(s), such as %s "%s". Each is still scored '
            'as one. To keep more whole, see "Word order" in docs/data.md.',
            *(name, len(split), split[0][0].label, text[:60]),
        )
    return page


def in_block_order(page: Page) -> Page:
    """A page that is in reading order, with the lines of each block moved together."""
    return reordered(page, block_order(upright(page)))


def reordered(page: Page, order: Sequence[int]) -> Page:
    """The page with the words of these indices, and all that belongs to them.

    A span whose words are no longer together becomes one for each run. `split_gold` says which
    of the gold ones are one entity, so the gold stays the same.
    """
    places = np.argsort(order)
    entities = page.gold_entities()
    gold = [_runs(entity, places) for entity in entities]
    moved = {span: runs[0] for entity, runs in zip(entities, gold, strict=True) for span in entity}
    predicted = [run for span in page.predicted for run in _runs([span], places)]
    return dataclasses.replace(
        page,
        words=[page.words[index] for index in order],
        boxes=page.boxes[list(order)],
        styles=[page.styles[index] for index in order] if page.styles else (),
        turns=[page.turns[index] for index in order] if page.turns else (),
        gold=sorted((run for runs in gold for run in runs), key=lambda span: span.start),
        predicted=sorted(predicted, key=lambda span: span.start),
        split_gold=sorted((runs for runs in gold if len(runs) > 1), key=lambda x: x[0].start),
        gold_rows=[[moved[span] for span in row if span in moved] for row in page.gold_rows],
        gold_links=[(moved[a], moved[b]) for a, b in page.gold_links if {a, b} <= moved.keys()],
    )


def _runs(entity: Sequence[Span], places: np.ndarray) -> list[Span]:
    moved = np.sort(np.concatenate([places[span.start : span.end] for span in entity]))
    return [
        entity[0]._replace(start=int(run[0]), end=int(run[-1]) + 1)
        for run in np.split(moved, np.flatnonzero(np.diff(moved) > 1) + 1)
    ]
