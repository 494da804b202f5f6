"""One firm's language, and how it spells the values in its tables."""

import datetime
from decimal import Decimal
from random import Random
from typing import NamedTuple

from babel.dates import format_date

from layoutlm_jax.data_pipelines.synthetic.table_terms import (
    DATE_FORMS,
    LANGUAGES,
    NUMBER_FORMS,
    TERMS,
)


class Value(NamedTuple):
    """As it is printed, which may be not at all, and as a user would type it into a table."""

    printed: str
    typed: str


def text(words: str) -> Value:
    return Value(words, words)


class TableStyle:
    """Every choice follows from the `firm`, so all of its documents look alike."""

    def __init__(self, firm: str, language: str = "") -> None:
        self.firm, self.design = firm, Random(firm)
        design, drawn = self.design, self.design.choice(LANGUAGES)
        self.language = language or drawn
        marks = design.choice(NUMBER_FORMS[self.language])
        self._thousands, self._decimal = marks[:-1], marks[-1]
        self._date_form = design.choice(DATE_FORMS[self.language])
        signs = ("${}", "£{}") if self.language == "en" else ("{} €", "€ {}", "{} EUR")
        self._currency = design.choice(signs) if design.random() < 0.3 else "{}"
        self._minus = design.choice(
            ("-{}", "-{}", "{}-", "({})" * (self.language == "en") or "-{}")
        )
        self._case = design.choice((str, str, str, str.upper))

    def chance(self, share: float) -> bool:
        return self.design.random() < share

    def wordings(self, name: str) -> list[str]:
        return TERMS[name][LANGUAGES.index(self.language)].split("|")

    def term(self, name: str) -> str:
        return self._case(Random(f"{self.firm}-{name}").choice(self.wordings(name)))

    def date(self, day: datetime.date) -> Value:
        return Value(format_date(day, self._date_form, self.language), day.isoformat())

    def number(self, number: Decimal) -> Value:
        marks = str.maketrans({",": self._thousands, ".": self._decimal})
        return Value(f"{number:,f}".translate(marks), f"{number:f}")

    def money(self, cents: int) -> Value:
        amount = Decimal(cents).scaleb(-2)
        printed = self._currency.format(self.number(abs(amount)).printed)
        return Value(self._minus.format(printed) if cents < 0 else printed, f"{amount:f}")
