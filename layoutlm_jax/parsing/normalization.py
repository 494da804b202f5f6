"""What a field's text means: an exact amount, an ISO date, or the text itself."""

import collections
import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Literal, NamedTuple

from layoutlm_jax.parsing import amounts, cells, dates, local_amounts, local_dates
from layoutlm_jax.parsing.spelling import plain

Kind = Literal["text", "amount", "date"]


class Conventions(NamedTuple):
    """How a document or a table writes dates and numbers; empty where it does not tell."""

    date_order: str = ""
    decimal_mark: str = ""
    # Does not settle a date, but says which of its readings comes first.
    usual_date_order: str = ""
    languages: tuple[str, ...] = ()  # Beyond those that are always read.
    negative_mark: str = ""  # CR or DR.


def conventions_of(texts: Iterable[str]) -> Conventions:
    """What the dates and amounts that can be read in only one way agree on."""
    orders: list[str] = []
    marks: list[str] = []
    for text in map(plain, texts):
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
        return possible_dates(local_dates.readings(text, conventions.languages), conventions)
    if kind == "amount":
        return read_amount(text, conventions).values
    # A bar on its own is a table's rule that OCR took for a word.
    return [" ".join(word for word in text.split() if word != "|")]


def cell_values(text: str, kind: Kind, conventions: Conventions) -> list[str]:
    """What a table's cell says: its likeliest value, or both ends of a period, or nothing."""
    if values := possible_values(text, kind, conventions):
        return values[:1]
    if kind != "date":
        return []
    found = local_dates.find(text, conventions.languages)
    ends = next(local_dates.periods_in(text, found), ())
    days = [day for end in ends for day in possible_dates(end.readings, conventions)[:1]]
    return days or [*filter(None, [cells.day_of(text)])]


def read_amount(text: str, conventions: Conventions) -> local_amounts.Amount:
    return local_amounts.read(
        text, conventions.decimal_mark, conventions.languages, conventions.negative_mark
    )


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


def kind_of(text: str, languages: tuple[str, ...] = ()) -> Kind:
    """What `text` can be on its own. Any bare number can be an amount."""
    if local_dates.is_date(text, languages):
        return "date"
    return "amount" if local_amounts.is_amount(text, languages) else "text"


def infer_kind(texts: Sequence[str], languages: tuple[str, ...] = ()) -> Kind:
    """The kind of a column. Bare whole numbers are identifiers, whose leading zeros matter."""
    if not texts:
        return "text"
    kinds = [kind_of(text, languages) for text in texts]
    # Beside real dates, five digits are a date that lost its format.
    day_numbers = sum(bool(cells.day_of(text)) for text in texts) * ("date" in kinds)
    if kinds.count("date") + day_numbers >= 0.7 * len(texts):
        return "date"
    numbers = [text for text, kind in zip(texts, kinds, strict=True) if kind == "amount"]
    like_money = sum(not text.replace(" ", "").isdigit() for text in numbers)
    if len(numbers) >= 0.7 * len(texts) and like_money >= 0.2 * len(numbers):
        return "amount"
    return "text"
