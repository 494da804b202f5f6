"""Amounts of money, as exact decimals. Models' input depends on this: extend `local_amounts`."""

import functools
import re
import unicodedata

from babel import numbers

from layoutlm_jax.parsing import decimals

_DIGITS = re.compile(r"(?:(?<![^\W\d])[.,])?\d(?:[.,'’]?\d| ?[.,] ?\d| \d)*")
_CENTS = re.compile(r"(?<![\d.,])\d[\d.,]{0,20}([.,])\d\d(?![.,]?\d)")
# What OCR leaves when it takes a number's first or last digit for a letter.
_LOST_DIGIT = re.compile(r"(?<![^\W\d])[OIl]+[.,]?\d|(?<!\.\d)\d[.,]?[OoIl]+(?![^\W\d])")
_MINUS = "-−–"
_CURRENCY_WORDS = {"EURO", "EUROS", "FR", "KR", "KČ", "RS", "ZŁ"}
MAX_LENGTH = 200


def readings(text: str) -> dict[str, str]:
    """The value of the one number in `text` under each decimal mark that fits, likeliest first."""
    parts = split(text)
    if not parts:
        return {}
    before, digits, after = parts
    sign = "-" if _is_negative(before, after) else ""
    # OCR takes a point for a comma, as in 5,950,00.
    digits = re.sub(r"^(\d+(?:,\d{3})+),(\d\d)$", r"\1.\2", digits)
    digits = re.sub(r"^(\d+(?:\.\d{3})+)\.(\d\d)$", r"\1,\2", digits)
    values = {mark: f"{sign}{value:f}" for mark, value in decimals.readings(digits).items()}
    if len(values) == 2 and "," in digits and re.search("[$£¥₹]", text):
        del values[","]
    # Money seldom has three decimals, so 1.234 is likelier to be a thousand and more.
    return dict(sorted(values.items(), key=lambda item: "." in item[1]))


def decimal_marks(text: str) -> list[str]:
    """The mark of every number in `text` that ends in cents."""
    return _CENTS.findall(text)


def lost_a_digit(text: str) -> bool:
    """Whether `text` is like l,200.00, whose digits alone would give another amount."""
    return bool(_LOST_DIGIT.search(text))


def is_amount(text: str) -> bool:
    """Whether `text` is a number with no more than a sign and a currency."""
    parts = split(text)
    if not parts or not readings(text):
        return False
    rest = re.sub(r"[A-Z]{1,2}\$", "", f"{parts[0]} {parts[2]}")
    words = "".join(
        " " if unicodedata.category(c) == "Sc" or c in f"{_MINUS}+().,:*" else c for c in rest
    )
    return all(word.upper() in _CURRENCY_WORDS or word in _currencies() for word in words.split())


def split(text: str) -> list[str]:
    """What comes before the number, its digits and separators, and what comes after."""
    text = " ".join(text.split())
    found = list(_DIGITS.finditer(text)) if len(text) <= MAX_LENGTH else []
    if len(found) != 1:
        return []
    digits = re.sub(r" ?([.,]) ?", r"\1", found[0].group())
    return [text[: found[0].start()], digits, text[found[0].end() :]]


def _is_negative(before: str, after: str) -> bool:
    # In 12.- and 12,- the dash stands for no cents; in Total-12 it joins two words.
    leading = re.search(rf"(?:^|[\s:(]|^\S{{1,3}})[{_MINUS}] ?[^\s\d]{{0,3}} ?$", before)
    trailing = re.match(rf" ?[^\s\w.,]? ?[{_MINUS}](?!\w)", after)
    brackets = re.search(r"\([^()]*$", before) and re.match(r"[^()]*\)", after)
    return bool(leading or trailing or brackets)


@functools.cache
def _currencies() -> set[str]:
    return numbers.list_currencies()
