"""Chooses among the places that state a value, by the captions beside them.

An invoice's date may also be that of a line item, and its total the price of its only item.
Such coincidences differ from one document to the next, while the field's own caption stands
next to the value nearly wherever that caption is printed.
"""

import collections
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from layoutlm_jax.data_pipelines.alignment.search import Place
from layoutlm_jax.document import Document, Page, Span
from layoutlm_jax.extraction.values import kind_of

# A repeat is labelled too if its caption is at least this reliable, relative to the best one.
# The bar is higher for dates, which coincide far more often than names and amounts do.
_KEEP_RATIO, _KEEP_RATIO_OF_DATES = 0.5, 0.8
_MAX_PLACES_A_PAGE = 2
# As if each caption had been seen this many more times, away from the value.
_DOUBT = 2
_MAX_LINES_ABOVE = 3

Caption = tuple[str, ...]  # One or two words


class Sought(NamedTuple):
    """One value of one document, and the places that state it."""

    label: str
    text: str
    places: Sequence[Place]


class Captions:
    """For each label and caption, the share of its printings that have the value beside them.

    Every document counts once, however often it prints the caption.
    """

    def __init__(self, documents: Iterable[tuple[Document, Sequence[Sought]]]) -> None:
        self._documents: collections.Counter[Caption] = collections.Counter()
        self._hits: dict[tuple[str, str, Caption], float] = collections.defaultdict(float)
        for document, values in documents:
            printed = collections.Counter(x for page in document.pages for x in _all_captions(page))
            self._documents.update(printed.keys())
            beside = collections.Counter(
                (value.label, side, caption)
                for value in values
                for place in value.places
                for side, caption in _captions_of(document, place)
            )
            for key, count in beside.items():
                self._hits[key] += min(count / printed[key[2]], 1)

    def spans(self, document: Document, values: Sequence[Sought]) -> list[list[Span]]:
        """The gold spans of each page.

        Values take turns, so two fields with the same value, such as the first and last day of a
        one-day period, each get their best place, and ties go in the order of the columns.
        """
        queues = [self._ranked(document, value) for value in values]
        spans: list[list[Span]] = [[] for _ in document.pages]
        taken: set[tuple[int, int]] = set()
        while any(queues):
            turns = sorted(range(len(values)), key=lambda i: queues[i][0][0] if queues[i] else 0)
            for index in turns:
                while queues[index]:
                    page, start, end = queues[index].popleft()[1]
                    words = {(page, word) for word in range(start, end)}
                    if not words & taken:
                        taken |= words
                        spans[page].append(Span(values[index].label, start, end))
                        break
        return [sorted(page, key=lambda span: span.start) for page in spans]

    def _ranked(self, document: Document, value: Sought) -> collections.deque[tuple[float, Place]]:
        """The places worth labelling, best first, each behind its negated reliability."""
        ranked = sorted(
            (-self._reliability(document, value.label, place), place) for place in value.places
        )
        ratio = _KEEP_RATIO_OF_DATES if kind_of(value.text) == "date" else _KEEP_RATIO
        kept: collections.deque[tuple[float, Place]] = collections.deque()
        on_page: collections.Counter[int] = collections.Counter()
        for rank, place in ranked:
            on_page[place.page] += 1
            if rank <= ratio * ranked[0][0] and on_page[place.page] <= _MAX_PLACES_A_PAGE:
                kept.append((rank, place))
        return kept

    def _reliability(self, document: Document, label: str, place: Place) -> float:
        shares = (
            self._hits[label, side, caption] / (self._documents[caption] + _DOUBT)
            for side, caption in _captions_of(document, place)
        )
        return max(shares, default=0.0)


def _caption_word(word: str) -> str:
    """Empty for numbers and marks, which are no captions."""
    return "" if any(map(str.isdigit, word)) else "".join(filter(str.isalpha, word.casefold()))


def _all_captions(page: Page) -> Iterator[Caption]:
    words = list(map(_caption_word, page.words))
    yield from zip(words)
    yield from itertools.pairwise(words)


def _captions_of(document: Document, place: Place) -> Iterator[tuple[str, Caption]]:
    """The nearest word to the left and the words just above, each also with the word before it."""
    page = document.pages[place.page]
    left, top, _, bottom = page.boxes[place.start].tolist()
    right = max(page.boxes[place.end - 1, 2], page.boxes[place.start, 2])
    lefts, tops, rights, bottoms = page.boxes.T
    middles, height = (tops + bottoms) / 2, bottom - top

    before = np.flatnonzero((top <= middles) & (middles <= bottom) & (lefts < left))
    named = (i for i in before[np.argsort(-lefts[before])] if _caption_word(page.words[i]))
    over = (middles < top) & (bottoms > top - _MAX_LINES_ABOVE * height)
    over &= (lefts < right) & (rights > left)
    nearest_line = over & (middles > middles[over].max(initial=0) - height / 2)

    neighbours = {
        "left": list(itertools.islice(named, 1)),
        "above": [*np.flatnonzero(nearest_line)],
    }
    for side, indices in neighbours.items():
        for index in indices:
            if word := _caption_word(page.words[index]):
                yield side, (word,)
                if index and (previous := _caption_word(page.words[index - 1])):
                    yield side, (previous, word)
