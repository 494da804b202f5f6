"""Every place where a document states a value, in whatever spelling."""

import bisect
import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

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

    def _find_date(self, wanted: set[str]) -> list[Place]:
        return [place for place, values in self._dates if wanted & values]

    def _find_amount(self, wanted: set[Decimal]) -> list[Place]:
        significant = {_significant_digits(str(amount)) for amount in wanted}
        found = [
            (Place(index, start, end), {*map(Decimal, values)})
            for index, page in enumerate(self._pages)
            for start, end in self._numbers[index]
            if _significant_digits(text := " ".join(page.words[start:end])) in significant
            and kind_of(text, self._languages) == "amount"
            and (values := amount_at(page, range(start, end), self._conventions).values)
        ]
        # People type a deduction without the minus that it is printed with, and the reverse.
        opposite = {-amount for amount in wanted}
        exact = [place for place, values in found if wanted & values]
        return exact or [place for place, values in found if opposite & values]

    def _find_text(self, text: str) -> list[Place]:
        """The closest matches only: a page that spells the value right needs no guesses."""
        wanted = letters_and_digits(text)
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
    def _numbers(self) -> list[list[tuple[int, int]]]:
        return [list(_number_ranges(page)) for page in self._pages]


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
