"""A page as phrases, each of which knows its neighbours on all four sides."""

import bisect
import dataclasses
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from layoutlm_jax.document import Page, merged_boxes
from layoutlm_jax.parsing.spelling import plain
from layoutlm_jax.readers.order import upright

_WIDEST_SPACE = 1.7  # In letters.
_LONGEST_WORD = 400  # No value has a longer one.
_STAMP = 2.5  # Times as high as its neighbour.
# Neighbours are looked for this far in the reading order, which keeps a huge page's time linear.
_REACH, _BLOCK = 200, 128


@dataclasses.dataclass(slots=True, eq=False)
class Phrase:
    """Close words on one line. Its edges are on the upright page, in the page's usual line height.

    `words` are indices into `page`, and `starts` their places in `text`. `x` and `y` are the top
    left corner as shares of the area that has text.
    """

    page: Page
    words: list[int]
    starts: list[int]
    text: str
    x0: float
    y0: float
    x1: float
    y1: float
    x: float
    y: float
    row: int = 0
    left: "Phrase | None" = None
    right: "Phrase | None" = None
    above: "Phrase | None" = None
    below: "Phrase | None" = None

    @property
    def height(self) -> float:
        return self.y1 - self.y0

    def words_at(self, start: int, end: int) -> list[int]:
        """Those of `text[start:end]`."""
        first = bisect.bisect(self.starts, start) - 1
        return self.words[first : bisect.bisect_left(self.starts, end)]

    def is_bold(self, start: int) -> bool:
        styles = self.page.styles
        return bool(styles) and styles[self.words_at(start, start + 1)[0]].bold

    def walk(self, side: str, steps: int) -> Iterator["Phrase"]:
        phrase = getattr(self, side)
        while phrase and steps:
            yield phrase
            phrase, steps = getattr(phrase, side), steps - 1


class Run(NamedTuple):
    """`phrase.text[start:end]`."""

    phrase: Phrase
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.phrase.text[self.start : self.end]

    @property
    def rest(self) -> str:
        return self.phrase.text[self.end : self.end + 80]


def phrases_of(page: Page) -> list[Phrase]:
    """In reading order. Words that run another way than most, as in a margin, are left out."""
    level = upright(page) if page.words else page
    texts = [" ".join(plain(word[:_LONGEST_WORD]).split()) for word in page.words]
    kept = [i for i, text in enumerate(texts) if text and not (level.turns and level.turns[i])]
    if not kept:
        return []
    aspect = level.width / level.height if level.width > 0 < level.height else 1.0
    boxes = level.boxes[kept] * np.array([aspect, 1, aspect, 1])
    boxes /= max(np.median(boxes[:, 3] - boxes[:, 1]), 1)
    firsts = np.flatnonzero(_starts_a_phrase(boxes, np.array([len(texts[i]) for i in kept])))
    edges = merged_boxes(boxes, firsts)
    corner = edges[:, :2].min(axis=0)
    places = (edges[:, :2] - corner) / np.maximum(edges[:, 2:].max(axis=0) - corner, 1)

    phrases = []
    bounds = itertools.pairwise([*firsts.tolist(), len(kept)])
    for (first, end), numbers in zip(bounds, np.hstack([edges, places]).tolist(), strict=True):
        words = [texts[index] for index in kept[first:end]]
        starts = [0, *itertools.accumulate(len(word) + 1 for word in words[:-1])]
        phrases.append(Phrase(page, kept[first:end], starts, " ".join(words), *numbers))
    for previous, phrase in itertools.pairwise(phrases):
        phrase.row = previous.row + (phrase.x0 < previous.x1 - 1 or phrase.y0 > previous.y1)
    for start in range(0, len(phrases), _BLOCK):
        _link(phrases, edges, start)
    return phrases


def _starts_a_phrase(boxes: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    x0, y0, x1, y1 = boxes.T
    letter = ((x1 - x0)[1:] + (x1 - x0)[:-1]) / (lengths[1:] + lengths[:-1])
    gap = np.maximum(x0[1:] - x1[:-1], x0[:-1] - x1[1:])
    shared = np.minimum(y1[1:], y1[:-1]) - np.maximum(y0[1:], y0[:-1])
    on_one_line = 2 * shared >= np.minimum((y1 - y0)[1:], (y1 - y0)[:-1])
    ratio = np.maximum(y1 - y0, 1)[1:] / np.maximum(y1 - y0, 1)[:-1]
    # A stamp's word may touch the text that it is printed over.
    on_one_line &= (ratio < _STAMP) & (ratio > 1 / _STAMP)
    return np.append(True, ~on_one_line | (gap > _WIDEST_SPACE * letter))


def _link(phrases: list[Phrase], edges: np.ndarray, start: int) -> None:
    first, end = max(start - _REACH, 0), start + _BLOCK
    x0, y0, x1, y1 = edges[start:end].T[..., None]
    u0, v0, u1, v1 = edges[first : end + _REACH].T
    rows = np.array([phrase.row for phrase in phrases[first : end + _REACH]])
    low, high = np.minimum(y1 - y0, v1 - v0), np.maximum(y1 - y0, v1 - v0)
    height = np.minimum(high, 1.5 * np.maximum(low, 1)) + 1e-6
    rise = (y0 + y1 - v0 - v1) / 2 / height
    # The reading order's rows follow the slope of a scan, which the boxes alone do not show.
    in_row = rows[start - first : end - first, None] == rows
    beside = (np.abs(rise) <= 0.55) | (in_row & (np.abs(rise) <= 1.2))
    askew = np.where(in_row, 0, 4) + np.abs(rise)
    overlap = np.minimum(x1, u1) - np.maximum(x0, u0)
    stacked = (overlap > -0.3) & ~in_row
    offset = 0.01 * np.minimum(np.abs(x0 - u0), np.abs(x1 - u1))
    costs = {
        "left": np.where(beside & (u1 <= x0 + 1) & (u0 < x0), x0 - u1 + askew, np.inf),
        "right": np.where(beside & (x1 <= u0 + 1) & (x0 < u0), u0 - x1 + askew, np.inf),
        "above": np.where(stacked & (rise > 0.55), y0 - v0 + offset, np.inf),
        "below": np.where(stacked & (rise < -0.55), v0 - y0 + offset, np.inf),
    }
    for side, cost in costs.items():
        nearest = np.where(cost.min(axis=1) < np.inf, cost.argmin(axis=1), -1).tolist()
        for phrase, other in zip(phrases[start:end], nearest, strict=True):
            setattr(phrase, side, phrases[first + other] if other >= 0 else None)
