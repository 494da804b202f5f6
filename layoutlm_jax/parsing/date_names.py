"""Dates in other languages, rewritten in English. Babel has their month names and patterns."""

import collections
import functools
import re
import unicodedata
from collections.abc import Iterator, Mapping

from babel import Locale
from babel.dates import get_month_names, tokenize_pattern

from layoutlm_jax.parsing import dates, locales
from layoutlm_jax.parsing.spelling import Respelt, any_of, plain

_ENGLISH = {0: "?", **get_month_names("abbreviated", locale="en")}
_OTHER_MONTH_NAMES = {"maerz": 3, "mrz": 3, "jänner": 1, "jän": 1, "feber": 2, "setiembre": 9}
_PARTS = {"d": "day", "M": "month", "L": "month", "y": "year"}


def translate(text: Respelt, languages: tuple[str, ...]) -> None:
    if languages:
        months = _months(locales.of(languages))
        text.replace(_pattern(languages), lambda match: _in_english(match, months))
    spellings = _loose_spellings()
    text.replace(r"[^\W\d]{3,}", lambda word: spellings.get(word[0].lower(), word[0]))


@functools.lru_cache(maxsize=32)
def weekdays(languages: tuple[str, ...]) -> str:
    """A pattern for their names, but for those that are a month's too."""
    every = [*locales.built_in(), *locales.of(languages)]
    names = {name for locale in every for name, _ in _names(locale.days) if len(name) > 2}
    return any_of(names - dates.month_numbers().keys())


@functools.lru_cache(maxsize=32)
def fillers(languages: tuple[str, ...]) -> str:
    """A pattern for the words that these languages print around a date, as for year or day."""
    words = {
        word
        for locale in locales.of(languages)
        for form in locale.date_formats.values()
        for kind, literal in tokenize_pattern(form.pattern)
        if kind == "chars"
        for word in _words(str(literal))
    }
    return any_of(words)


def _in_english(match: re.Match[str], months: Mapping[str, int]) -> str:
    """The parts keep their order, which the patterns of periods go by."""
    parts = {name.rstrip("0123456789"): part for name, part in match.groupdict().items() if part}
    name = parts["month"]
    number = int(name) if name.isdigit() else months.get(_key(name), 0)
    if number > 12 or (name.isdigit() and dates.NUMERIC.search(match[0])):
        return match[0]
    if len(parts) == 1:
        return _ENGLISH[number]
    if next(iter(parts)) == "year":
        return dates.iso(parts["year"], str(number), parts["day"]) or match[0]
    return " ".join((parts | {"month": _ENGLISH[number]}).values())


@functools.lru_cache(maxsize=32)
def _pattern(languages: tuple[str, ...]) -> re.Pattern[str]:
    """Any whole date of these languages, or else a month's name alone."""
    named = locales.of(languages)
    forms = {
        _form_pattern(form.pattern, locale): None
        for locale in named
        for form in locale.date_formats.values()
    }
    whole = [form.replace("#>", f"{index}>") for index, form in enumerate(forms)]
    alone = rf"(?<![^\W\d])(?P<month>{any_of(_months(named))})(?![^\W\d])"
    return re.compile("|".join([*whole, alone]), re.IGNORECASE)


def _form_pattern(form: str, locale: Locale) -> str:
    """From the first of day, month and year to the last. A weekday outside them is no matter."""
    names = _months((locale,))
    by_name = bool(names and re.search("MMM|LLL", form))
    shapes = {
        "day": r"(?<!\d)(?P<day#>\d\d?)(?!\d)",
        "month": f"(?P<month#>{any_of(names)})" if by_name else r"(?<!\d)(?P<month#>\d\d?)(?!\d)",
        "year": r"(?<!\d)(?P<year#>\d{4}" + r"|\d\d" * ("yy" in form) + r")(?!\d)",
    }
    pattern, gap = "", ""
    for kind, token in tokenize_pattern(form):
        if kind == "chars":
            gap += str(token)
        elif token[0] == "G":
            gap += f" {locale.eras['abbreviated'][1]} "
        elif part := _PARTS.get(token[0]):
            pattern += _gap_pattern(gap, loose=by_name) * bool(pattern) + shapes[part]
            gap = ""
    return pattern


def _gap_pattern(gap: str, loose: bool) -> str:
    if not loose:
        return " ?".join(["", *map(re.escape, plain(gap).replace(" ", "")), ""])
    marks = r"[ .,()/'’־]{0,3}" if "-" not in gap else r"[ .,()/'’-]{0,3}"
    return marks + "".join(f"(?:{re.escape(word)}{marks})?" for word in _words(gap))


def _words(literal: str) -> list[str]:
    return re.findall(r"[^\s.,()/'’-]+", plain(literal))


@functools.lru_cache(maxsize=64)
def _months(named: tuple[Locale, ...]) -> dict[str, int]:
    """0 for a name of two months: listopad is October in Croatian and November in Polish."""
    numbers = collections.defaultdict(set)
    for locale in named:
        for name, number in _names(locale.months):
            numbers[name].add(number)
    exact = {name: min(found) * (len(found) == 1) for name, found in numbers.items()}
    bare = collections.defaultdict(set)
    for name, number in exact.items():
        bare[_without_accents(name)].add(number)
    return {name: min(found) for name, found in bare.items() if len(found) == 1} | exact


def _names(table: Mapping[str, Mapping[str, Mapping[int, str]]]) -> Iterator[tuple[str, int]]:
    for context in ("format", "stand-alone"):
        for width in ("wide", "abbreviated"):
            for number, name in table[context][width].items():
                if not (key := _key(plain(name))).isdigit():
                    yield key, number


def _key(name: str) -> str:
    """As a search that ignores case takes it: Turkish has an i with a dot and one without."""
    return name.rstrip(".").replace("İ", "i").lower().replace("ı", "i")


def _without_accents(name: str) -> str:
    return unicodedata.normalize(
        "NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name))
    )


@functools.cache
def _loose_spellings() -> dict[str, str]:
    """Months that the core lacks: without accents, as capitals and OCR leave them, or declined."""
    names = _months(locales.built_in()) | _OTHER_MONTH_NAMES
    return {name: _ENGLISH[n] for name, n in names.items() if name not in dates.month_numbers()}
