"""Chooses among the places that state a value, by the captions beside them.

An invoice's date may also be that of a line item, and its total the price of its only item.
Such coincidences differ from one document to the next, while the field's own caption stands
next to the value nearly wherever that caption is printed.
"""

import collections
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from layoutlm_jax.data_pipelines.alignment.search import Place
from layoutlm_jax.document import Document, Page, Run, Span
from layoutlm_jax.encoding.phrases import Phrases
from layoutlm_jax.parsing.normalization import kind_of

# A repeat is labelled too if its caption is at least this reliable, relative to the best one.
# The bar is higher for dates, which coincide far more often than names and amounts do.
_KEEP_RATIO, _KEEP_RATIO_OF_DATES = 0.5, 0.8
_MAX_PLACES_A_PAGE = 2
# As if each caption had been seen this many more times, away from the value.
_DOUBT = 2
_MAX_LINES_ABOVE = 4

Caption = tuple[str, ...]  # One or two words
Key = tuple[str, Caption]  # With the side that it is on.


class ValueMatches(NamedTuple):
    """One value of one document, and the places that state it.

    Of a value that is printed in several runs, the place is the first and `rest` has the others.
    """

    label: str
    text: str
    places: Sequence[Place]
    rest: Mapping[Place, Sequence[Place]] = {}

    def runs(self, place: Place) -> list[Run]:
        places = place, *self.rest.get(place, ())
        return [Run(page, Span(self.label, start, end)) for page, start, end in places]


class CaptionStatistics:
    """For each label and caption, the share of its printings that have the value beside them.

    Every document counts once, however often it prints the caption.
    """

    def __init__(self, documents: Iterable[tuple[Document, Sequence[ValueMatches]]]) -> None:
        self._documents: collections.Counter[Caption] = collections.Counter()
        self._hits: dict[tuple[str, str, Caption], float] = collections.defaultdict(float)
        for document, values in documents:
            printed = collections.Counter(x for page in document.pages for x in _all_captions(page))
            self._documents.update(printed.keys())
            captions = _captions_of(document, values)
            beside = collections.Counter(
                (value.label, side, caption)
                for value in values
                for place in value.places
                for side, caption in captions[place]
            )
            for key, count in beside.items():
                self._hits[key] += min(count / printed[key[2]], 1)

    def entities(self, document: Document, values: Sequence[ValueMatches]) -> list[list[Run]]:
        """The gold entities.

        Values take turns, so two fields with the same value, such as the first and last day of a
        one-day period, each get their best place, and ties go in the order of the columns.
        """
        captions = _captions_of(document, values)
        queues = [self._ranked(value, captions) for value in values]
        entities, taken = [], set[tuple[int, int]]()
        while any(queues):
            turns = sorted(range(len(values)), key=lambda i: queues[i][0][0] if queues[i] else 0)
            for index in turns:
                while queues[index]:
                    runs = values[index].runs(queues[index].popleft()[1])
                    if not (words := words_of(runs)) & taken:
                        taken |= words
                        entities.append(runs)
                        break
        return entities

    def _ranked(
        self, value: ValueMatches, captions: Mapping[Place, set[Key]]
    ) -> collections.deque[tuple[float, Place]]:
        """The places worth labelling, best first, as (-reliability, place)."""
        ranked = sorted(
            (-self._reliability(value.label, captions[place]), place) for place in value.places
        )
        ratio = _KEEP_RATIO_OF_DATES if kind_of(value.text) == "date" else _KEEP_RATIO
        kept: collections.deque[tuple[float, Place]] = collections.deque()
        on_page: collections.Counter[int] = collections.Counter()
        for rank, place in ranked:
            on_page[place.page] += 1
            if rank <= ratio * ranked[0][0] and on_page[place.page] <= _MAX_PLACES_A_PAGE:
                kept.append((rank, place))
        return kept

    def _reliability(self, label: str, captions: set[Key]) -> float:
        shares = (
            self._hits[label, side, caption] / (self._documents[caption] + _DOUBT)
            for side, caption in captions
        )
        return max(shares, default=0.0)


def words_of(runs: Iterable[Run]) -> set[tuple[int, int]]:
    return {(page, word) for page, span in runs for word in range(span.start, span.end)}


def _caption_word(word: str) -> str:
    """Empty for numbers and marks, which are no captions."""
    return "" if any(map(str.isdigit, word)) else "".join(filter(str.isalpha, word.casefold()))


def _all_captions(page: Page) -> Iterator[Caption]:
    words = list(map(_caption_word, page.words))
    yield from zip(words)
    yield from itertools.pairwise(words)


def _captions_of(document: Document, values: Sequence[ValueMatches]) -> dict[Place, set[Key]]:
    """For each place, the end of its caption and the words of its heading, alone and in pairs."""
    found: dict[Place, set[Key]] = {place: set() for value in values for place in value.places}
    for index, group in itertools.groupby(sorted(found), lambda place: place.page):
        page, places = document.pages[index], list(group)
        words = list(map(_caption_word, page.words))
        edges = {edge for place in places for edge in place[1:]} - {len(words)}
        phrases = Phrases(page.words, page.boxes, np.equal(words, ""), edges)
        ends = [*phrases.first_words[1:], len(words)]
        for place in places:
            leftwards, upwards = phrases.distances([phrases.of_word[place.start]])
            (caption,), _ = phrases.nearest_text(leftwards)
            (heading,), (rise,) = phrases.nearest_text(upwards)
            beside = [("left", ends[caption] - 1)] if caption >= 0 else []
            _, top, _, bottom = page.boxes[place.start]
            if rise <= _MAX_LINES_ABOVE * (bottom - top):
                beside += [("above", i) for i in range(phrases.first_words[heading], ends[heading])]
            for side, last in beside:
                found[place].add((side, (words[last],)))
                if last and words[last - 1]:
                    found[place].add((side, (words[last - 1], words[last])))
    return found
