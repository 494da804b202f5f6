"""What a field's text means: an exact amount, an ISO date, or the text itself."""

import collections
import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Literal, NamedTuple

from layoutlm_jax.parsing import amounts, dates
from layoutlm_jax.parsing.spelling import standard

Kind = Literal["text", "amount", "date"]


class Conventions(NamedTuple):
    """How a document or a table writes dates and numbers; empty where it does not tell."""

    date_order: str = ""
    decimal_mark: str = ""
    # Does not settle a date, but says which of its readings comes first.
    usual_date_order: str = ""


def conventions_of(texts: Iterable[str]) -> Conventions:
    """What the dates and amounts that can be read in only one way agree on."""
    orders: list[str] = []
    marks: list[str] = []
    for text in texts:
        for date in dates.find_numeric(text):
            if len(fitting := date.readings.keys() - {"", "ymd"}) == 1:
                orders += fitting
        marks += amounts.decimal_marks(dates.NUMERIC.sub(" ", text))
    return Conventions(_prevailing(orders), _prevailing(marks))


def _prevailing(votes: Sequence[str]) -> str:
    """A stray typing or OCR error does not unsettle a convention, but a real mixture does."""
    winner, count = (collections.Counter(votes).most_common(1) or [("", 0)])[0]
    return winner if count >= 0.8 * len(votes) else ""


def possible_values(text: str, kind: Kind, conventions: Conventions) -> list[str]:
    """One value; none if the text is unreadable; several, likeliest first, if it is ambiguous."""
    if kind == "date":
        return possible_dates(dates.readings(standard(text)), conventions)
    if kind == "amount":
        return _possible_amounts(standard(text), conventions)
    # A bar on its own is a table's rule that OCR took for a word.
    return [" ".join(word for word in text.split() if word != "|")]


def _possible_amounts(text: str, conventions: Conventions) -> list[str]:
    readings = {} if amounts.lost_a_digit(text) else amounts.readings(text)
    if conventions.decimal_mark in readings:
        return [readings[conventions.decimal_mark]]
    # Nobody is in doubt about 1,200 unless the document has decimal commas.
    if "." in readings and re.search(r"\d ?, ?\d", text):
        return [readings["."]]
    return _unique(readings.values())


def possible_dates(readings: dict[str, str], conventions: Conventions) -> list[str]:
    if conventions.date_order in readings:
        return [readings[conventions.date_order]]
    # A two-digit year comes first only where that is stated.
    orders = sorted(readings, key=lambda order: order != conventions.usual_date_order)
    return _unique(readings[order] for order in orders if order != "ymd")


def _unique(values: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(values))


def comparable(value: str, kind: Kind) -> Decimal | str:
    """Equal for two values with the same meaning, such as 2155 and 2155.00."""
    return Decimal(value) if kind == "amount" else letters_and_digits(value) or value


def letters_and_digits(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())


def kind_of(text: str) -> Kind:
    """What `text` can be on its own. Any bare number can be an amount."""
    plain = standard(text)
    return "date" if dates.is_date(plain) else "amount" if amounts.is_amount(plain) else "text"


def infer_kind(texts: Sequence[str]) -> Kind:
    """The kind of a column. Bare whole numbers are identifiers, whose leading zeros matter."""
    if not texts:
        return "text"
    kinds = [*map(kind_of, texts)]
    if kinds.count("date") >= 0.7 * len(texts):
        return "date"
    numbers = [text for text, kind in zip(texts, kinds, strict=True) if kind == "amount"]
    like_money = sum(not text.replace(" ", "").isdigit() for text in numbers)
    if len(numbers) >= 0.7 * len(texts) and like_money >= 0.2 * len(numbers):
        return "amount"
    return "text"
