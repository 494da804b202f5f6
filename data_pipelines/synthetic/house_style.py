"""How one firm words its documents and spells their dates and amounts."""

import datetime
from collections.abc import Sequence
from random import Random

from layoutlm_jax.data_pipelines.synthetic.typesetter import Block, Cell, cell

Pair = tuple[Cell, Cell]

# Spelled out here because strftime's names follow the locale.
_MONTHS = (
    "January February March April May June July August September October November December"
).split()
_DATE_FORMS = (
    "{d:02}/{m:02}/{y}",
    "{m:02}/{d:02}/{y}",
    "{d}/{m}/{y}",
    "{d:02}/{m:02}/{yy:02}",
    "{d:02}.{m:02}.{y}",
    "{d:02}-{m:02}-{y}",
    "{y}-{m:02}-{d:02}",
    "{d:02}-{mon}-{y}",
    "{d} {mon} {y}",
    "{d} {month} {y}",
    "{mon} {d}, {y}",
    "{month} {d}, {y}",
)
# The thousands separator, the decimal mark, and the currency around the number.
_AMOUNT_FORMS = (
    *[(",", ".", "{}"), (",", ".", "${}")] * 3,
    ("", ".", "{}"),
    ("", ".", "${}"),
    (",", ".", "$ {}"),
    (",", ".", "£{}"),
    (",", ".", "{} USD"),
    (".", ",", "{}"),
    (".", ",", "{} €"),
    (" ", ",", "{}"),
)
_DEDUCTION_FORMS = ("{}",) * 12 + ("-{}", "({})")
_COMMON_WORDINGS = 4  # Few enough for a tiny model to learn in a minute.


class HouseStyle:
    """Every choice comes from `design`, so all of a firm's documents look alike."""

    def __init__(
        self,
        design: Random,
        amount_forms: Sequence[tuple[str, str, str]] = _AMOUNT_FORMS,
        deduction_forms: Sequence[str] = _DEDUCTION_FORMS,
        rare_wordings: bool = False,
    ) -> None:
        self.design, self._rare_wordings = design, rare_wordings
        self._date_form = design.choice(_DATE_FORMS)
        self._thousands, self._decimal, self._currency = design.choice(amount_forms)
        self._deduction_form = design.choice(deduction_forms)
        self._case = design.choice((str, str, str.title, str.upper))
        self._colon = design.choice(("", ":"))
        self._bold_keys = design.random() < 0.5

    def chance(self, share: float) -> bool:
        return self.design.random() < share

    def pick(self, wordings: str) -> str:
        """One of the wordings, which are separated by |, the commonest first."""
        choices = wordings.split("|")
        if not self._rare_wordings:
            return self.design.choice(choices[:_COMMON_WORDINGS])
        return self.design.choices(choices, [1 / (4 + place) for place in range(len(choices))])[0]

    def shuffled(self, blocks: Sequence[Block]) -> list[Block]:
        return self.design.sample(blocks, len(blocks))

    def term(self, wordings: str) -> Cell:
        return cell(self._case(self.pick(wordings)))

    def heading(self, wordings: str) -> Cell:
        return cell(self._case(self.pick(wordings)), bold=True)

    def key(self, wordings: str) -> Cell:
        return cell(self._case(self.pick(wordings)) + self._colon, bold=self._bold_keys)

    def date(self, day: datetime.date, *labels: str) -> Cell:
        month = _MONTHS[day.month - 1]
        text = self._date_form.format(
            d=day.day, m=day.month, y=day.year, yy=day.year % 100, month=month, mon=month[:3]
        )
        return cell(text, *labels)

    def amount(self, cents: int, *labels: str, item: int = 0) -> Cell:
        return cell(self._money(cents), *labels, item=item)

    def deduction(self, cents: int, *labels: str, item: int = 0) -> Cell:
        """An amount taken off, which a few firms print as negative."""
        return cell(self._deduction_form.format(self._money(cents)), *labels, item=item)

    def number(self, hundredths: int) -> str:
        whole = f"{hundredths // 100:,}".replace(",", self._thousands)
        return f"{whole}{self._decimal}{hundredths % 100:02}"

    def pairs(self, pairs: Sequence[Pair]) -> Block:
        """Keys and values: run together, in two columns, or with the keys as column heads."""
        form = self.design.random()
        place = self.design.choice((0.0, 0.0, 1.0))
        if form < 0.3:
            return Block([[key + value] for key, value in pairs], place=place)
        if form < 0.5 and len(pairs) <= 3:
            return Block(list(zip(*pairs, strict=True)), "l" * len(pairs), place=None)
        return Block(pairs, self.pick("ll|ll|lr|rl"), place)

    def _money(self, cents: int) -> str:
        return self._currency.format(self.number(cents))
