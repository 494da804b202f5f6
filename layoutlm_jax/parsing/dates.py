"""Calendar dates, with every way to read them. Parsers that pick one would hide the doubt."""

import datetime
import functools
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from babel.dates import get_month_names

ORDERS = ("mdy", "dmy", "ymd")
LANGUAGES = ("en", "de", "fr", "es", "it", "nl", "pt", "sv", "da", "pl")

NUMERIC = re.compile(
    r"(?<!\d)(\d{4}|\d\d?) ?([./-]) ?(\d\d?) ?\2 ?(\d{4}|\d\d?)(?!\d)"
    r"|(?<!\d)(\d{4}) ?([年년]) ?(\d\d?) ?[月월] ?(\d\d?)(?!\d)"
)
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)")


class Found(NamedTuple):
    """A date at `text[start:end]`: its ISO form in each order that fits, likeliest first.

    The order is "" where the spelling leaves no choice.
    """

    start: int
    end: int
    readings: dict[str, str]


def readings(text: str) -> dict[str, str]:
    """Those of the one date in `text`."""
    text = " ".join(text.split())
    if compact := _COMPACT.fullmatch(text):
        return _valid({"": compact.groups()})
    # Wide letter spacing can split a month's name, as in 18 J ul 2022.
    found = list(find(text)) or list(find(re.sub(r"(?<=[^\W\d]) (?=[^\W\d])", "", text)))
    return found[0].readings if len(found) == 1 else {}


def is_date(text: str) -> bool:
    """Whether `text` is a date with no more than a weekday or a time of day."""
    found = list(find(text))
    if len(found) != 1:
        return False
    before, after = text[: found[0].start], text[found[0].end :]
    return bool(
        re.fullmatch(r"\W*(?:[^\W\d]+[.,] )?", before)
        and re.fullmatch(r"[\W日일]*(?:T?\d\d?:\d\d.*)?", after)
    )


def find(text: str, whole_years: bool = False) -> Iterator[Found]:
    """With `whole_years`, a date that names its month needs a year of four digits."""
    yield from find_numeric(text)
    if re.search(r"[^\W\d]{3}", text):
        yield from _find_named(text, whole_years)


def find_numeric(text: str) -> Iterator[Found]:
    for match in NUMERIC.finditer(text):
        first, separator, second, third = (part for part in match.groups() if part)
        orders = {"mdy": (third, first, second), "dmy": (third, second, first)}
        if separator == ".":
            orders = dict(reversed(orders.items()))
        year_first = {"" if len(first) == 4 else "ymd": (first, second, third)}
        if valid := _valid({**orders, **year_first}):
            yield Found(*match.span(), valid)


def _find_named(text: str, whole_years: bool) -> Iterator[Found]:
    for match in _named_dates(whole_years).finditer(text):
        parts = {name[:-1]: part for name, part in match.groupdict().items() if part}
        month = str(month_numbers().get(parts["month"].lower(), 0))
        if valid := _valid({"": (parts["year"], month, parts["day"])}):
            yield Found(*match.span(), valid)


@functools.cache
def month_numbers() -> dict[str, int]:
    return {
        name.rstrip(".").lower(): number
        for language in reversed(LANGUAGES)
        for width in ("wide", "abbreviated")
        for number, name in get_month_names(width, locale=language).items()
    }


@functools.cache
def _named_dates(whole_years: bool) -> re.Pattern[str]:
    month = rf"(?<![^\W\d])(?P<month#>{'|'.join(map(re.escape, month_numbers()))})(?![^\W\d])"
    day = r"(?<!\d)(?P<day#>\d\d?)(?!\d)(?: ?(?:st|nd|rd|th|er))?"
    year = r"(?P<year#>\d{4}" + r"|\d\d" * (not whole_years) + r")(?![\d:])"
    gap = r"[ ,./'’-]{0,3}(?:(?:of|de) )?"
    spellings = ((day, month, year), (month, day, year), (r"(?<!\d)(?P<year#>\d{4})", month, day))
    either = (gap.join(parts).replace("#", str(index)) for index, parts in enumerate(spellings))
    # The look-ahead spares most places the trial of two hundred names.
    start = r"(?=\d|(?<![^\W\d])[^\W\d]{1,12}[ ,./'’-]{0,3}(?:(?:of|de) )?\d)"
    return re.compile(f"{start}(?:{'|'.join(either)})", re.IGNORECASE)


def _valid(orders: Mapping[str, tuple[str, ...]]) -> dict[str, str]:
    dates = {order: iso(*parts) for order, parts in orders.items()}
    return {order: date for order, date in dates.items() if date}


@functools.lru_cache(maxsize=4096)
def iso(year: str, month: str, day: str) -> str:
    form = "%Y %m %d" if len(year) == 4 else "%y %m %d"
    try:
        date = datetime.datetime.strptime(f"{year} {month} {day}", form).date()
    except ValueError:
        return ""
    return date.isoformat() if 1800 <= date.year < 2200 else ""
