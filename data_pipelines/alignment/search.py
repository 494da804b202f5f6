"""Every place where a document states a value, in whatever spelling."""

import bisect
import collections
import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from layoutlm_jax.document import Document, Page
from layoutlm_jax.inference.neighbours import amount_at
from layoutlm_jax.parsing import cells, local_dates
from layoutlm_jax.parsing.normalization import (
    Conventions,
    conventions_of,
    kind_of,
    letters_and_digits,
    possible_dates,
    possible_values,
)
from layoutlm_jax.parsing.spelling import plain

# Characters that OCR takes for one another.
_LOOK_ALIKES = str.maketrans("oilsb", "01158")
_LETTERS_PER_ERROR = 6
_MIN_LENGTH_AS_TEXT = 5
_LONGEST_WORD = 64
# In line heights: the widest gap between two lines of one value.
_LINE_GAP = 1.5
_NUMBER_IN_TWO_WORDS = re.compile(
    r"[^\d\s]{0,4}\d{1,3} \d{3}(?:[.,]\d+)?\D*"  # 1 234,56
    r"|\S*\d[.,] \d\S*|\S*\d [.,]\d\S*"  # 1, 234.56
    r"|[-−(] \S*\d\S*|\S*\d \)"  # ( 45.00 )
)


class Place(NamedTuple):
    """The words `start` up to `end` of a page, which is counted from 0."""

    page: int
    start: int
    end: int


class Searcher:
    def __init__(self, document: Document, languages: tuple[str, ...] = ()) -> None:
        self._pages, self._languages = document.pages, languages
        own = conventions_of("\n".join(page.words) for page in self._pages)
        self._conventions = own._replace(languages=languages)

    def find(self, text: str, conventions: Conventions) -> list[Place]:
        """`conventions` are those of the table that `text` comes from."""
        kind = kind_of(text, self._languages)
        if kind == "date":
            return self._find_date({*possible_values(text, "date", conventions)})
        if kind == "amount":
            places = self._find_amount(
                {*map(Decimal, possible_values(text, "amount", conventions))}
            )
            if places or len(letters_and_digits(text)) < _MIN_LENGTH_AS_TEXT:
                return places
        places = self._find_text(text)
        if not places and (day := cells.day_of(text)):
            return self._find_date({day})
        return places

    def find_runs(self, text: str, conventions: Conventions) -> list[Sequence[Place]]:
        """As `find`, and also as lines one below the other, with other words in between."""
        wanted, wrapped = letters_and_digits(text), []
        if " " in text and kind_of(text, self._languages) == "text":
            firsts = (wanted[:length] for length in range(1, min(len(wanted), _LONGEST_WORD)))
            starts = sorted(start for word in firsts for start in self._starts.get(word, ()))
            wrapped = [x for start in starts if len(x := self._wrapped(wanted, *start)) > 1]
        whole = self._spelt(wanted) if wrapped else self.find(text, conventions)
        return [*((place,) for place in whole), *wrapped]

    def find_percentages(self, text: str, conventions: Conventions) -> list[Place]:
        """Where a number that was typed bare is printed as 19%."""
        wanted = {*map(Decimal, possible_values(text, "amount", conventions))}
        return [
            place
            for amount in wanted
            for place in self._numbers.get(_significant_digits(str(amount)), ())
            if (word := self._pages[place.page].words[place.start]).endswith("%")
            and amount in map(Decimal, possible_values(word[:-1], "amount", self._conventions))
        ]

    def _wrapped(self, wanted: str, page: int, start: int) -> list[Place]:
        """The runs that spell `wanted` from this word on, each as long as it can be."""
        (letters, edges), boxes, runs = self._letters[page], self._pages[page].boxes, []
        while True:
            end = start
            while wanted and end < len(boxes):
                if not wanted.startswith(word := letters[edges[end] : edges[end + 1]]):
                    break
                wanted, end = wanted[len(word) :], end + 1
            runs.append(Place(page, start, end))
            if not wanted:
                return runs
            left, right = boxes[start:end, 0].min(), boxes[start:end, 2].max()
            top, bottom = boxes[end - 1, 1::2]
            below = (boxes[:, 1] > (top + bottom) / 2) & (boxes[:, 0] < right)
            below &= boxes[:, 1] <= bottom + _LINE_GAP * (bottom - top)
            below &= boxes[:, 2] > left - (right - left)
            fitting = (
                word
                for word in np.flatnonzero(below).tolist()
                if word >= end
                and edges[word + 1] > edges[word]
                and wanted.startswith(letters[edges[word] : edges[word + 1]])
            )
            if (start := next(fitting, -1)) < 0:
                return []

    def _find_date(self, wanted: set[str]) -> list[Place]:
        return [place for place, values in self._dates if wanted & values]

    def _find_amount(self, wanted: set[Decimal]) -> list[Place]:
        significant = {_significant_digits(str(amount)) for amount in wanted}
        found = [
            (Place(index, start, end), {*map(Decimal, values)})
            for index, start, end in sorted(x for key in significant for x in self._numbers[key])
            for page in [self._pages[index]]
            if kind_of(" ".join(page.words[start:end]), self._languages) == "amount"
            and (values := amount_at(page, range(start, end), self._conventions).values)
        ]
        # People type a deduction without the minus that it is printed with, and the reverse.
        opposite = {-amount for amount in wanted}
        exact = [place for place, values in found if wanted & values]
        return exact or [place for place, values in found if opposite & values]

    def _find_text(self, text: str) -> list[Place]:
        """The closest matches only: a page that spells the value right needs no guesses."""
        wanted = letters_and_digits(text)
        if exact := list(self._spelt(wanted)) if wanted else []:
            return exact
        allowed = sum(map(str.isalpha, wanted)) // _LETTERS_PER_ERROR
        for slack in sorted({0, allowed}) if wanted else ():
            found = [
                (errors, place)
                for place, printed in self._stretches(len(wanted) - slack, len(wanted) + slack)
                if (errors := _errors(wanted, printed, slack)) is not None
            ]
            if found:
                fewest = min(errors for errors, _ in found)
                return [place for errors, place in found if errors == fewest]
        return []

    def _spelt(self, wanted: str) -> Iterator[Place]:
        for page, (letters, edges) in enumerate(self._letters):
            offset = -1
            while (offset := letters.find(wanted, offset + 1)) >= 0:
                start = bisect.bisect_right(edges, offset) - 1
                end = bisect.bisect_left(edges, offset + len(wanted))
                if (edges[start], edges[end]) == (offset, offset + len(wanted)):
                    yield Place(page, start, end)

    def _stretches(self, shortest: int, longest: int) -> Iterator[tuple[Place, str]]:
        """Runs of whole words with that many letters and digits, and no bare marks at the ends."""
        for page, (letters, edges) in enumerate(self._letters):
            for start, offset in enumerate(edges[:-1]):
                first = bisect.bisect_left(edges, offset + shortest)
                for end in range(first, bisect.bisect_right(edges, offset + longest)):
                    if edges[start + 1] > offset and edges[end - 1] < edges[end]:
                        yield Place(page, start, end), letters[offset : edges[end]]

    @functools.cached_property
    def _letters(self) -> list[tuple[str, list[int]]]:
        pages = ([*map(letters_and_digits, page.words)] for page in self._pages)
        return [("".join(words), _edges(words, 0)) for words in pages]

    @functools.cached_property
    def _starts(self) -> dict[str, list[tuple[int, int]]]:
        """Each word's pages and indices, by its letters and digits."""
        found = collections.defaultdict(list)
        for page, (letters, edges) in enumerate(self._letters):
            for index, (start, end) in enumerate(itertools.pairwise(edges)):
                found[letters[start:end]].append((page, index))
        return found

    @functools.cached_property
    def _dates(self) -> list[tuple[Place, set[str]]]:
        found = []
        for index, page in enumerate(self._pages):
            edges = _edges(page.words, 1)
            for date in local_dates.find(" ".join(page.words), self._languages).every():
                start = bisect.bisect_right(edges, date.start) - 1
                place = Place(index, start, bisect.bisect_left(edges, date.end))
                found.append((place, {*possible_dates(date.readings, self._conventions)}))
        return sorted(found)

    @functools.cached_property
    def _numbers(self) -> dict[str, list[Place]]:
        """By their significant digits."""
        found = collections.defaultdict(list)
        for index, page in enumerate(self._pages):
            for start, end in _number_ranges(page):
                digits = _significant_digits(" ".join(page.words[start:end]))
                found[digits].append(Place(index, start, end))
        return found


