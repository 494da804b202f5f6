"""Numbers as one token each.

Which digits a date has says nothing about its role, yet they take five tokens or more. Stand-ins
shorten a page by a third, and leave the model no particular values to learn by heart.
"""

import bisect
import functools
import itertools
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from jaxtyping import Int

from layoutlm_jax.extraction import amounts, dates

# One token each in the released vocabulary, with a meaning close to theirs.
MONEY = "$"
_DATE, _TIME, _IDENTIFIER, _OTHER_NUMBER = "1999", "noon", "000", "0"
_SIZES = {"zero": 0, "ten": 100, "hundred": 1000, "thousand": 10_000, "million": float("inf")}

_MONEY_LIKE = re.compile(r"[$€£¥₹]|[.,]\d\d\D*$")
_FIRST_PARTS = re.compile(r"(?:[^\W_]+|(.)\1*){1,3}", re.DOTALL)


def summarize(words: Sequence[str]) -> tuple[list[str], Int[np.ndarray, " words"]]:
    """The words with amounts named by their size, and each one's rank among the page's values.

    Amounts count from 1 by size, dates from -1 by time, and other words are 0.
    """
    shown = [stand_in(word) for word in words]
    money = {i: amount(word) for i, word in enumerate(words) if shown[i] == MONEY != word}
    for index, value in money.items():
        size = next(name for name, most in _SIZES.items() if abs(value) <= most)
        shown[index] = size + "-" * (value < 0)
    ranks = np.zeros(len(words), np.int32)
    for sign, values in ((1, {i: abs(value) for i, value in money.items()}), (-1, _days(words))):
        ranks[list(values)] = sign * _ranks(list(values.values()))
    return shown, ranks


@functools.lru_cache(maxsize=2**16)
def stand_in(word: str) -> str:
    digits = sum(map(str.isdigit, word))
    if digits and dates.is_date(word):
        return _DATE
    if digits and _MONEY_LIKE.search(word) and amounts.is_amount(word):
        return MONEY
    if re.search(r"\d:\d\d", word):
        return _TIME
    if digits >= 5 and re.fullmatch(r"\W?[\w/-]+\W?", word):
        return _IDENTIFIER
    if digits >= 2 and len(word) > 4 and 2 * sum(map(str.isalpha, word)) < len(word):
        return _OTHER_NUMBER
    start = _FIRST_PARTS.match(word)
    return re.sub(r"([\W_])\1+", r"\1", start.group()) if start else word


def amount(word: str) -> Decimal:
    return Decimal(next(iter(amounts.readings(word).values())))


def _days(words: Sequence[str]) -> dict[int, str]:
    """The ISO date of each word that is part of one, in the order that fits most of the page's."""
    found = list(dates.find(" ".join(words)))
    order = max(("dmy", "mdy"), key=lambda order: sum(order in date.readings for date in found))
    ends = list(itertools.accumulate(len(word) + 1 for word in words))
    return {
        index: date.readings.get(order) or next(iter(date.readings.values()))
        for date in found
        for index in range(bisect.bisect(ends, date.start), bisect.bisect(ends, date.end - 1) + 1)
    }


def _ranks(values: Sequence[Any]) -> Int[np.ndarray, " values"]:
    places = {value: place for place, value in enumerate(sorted(set(values)), 1)}
    return np.array([places[value] for value in values], np.int32)
