"""Dates in a table, which often leave out their year."""

import datetime
import itertools
import re
from collections.abc import Sequence

from layoutlm_jax.parsing import dates, local_dates
from layoutlm_jax.parsing.normalization import Conventions, possible_dates

_NUMERIC = re.compile(r"(?:\d\d?|\d{4})([./-])\d\d?\1(?:\d\d?|\d{4}),?")
_SHORT = re.compile(r"(\d\d?)[./-](\d\d?)\.?")
_NAMED = re.compile(
    r"\d\d?(?:st|nd|rd|th|er|\.)?[ /-]?(?:de )?(?P<after>[^\W\d]{3,10})\.?"
    r"(?:,?[ /'-]?(?:de )?(?:(?:19|20)\d\d|\d\d))?"
    r"|(?P<before>[^\W\d]{3,10})\.?[ -]?\d\d?(?:st|nd|rd|th)?(?:,? (?:19|20)\d\d|, \d\d)?"
)
_LEAP_YEAR = 2000


def length(words: Sequence[str], conventions: Conventions) -> int:
    """How many of the first words make a date."""
    first = words[0]
    if _NUMERIC.fullmatch(first):
        return int(bool(dates.readings(first)))
    if short := _SHORT.fullmatch(first):
        # 12.07 is a day only where amounts have a comma.
        if "." in first[:-1] and not first.endswith(".") and conventions.decimal_mark != ",":
            return 0
        return int(len(short[1] + short[2]) > 2 and bool(_readings(first, conventions)))
    if not any(character.isdigit() for word in words[:2] for character in word):
        return 0
    for count in range(len(words), 0, -1):
        named = _NAMED.fullmatch(text := " ".join(words[:count]))
        if not named or (count == 3 and _is_month("".join(words[3:4]))):  # 12 Jan 14 Jan
            continue
        known = _is_month(named["after"] or named["before"])
        if (known or conventions.languages) and _readings(text, conventions):
            return count
    return 0


def _is_month(word: str) -> bool:
    return word.lower().rstrip(".") in dates.month_numbers() or word.lower() == "sept"


def _with_year(text: str, conventions: Conventions) -> dict[str, str]:
    return {} if _SHORT.fullmatch(text) else local_dates.readings(text, conventions.languages)


def _readings(text: str, conventions: Conventions) -> dict[str, str]:
    if short := _SHORT.fullmatch(text):
        mark = text[len(short[1])]
        return dates.readings(mark.join([*short.groups(), str(_LEAP_YEAR)]))
    whole = _with_year(text, conventions)
    return whole or _with_year(f"{text.replace('-', ' ')} {_LEAP_YEAR}", conventions)


def read_column(
    texts: Sequence[str], others: Sequence[str], conventions: Conventions
) -> list[list[str]]:
    """The possible values of each date, the likeliest first.

    Day and month come in the order in which the column runs most smoothly, unless that is stated.
    A missing year is the one nearest to the row before, and for the column as a whole to the
    `others`, the document's other dates. With none of those, such a date has no value.
    """
    readings = [_readings(text, conventions) for text in texts]
    if not conventions.date_order:
        spans = {order: _length_in_days(readings, order) for order in ("dmy", "mdy")}
        best, other = sorted(spans, key=spans.__getitem__)
        if 3 * spans[best] < spans[other]:
            conventions = conventions._replace(date_order=best)
    values = [possible_dates(each, conventions) for each in readings]
    yearless = [
        i for i, text in enumerate(texts) if values[i] and not _with_year(text, conventions)
    ]
    if not yearless:
        return values
    whole = (possible_dates(_with_year(text, conventions), conventions) for text in others)
    known = [datetime.date.fromisoformat(each[0]) for each in whole if each]
    tries = [
        _running_on([values[index][0] for index in yearless], day.year + shift)
        for day in known[:1]
        for shift in (0, -1, 1)
    ]
    # A statement is written after its last transaction, and seldom long after.
    best_days = min(tries, key=lambda x: _distance(max(x), known), default=[])
    for index, day in itertools.zip_longest(yearless, best_days):
        values[index] = [f"{day.year}{value[4:]}" for value in values[index]] if day else []
    return values


def _distance(day: datetime.date, known: Sequence[datetime.date]) -> int:
    return min(abs((other - day).days) for other in known[:4])


def _running_on(values: Sequence[str], year: int) -> list[datetime.date]:
    found: list[datetime.date] = []
    for day in map(datetime.date.fromisoformat, values):
        if found:
            year += round((found[-1].month - day.month) / 13)
        # Added to the first of the month, since a year that is tried may have no 29 February.
        found.append(datetime.date(year, day.month, 1) + datetime.timedelta(day.day - 1))
    return found


def _length_in_days(readings: Sequence[dict[str, str]], order: str) -> float:
    numeric = [each for each in readings if each.keys() & {"dmy", "mdy"}]
    if any(order not in each for each in numeric):
        return float("inf")
    found = [datetime.date.fromisoformat(each[order]) for each in numeric]
    return sum(min(x := abs((b - a).days), abs(366 - x)) for a, b in itertools.pairwise(found))
