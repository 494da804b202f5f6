"""Numbers as one token each.

Which digits a date has says nothing about its role, yet they take five tokens or more. Stand-ins
shorten a page by a third, and leave the model no particular values to learn by heart.
"""

import bisect
import functools
import itertools
import math
import re
import sys
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Int

from layoutlm_jax.document import Page, merged_boxes
from layoutlm_jax.extraction import amounts, dates

# One token each in the released vocabulary, with a meaning close to theirs.
_MONEY = "$"
_DATE, _TIME, _IDENTIFIER, _OTHER_NUMBER = "1999", "noon", "000", "0"
_SIZES = {"zero": 0, "ten": 100, "hundred": 1000, "thousand": 10_000, "million": sys.float_info.max}
_SIZES["billion"] = math.inf
# Put in place of a document's largest amount, which then has the last size to itself.
LARGEST_MONEY = "$∞"

_MONEY_LIKE = re.compile(r"[$€£¥₹]|[.,]\d\d\D*$")
_MISREAD_ZERO = re.compile(r"\bO(?=\d)|(?<=\d)O\b")
_LONE_J = re.compile(r"(?<!\w)J$")
_FIRST_PARTS = re.compile(r"(?:[^\W_]+|(.)\1*){1,3}", re.DOTALL)


class Summary(NamedTuple):
    """What the model reads in place of a page's words. `sources` holds each entry's first word.

    Amounts are ranked from 1 by size, and dates from -1 by time. Other words have the rank 0.
    """

    shown: np.ndarray
    boxes: Int[np.ndarray, "entries 4"]
    sources: Int[np.ndarray, " entries"]
    ranks: Int[np.ndarray, " entries"]
    is_number: Bool[np.ndarray, " entries"]


def summarize(page: Page) -> Summary:
    """Amounts are named by their size, and a date of several words becomes one entry."""
    words = [_MISREAD_ZERO.sub("0", word) for word in page.words]
    shown = np.array([stand_in(word) for word in words], object)
    is_number = np.array([_is_number(word) for word in words], bool)
    ranks, starts = np.zeros(len(words), np.int32), np.ones(len(words), bool)

    money = {i: amount(word) for i, word in enumerate(words) if is_money(word)}
    ranks[list(money)] = _ranks([abs(value) for value in money.values()])
    for index, value in money.items():
        size = next(name for name, most in _SIZES.items() if abs(value) <= most)
        shown[index] = size + "-" * (value < 0)
    days = _days(["" if index in money else word for index, word in enumerate(words)], page.boxes)
    for (first, last), rank in zip(days, _ranks(list(days.values())), strict=True):
        if starts[first] and not ranks[first + 1 : last + 1].any():
            shown[first], ranks[first], starts[first + 1 : last + 1] = _DATE, -rank, False

    sources = np.flatnonzero(starts)
    boxes = merged_boxes(page.boxes, sources)
    is_number |= ranks != 0
    return Summary(shown[sources], boxes, sources, ranks[sources], is_number[sources])


def words_shown(page: Page, number_tokens: bool) -> Sequence[str]:
    return summarize(page).shown.tolist() if number_tokens and page.words else page.words


def _is_number(word: str) -> bool:
    return sum(map(str.isdigit, word)) > sum(map(str.isalpha, word))


@functools.lru_cache(maxsize=2**16)
def stand_in(word: str) -> str:
    if word == LARGEST_MONEY:
        return _MONEY
    digits = sum(map(str.isdigit, word))
    if digits and dates.is_date(word):
        return _DATE
    if digits and _MONEY_LIKE.search(word) and amounts.is_amount(word):
        return _MONEY
    if re.search(r"\d:\d\d", word):
        return _TIME
    if digits >= 5 and re.fullmatch(r"\W?[\w/-]+\W?", word):
        return _IDENTIFIER
    if digits >= 2 and len(word) > 4 and 2 * sum(map(str.isalpha, word)) < len(word):
        return _OTHER_NUMBER
    start = _FIRST_PARTS.match(word) if digits else None
    return re.sub(r"([\W_])\1+", r"\1", start.group() if start else word)


def is_money(word: str) -> bool:
    return stand_in(word) == _MONEY and bool(word.strip(_MONEY))


def amount(word: str) -> Decimal:
    likeliest, *_ = ["inf"] if word == LARGEST_MONEY else amounts.readings(word).values()
    return Decimal(likeliest)


def _days(words: Sequence[str], boxes: np.ndarray) -> dict[tuple[int, int], str]:
    """Each date's first and last word, and its ISO form in the order that fits most dates."""
    # Wide letter spacing can split off a month's J, as in 18 J ul 2022.
    spaced = [
        word + ("\n" if not close else "" if _LONE_J.search(word) else " ") if word else "\n"
        for word, close in zip(words, [*run_on(words, boxes, letters=4), False], strict=False)
    ]
    # Whole years first, or "Jan 1 - Jan 15, 2024" would hold the 1st of January 2015.
    text = "".join(spaced)
    found, rest = list(dates.find(text, whole_years=True)), list(text)
    for start, end, _ in found:
        rest[start:end] = "\n" * (end - start)
    found = sorted([*found, *dates.find("".join(rest))], key=lambda date: date.start)
    order = max(("dmy", "mdy"), key=lambda order: sum(order in date.readings for date in found))
    ends = list(itertools.accumulate(map(len, spaced)))
    return {
        (bisect.bisect(ends, date.start), bisect.bisect(ends, date.end - 1)): (
            date.readings.get(order) or next(iter(date.readings.values()))
        )
        for date in found
    }


def run_on(words: Sequence[str], boxes: np.ndarray, letters: int) -> Bool[np.ndarray, " gaps"]:
    """Whether each word is followed on its line within the width of so many letters."""
    left, top, right, bottom = boxes.T
    letter = (right - left) / np.maximum([len(word) for word in words], 1)
    close = np.abs(left[1:] - right[:-1]) <= letters * np.maximum(letter[1:], letter[:-1])
    return close & (top[1:] <= bottom[:-1]) & (top[:-1] <= bottom[1:])


def _ranks(values: Sequence[Any]) -> Int[np.ndarray, " values"]:
    places = {value: place for place, value in enumerate(sorted(set(values)), 1)}
    return np.array([places[value] for value in values], np.int32)
