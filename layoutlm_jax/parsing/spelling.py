"""Local ways to write dates and amounts, rewritten as those that their parsers know."""

import functools
import re
import unicodedata

from babel.dates import get_day_names, get_month_names

from layoutlm_jax.parsing.dates import LANGUAGES

# Currencies with neither a sign nor their ISO code, and credit and debit.
_UNIT = r"(?:RM|R[Pp]|[KT][Ss][Hh]|SFr|Ft|lei|TL|S/|[CD][Rr]|eur|usd|руб|грн|лв)"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[‐‒]|(?<=\d)–(?=\d)", "-"),
        # With a bare whole number, as in CR1001 or R1200, such letters make a reference.
        (rf"^([-(]?){_UNIT}(?=\.? ?\d+[., ]\d)", r"\1¤"),
        (r"^([-(]?)[RN](?= ?\d[\d ,]*[.,]\d\d\)?$)", r"\1¤"),
        (rf"(?<=[., ])(\d\d\d? ?){_UNIT}\b", r"\1¤"),
        (r"(?<=\d) ?[円元원]", "¤"),
        # In 1.234,- and 1,200/- the dash is no minus: it says that the amount is whole.
        (r"(?<=\d)[.,](?=(?:\d\d\d?[.,])*\d{3}[.,:/][-–=])", ""),
        (r"(?<=\d) ?[/:][-–=]+(?!\d)", ""),
        (r"(?<=\d) ?([A-Z]{3})-$", r"- \1"),  # 45,00 EUR-
        (r"(?<![\w.,])1\.?[o°](?!\S)", "1"),  # 1º de marzo
        (r"(?<!\S)del(?!\S)", "de"),
    )
]
_OTHER_MONTH_NAMES = {"maerz": "märz", "mrz": "märz", "jänner": "januar", "jän": "januar"}


def standard(text: str) -> str:
    """For finding a date or an amount in `text`. Other words may not survive it."""
    text = unicodedata.normalize("NFKC", text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    text = re.sub(r"[^\W\d]{3,}", lambda word: _months().get(word[0].lower(), word[0]), text)
    first, _, rest = text.partition(" ")
    return f"{first}, {rest}" if first.lower() in _weekdays() else text


@functools.cache
def _weekdays() -> set[str]:
    return {day.lower() for code in LANGUAGES for day in get_day_names(locale=code).values()}


@functools.cache
def _months() -> dict[str, str]:
    """Each month under its name without accents, as capitals and OCR leave it."""
    names = {}
    for language in LANGUAGES:
        for width in ("wide", "abbreviated"):
            for month in get_month_names(width, locale=language).values():
                bare = unicodedata.normalize("NFKD", month).encode("ascii", "ignore").decode()
                names[bare.rstrip(".").lower()] = month.rstrip(".")
    return names | _OTHER_MONTH_NAMES
