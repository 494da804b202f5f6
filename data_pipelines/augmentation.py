"""Making few customers' pages go further."""

import collections
import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from layoutlm_jax.document import GRID, Document, Page


def moved(page: Page, most: float, generator: np.random.Generator) -> Page:
    """The page's words, stretched and shifted together by up to `most` of its size."""
    if not most or not page.words:
        return page
    corners = page.boxes.reshape(-1, 2, 2)
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    extent = np.maximum(high - low, 1)
    size = generator.uniform(extent * (1 - most), np.minimum(extent * (1 + most), GRID))
    start = np.clip(low + generator.uniform(-most, most, 2) * GRID, 0, GRID - size)
    boxes = np.round(start + (corners - low) * size / extent)
    return dataclasses.replace(page, boxes=boxes.reshape(-1, 4))


class Balanced:
    """The page at each place of an endless stream, in which large groups are thinned out."""

    def __init__(self, pages: Any, balance: float, seed: int) -> None:
        self._pages, self._groups, self._balance, self._seed = pages, pages.groups(), balance, seed
        self._epoch, self._order = -1, np.zeros(0, int)

    def __call__(self, place: int) -> Document:
        epoch, index = divmod(place, len(self._groups))
        if epoch != self._epoch:
            self._order = balanced_order(self._groups, self._balance, [self._seed, epoch])
            self._epoch = epoch
        return self._pages[self._order[index]]


def balanced_order(groups: Sequence[str], balance: float, seed: Sequence[int]) -> np.ndarray:
    """An epoch's pages. At a `balance` of 0 each comes once; at 1 each group comes as often."""
    generator, sizes = np.random.default_rng(seed), collections.Counter(groups)
    pages = generator.permutation(len(groups))
    # Evenly spaced draws, with a group's pages side by side, keep every count close to its share.
    pages = pages[np.argsort(np.array(groups)[pages], kind="stable")]
    ends = np.cumsum([sizes[groups[page]] ** -balance for page in pages])
    draws = (np.arange(len(pages)) + generator.random()) * ends[-1] / len(pages)
    return generator.permutation(pages[np.searchsorted(ends[:-1], draws, side="right")])
