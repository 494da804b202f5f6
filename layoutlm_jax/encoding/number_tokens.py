"""Number tokens: each amount, date and long number is replaced by one word of the vocabulary.

A date's digits say nothing about its role, yet take five tokens or more. Replacing them shortens
a page by a third, and leaves the model no particular values to memorise.
"""

import functools
import math
import re
import sys
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Int

from layoutlm_jax.document import Page, merged_boxes
from layoutlm_jax.encoding.input_rules import InputRules
from layoutlm_jax.encoding.lines import Lines
from layoutlm_jax.encoding.phrases import is_followed_closely, looks_numeric

# Each is a single token in BERT's vocabulary, with a meaning close to what it replaces.
_MONEY = "$"
_DATE, _TIME, _IDENTIFIER, _OTHER_NUMBER = "1999", "noon", "000", "0"
_SIZES = {"zero": 0, "ten": 100, "hundred": 1000, "thousand": 10_000, "million": sys.float_info.max}
_SIZES["billion"] = math.inf
# Replaces a document's largest amount. It reads as infinite, so it alone becomes "billion".
LARGEST_MONEY = "$∞"

_MONEY_LIKE = re.compile(r"[$€£¥₹]|[.,]\d\d\D*$")
_MISREAD_ZERO = re.compile(r"\bO(?=\d)|(?<=\d)O\b")
_LONE_J = re.compile(r"(?<!\w)J$")
_FIRST_PARTS = re.compile(r"(?:[^\W_]+|(.)\1*){1,3}", re.DOTALL)

_Readings = dict[tuple[int, int], dict[str, str]]  # Of dates, by their first and last word.


class InputWords(NamedTuple):
    """What the model reads in place of a page's words. `sources` holds each entry's first word.

    Amounts are ranked from 1 by size, and dates from -1 by time. Other words have the rank 0.
    """

    texts: np.ndarray
    boxes: Int[np.ndarray, "entries 4"]
    sources: Int[np.ndarray, " entries"]
    ranks: Int[np.ndarray, " entries"]
    is_number: Bool[np.ndarray, " entries"]


def with_number_tokens(page: Page, rules: InputRules) -> InputWords:
    """Amounts are named by their size, and a date of several words becomes one entry."""
    words = [_MISREAD_ZERO.sub("0", word) for word in page.words]
    texts = np.array([number_token(word, rules) for word in words], object)
    is_number = np.array([looks_numeric(word) for word in words], bool)
    ranks, starts = np.zeros(len(words), np.int32), np.ones(len(words), bool)

    periods = _period_ends(words, page.boxes, rules)
    others = list(words)
    for first, last in periods:
        others[first : last + 1] = [""] * (last + 1 - first)
    money = {i: amount(word, rules) for i, word in enumerate(others) if is_money(word, rules)}
    ranks[list(money)] = _ranks([abs(value) for value in money.values()])
    for index, value in money.items():
        size = next(name for name, most in _SIZES.items() if abs(value) <= most)
        texts[index] = size + "-" * (value < 0)
    others = ["" if index in money else word for index, word in enumerate(others)]
    days = _days(others, page.boxes, rules, periods)
    for (first, last), rank in zip(days, _ranks(list(days.values())), strict=True):
        if starts[first] and not ranks[first + 1 : last + 1].any():
            texts[first], ranks[first], starts[first + 1 : last + 1] = _DATE, -rank, False

    sources = np.flatnonzero(starts)
    boxes = merged_boxes(page.boxes, sources)
    is_number |= ranks != 0
    return InputWords(texts[sources], boxes, sources, ranks[sources], is_number[sources])


@functools.lru_cache(maxsize=2**16)
def number_token(word: str, rules: InputRules) -> str:
    if word == LARGEST_MONEY:
        return _MONEY
    digits = sum(map(str.isdigit, word))
    if digits and rules.is_date(word):
        return _DATE
    if digits and _MONEY_LIKE.search(word) and rules.is_amount(word):
        return _MONEY
    if re.search(r"\d:\d\d", word):
        return _TIME
    if digits >= 5 and re.fullmatch(r"\W?[\w/-]+\W?", word):
        return _IDENTIFIER
    if digits >= 2 and len(word) > 4 and 2 * sum(map(str.isalpha, word)) < len(word):
        return _OTHER_NUMBER
    start = _FIRST_PARTS.match(word) if digits else None
    return re.sub(r"([\W_])\1+", r"\1", start.group() if start else word)


def is_money(word: str, rules: InputRules) -> bool:
    return number_token(word, rules) == _MONEY and bool(word.strip(_MONEY))


def amount(word: str, rules: InputRules) -> Decimal:
    likeliest, *_ = ["inf"] if word == LARGEST_MONEY else rules.amount_readings(word).values()
    return Decimal(likeliest)


def _period_ends(words: Sequence[str], boxes: np.ndarray, rules: InputRules) -> _Readings:
    """Ends that share a word, as in 1-15 July 2021, are one date: a word has only one tag."""
    lines = Lines.of(words, boxes)
    ends: _Readings = {}
    for period in rules.find_periods(lines.text):
        first, last = (lines.words_at(end.start, end.end) for end in period)
        if first[1] < last[0]:
            ends |= {first: period.first.readings, last: period.last.readings}
        else:
            ends[first[0], last[1]] = period.last.readings
    return ends


def _days(
    words: Sequence[str], boxes: np.ndarray, rules: InputRules, periods: _Readings
) -> dict[tuple[int, int], str]:
    """Each date's first and last word, and its ISO form in the order that fits most dates."""
    # Wide letter spacing can split off a month's J, as in 18 J ul 2022.
    spaced = [
        word + ("\n" if not close else "" if _LONE_J.search(word) else " ") if word else "\n"
        for word, close in zip(
            words, [*is_followed_closely(words, boxes, letters=4), False], strict=False
        )
    ]
    # Whole years first, or "Jan 1 - Jan 15, 2024" would hold the 1st of January 2015.
    lines = Lines(spaced)
    found, rest = list(rules.find_dates(lines.text, whole_years=True)), list(lines.text)
    for start, end, _ in found:
        rest[start:end] = "\n" * (end - start)
    found = sorted([*found, *rules.find_dates("".join(rest))], key=lambda date: date.start)
    days = [*periods.items(), *((lines.words_at(start, end), each) for start, end, each in found)]
    order = max(("dmy", "mdy"), key=lambda order: sum(order in readings for _, readings in days))
    return {place: readings.get(order) or next(iter(readings.values())) for place, readings in days}


def _ranks(values: Sequence[Any]) -> Int[np.ndarray, " values"]:
    places = {value: place for place, value in enumerate(sorted(set(values)), 1)}
    return np.array([places[value] for value in values], np.int32)
