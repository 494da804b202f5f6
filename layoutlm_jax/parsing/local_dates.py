"""Dates and periods as people write them. The core in `dates` is frozen, for models' input."""

import datetime
import functools
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from layoutlm_jax.parsing import date_names, dates, periods
from layoutlm_jax.parsing.dates import Found
from layoutlm_jax.parsing.periods import UNTIL, Period
from layoutlm_jax.parsing.spelling import Respelt, any_of, plain

_DROPPED = re.compile(
    r"(?<=[\dthd] )day (?=of )"  # 3rd day of March
    r"|(?<= de)l(?= )|(?<=(?<![\w.,])1)\.?[o°](?!\S)"  # 1º de marzo del 2024
    r"|(?:(?<=\b\d\.)|(?<=\b\d\d\.)) (?=\d\d?\.|\d{4}\b)",  # 1.-15. 7. 2021
    re.IGNORECASE,
)
# The rest of a period that begins with its year: 2021/07/01 - 07/15, 2021年7月1日~15日.
_TAIL = re.compile(
    rf"[.日일]?{UNTIL}(?P<end>(?:(?P<month>\d\d?(?!\d)|[A-Za-z]+) ?[./月월-]? ?)??"
    r"(?P<day>\d\d?)[日일]?)"
    r"(?![\w:]|[./,-]\d| \w)"
)


class Dates(NamedTuple):
    """`whole` dates print all their parts. In a `shared` period one end borrows from the other."""

    whole: list[Found]
    shared: list[Period]

    def every(self) -> list[Found]:
        return sorted([*self.whole, *itertools.chain(*self.shared)], key=lambda date: date.start)


def find(text: str, languages: tuple[str, ...] = ()) -> Dates:
    if not re.search(r"\d", text):
        return Dates([], [])
    respelt = Respelt(text)
    respelt.replace(r"(?<=\d)–(?=\d)", lambda _: "-")
    respelt.replace(_DROPPED, lambda _: "")
    date_names.translate(respelt, languages)
    respelt.replace(_before_the_end(languages), lambda match: match["until"])

    shared = periods.find(respelt.text)
    rest = list(respelt.text)
    for first, last in shared:
        rest[first.start : last.end] = "\n" * (last.end - first.start)
    remainder = _without_year().sub(lambda match: "\n" * len(match[0]), "".join(rest))
    found = sorted(dates.find(remainder), key=lambda date: date.start)
    whole = []
    for date, following in itertools.zip_longest(found, found[1:]):
        end = _borrowing_end(remainder, date)
        if end and not (following and following.start < end.end):
            shared.append(Period(date, end))
        else:
            whole.append(date)

    def placed(date: Found) -> Found:
        return Found(*respelt.source(date.start, date.end), date.readings)

    return Dates([*map(placed, whole)], [Period(*map(placed, period)) for period in shared])


def periods_in(text: str, found: Dates) -> Iterator[Period]:
    """Those with two whole dates too."""
    yield from found.shared
    for first, last in itertools.pairwise(found.whole):
        if re.fullmatch(rf"[.日일]?{UNTIL}", plain(text[first.end : last.start]), re.IGNORECASE):
            yield Period(first, last)


def readings(text: str, languages: tuple[str, ...] = ()) -> dict[str, str]:
    """Those of the one date in `text`."""
    text = " ".join(text.split())
    if plain(text).isdigit():
        return dates.readings(plain(text))
    # Wide letter spacing can split a month's name, as in 18 J ul 2022.
    joined = re.sub(r"(?<=[^\W\d]) (?=[^\W\d])", "", text)
    found = find(text, languages).every() or find(joined, languages).every()
    return found[0].readings if len(found) == 1 else {}


def other_numbers(text: str, languages: tuple[str, ...] = ()) -> bool:
    """Whether `text` has digits outside its dates, other than a time of day."""
    found = find(text, languages).every()
    rest = text[: found[0].start] + " " + text[found[-1].end :] if found else ""
    return bool(re.search(r"\d", re.sub(r"\d\d?(?:[:.h]\d\d)+.*", "", rest)))


def is_date(text: str, languages: tuple[str, ...] = ()) -> bool:
    """Whether `text` is a date with no more than a weekday or a time of day."""
    found = find(text, languages).every()
    if len(found) != 1:
        return False
    words = rf"(?i)(?:the|{date_names.weekdays(languages)}|{date_names.fillers(languages)})(?!\w)"
    before, after = (
        re.sub(words, "", plain(part)) for part in (text[: found[0].start], text[found[0].end :])
    )
    return dates.is_date(f"{before}2000-01-01{after}")


def _borrowing_end(text: str, first: Found) -> Found | None:
    match = _TAIL.match(text, first.end)
    if not match or not text[first.start : first.start + 4].isdigit():
        return None
    start = datetime.date.fromisoformat(first.readings[""])
    name = (match["month"] or str(start.month)).lower()
    month = int(name) if name.isdecimal() else dates.month_numbers().get(name, 0)
    end = dates.iso(str(start.year + (month < start.month)), str(month), match["day"])
    return Found(*match.span("end"), {"": end}) if end > start.isoformat() else None


@functools.lru_cache(maxsize=32)
def _before_the_end(languages: tuple[str, ...]) -> re.Pattern[str]:
    """What parts a period's ends beyond the dash, as in Mon, Dec 28 - Sun, Jan 3, 2022."""
    weekday = rf"(?:{date_names.weekdays(languages)})\.?,? "
    return re.compile(rf"(?P<until>{UNTIL})(?:{weekday}(?:the )?|the )", re.IGNORECASE)


@functools.cache
def _without_year() -> re.Pattern[str]:
    """Periods such as Jul 1 - 15, in which the core would take a day for the year."""
    month, day = rf"(?:{any_of(dates.month_numbers())})(?![^\W\d])\.?", r"(?:[0-2]?\d|3[01])(?!\d)"
    return re.compile(
        rf"(?<!\w)(?<!\d )(?<!\d\. )(?=\w+\.? \w)(?:{month} {day} ?[-–] ?(?:{month} )?{day}"
        rf"|{day} {month}(?: [-–] {day}|[-–]{day} {month}))",
        re.IGNORECASE,
    )