def _edges(words: Sequence[str], gap: int) -> list[int]:
    """Where each word starts once they are joined, and where one more would."""
    return [0, *itertools.accumulate(len(word) + gap for word in words)]


def _errors(wanted: str, printed: str, allowed: int) -> float | None:
    """Look-alikes are nearly free. Any other change to a digit makes it another value."""
    if wanted == printed:
        return 0
    first, second = wanted.translate(_LOOK_ALIKES), printed.translate(_LOOK_ALIKES)
    if len(wanted) < _MIN_LENGTH_AS_TEXT:
        return None
    if Levenshtein.distance(first, second, score_cutoff=allowed) > allowed:
        return None
    edits = Levenshtein.editops(first, second)
    changed = (printed[e.dest_pos] if e.tag == "insert" else wanted[e.src_pos] for e in edits)
    return None if any(map(str.isdigit, changed)) else len(edits) + 0.5


def _significant_digits(text: str) -> str:
    return re.sub(r"\D", "", plain(text)).strip("0")


def _number_ranges(page: Page) -> Iterator[tuple[int, int]]:
    """Each number, with its sign and its groups of thousands where those are words of their own.

    A dash that stands apart may only part the number from its caption, so both forms are given.
    """
    start = 0
    for end in range(1, len(page.words) + 1):
        if end == len(page.words) or not _continues_number(page, end):
            if any(map(str.isdigit, "".join(page.words[start:end]))):
                yield start, end
                if page.words[start] == "-":
                    yield start + 1, end
            start = end


def _continues_number(page: Page, index: int) -> bool:
    previous, word = page.words[index - 1 : index + 1]
    if not _NUMBER_IN_TWO_WORDS.fullmatch(f"{previous} {word}"):
        return False
    # No more than a space lies between them. A table's columns are further apart.
    (left, top, right, bottom), after = page.boxes[index - 1 : index + 1].tolist()
    letter_width = (right - left) / max(len(previous), 1)
    return after[1] < bottom and top < after[3] and -2 <= after[0] - right <= 1.5 * letter_width
