"""Periods whose first date borrows its year, or its month too, from the last: Jul 1 - 15, 2021.

Version 2 of the input rules is made of these patterns, so they never change.
"""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from layoutlm_jax.parsing import dates

_DASH = "[-–—‐‒−~]"
_WORDS = "to|through|thru|until|till?|bis zum|bis|au|al|a|à|tot en met|tot|t/m|do|até"
UNTIL = rf"(?: ?{_DASH} ?| (?:{_WORDS}) )"
# With a space on one side only, a dash is the sign of an amount.
_NUMERIC = re.compile(
    r"(?<![\w.,/:-])(?P<end1>\d\d?(?:[./]\d\d?)?\.?)"
    rf"(?P<until>{_DASH}| (?:{_DASH}|{_WORDS}) )"
    r"(?P<end2>\d\d?(?P<mark>[./])\d\d?(?P=mark)(?:\d{4}|\d\d))(?!\d)",
    re.IGNORECASE,
)


class Period(NamedTuple):
    first: dates.Found
    last: dates.Found


def find(text: str) -> list[Period]:
    """In the order of the text. A period that crosses New Year starts in the year before."""
    periods: list[Period] = []
    if re.search(rf"{UNTIL}[^\d\n]{{0,12}}\d", text, re.IGNORECASE):
        for period in sorted([*_named(text), *_numeric(text)], key=lambda p: p.first.start):
            if not periods or periods[-1].last.end <= period.first.start:
                periods.append(period)
    return periods


def _named(text: str) -> Iterator[Period]:
    months, (*patterns, inside_a_date) = dates.month_numbers(), _named_patterns()
    for pattern in patterns:
        for match in pattern.finditer(text):
            parts = match.groupdict()
            if not parts["month1"] and inside_a_date.search(
                text, max(match.start() - 20, 0), match.start()
            ):
                continue
            first = months.get((parts["month1"] or parts["month2"]).lower(), 0)
            last = months.get((parts["month2"] or parts["month1"]).lower(), 0)
            end = dates.iso(parts["year"], str(last), parts["day2"])
            if start := _start(str(first), parts["day1"], end):
                yield _period(match, {"": start}, {"": end})


@functools.cache
def _named_patterns() -> list[re.Pattern[str]]:
    names = "|".join(map(re.escape, dates.month_numbers()))
    month1, month2 = (rf"(?P<month{n}>{names})(?![^\W\d])\.?" for n in (1, 2))
    day1, day2 = (rf"(?P<day{n}>\d\d?)(?!\d)(?:st|nd|rd|th|er|\.?[º°]|\.)?" for n in (1, 2))
    # Two digits are a year only if both months are named: the 21 of "Jul 1 - 15 21" may be hours.
    year = r"(?P<year>\d{4}|(?(month1)(?(month2)\d\d|(?!))|(?!)))(?![\d:]|[.,]\d)"
    of = "(?:of |de )?"
    month_first = (
        rf"(?<!\w)(?=[^\W\d]{{3,12}}\.? ?\d)(?P<end1>{month1} ?{day1}){UNTIL}"
        rf"(?P<end2>(?:{month2} ?)?{day2}(?: ?, ?| ){year})"
    )
    # Both ends are spaced alike, or "31-Jul-21 Jul 2021" would be a period.
    day_first = (
        rf"(?<![\w.,/:-])(?P<end1>{day1}(?:(?P<gap>[ /-]?){of}{month1})?){UNTIL}"
        rf"(?P<end2>{day2}(?(month1)(?P=gap)|[ /]?){of}{month2}[ ,/'’-]{{0,2}}{of}{year})"
    )
    inside_a_date = rf"(?<![^\W\d])(?:{names})\.? (?:\d\d?,? )?\Z"
    return [re.compile(each, re.IGNORECASE) for each in (month_first, day_first, inside_a_date)]


def _numeric(text: str) -> Iterator[Period]:
    for match in _NUMERIC.finditer(text):
        numbers = re.findall(r"\d+", match["end1"])
        has_mark = match["mark"] in match["end1"]
        # The 7 of "Week 7 - 15/07/2021" is no day.
        if not has_mark and (len(numbers) > 1 or " " in match["until"]):
            continue
        starts, ends = {}, dates.readings(match["end2"])
        for order, end in ends.items():
            if order == "dmy":
                starts[order] = _start([*numbers, end[5:7]][1], numbers[0], end)
            elif order == "mdy" and len(numbers) == 2:
                starts[order] = _start(numbers[0], numbers[1], end)
        if starts := {order: start for order, start in starts.items() if start}:
            yield _period(match, starts, {order: ends[order] for order in starts})


def _start(month: str, day: str, end: str) -> str:
    if not end:
        return ""
    start = dates.iso(str(int(end[:4]) - (int(month) > int(end[5:7]))), month, day)
    return start if start <= end else ""


def _period(match: re.Match[str], starts: dict[str, str], ends: dict[str, str]) -> Period:
    return Period(dates.Found(*match.span("end1"), starts), dates.Found(*match.span("end2"), ends))
