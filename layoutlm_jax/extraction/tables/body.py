"""Which lines under a header are rows, and which of the others belong to them."""

import functools
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from layoutlm_jax.extraction.tables import wordings
from layoutlm_jax.extraction.tables.columns import cells_of
from layoutlm_jax.extraction.tables.headers import Column
from layoutlm_jax.extraction.tables.lines import Line, Token, text_of
from layoutlm_jax.extraction.tables.records import FACTORS_AND_AMOUNT, Record, is_product, number_in
from layoutlm_jax.extraction.tables.wrapping import Wrapping
from layoutlm_jax.parsing.normalization import Conventions

MONEY = ("amount", "debit", "credit", "deduction")
_FACTORS = ("quantity", "unit_price", "rate", "year_to_date")
_DEDUCTIONS = re.compile(rf"^(?:\w+ ){{0,2}}(?:{wordings.DEDUCTIONS})$")


class Stretch(NamedTuple):
    """Lines that follow a header of our table, or a `foreign` one, or the top of a page."""

    lines: Sequence[Line]
    headed: bool = False
    foreign: bool = False
    section: str = ""  # The role that the title above its header gives to its amounts.


def is_sum(line: Line, kind: str) -> bool:
    caption = line.caption
    is_tax = kind in ("invoice", "receipt") and wordings.TAX.search(caption)
    return bool(is_tax or wordings.SUM.search(caption))


class Body:
    def __init__(self, columns: Sequence[Column], kind: str, conventions: Conventions) -> None:
        self._columns, self._kind, self._conventions = columns, kind, conventions
        self._by_role = {x.second: x for x in columns} | {x.role: x for x in columns}
        self._cells = functools.cache(self._cells_of)
        self._ended, self._section = False, ""
        self._sum, self._count, self._lacks_amount = Decimal(), 0, False
        self._shapes: set[frozenset[str]] = set()

    def records(self, stretches: Sequence[Stretch]) -> list[Record]:
        found = [[*self._rows(stretch)] for stretch in stretches]
        guessed = frozenset(column.role for column in self._columns if column.guessed)
        wrapping = Wrapping(self._by_role, self._cells, self._kind)
        groups = wrapping.group(
            [
                (x.lines, x.headed, [row[0] for row in rows])
                for x, rows in zip(stretches, found, strict=True)
            ]
        )
        records: list[Record] = []
        for cells, (_, typical, section) in zip(groups, itertools.chain(*found), strict=True):
            if not typical and "description" not in cells and self._kind == "invoice":
                # The caption of a discount may stand anywhere on its line.
                rest = (x for role, runs in cells.items() if role != "amount" for x in runs[0])
                words = sorted(rest, key=lambda token: token.left)
                cells = {"description": [words], "amount": cells["amount"]} if words else cells
            if section and "amount" in cells and section not in self._by_role:
                cells[section] = cells.pop("amount")
            record = Record(cells, guessed, typical)
            if records and self._completes(records[-1], record):
                for role, runs in cells.items():
                    is_text = role in ("description", "details") and role in records[-1].cells
                    records[-1].cells.setdefault("details" if is_text else role, []).extend(runs)
            else:
                records.append(record)
        return records

    def _completes(self, first: Record, second: Record) -> bool:
        """Whether the figures of one item stand on two lines."""
        if first.cells.keys() & second.cells.keys() & {*FACTORS_AND_AMOUNT}:
            return False
        return is_product(first.numbers(self._conventions) | second.numbers(self._conventions))

    def _cells_of(self, line: Line) -> dict[str, list[Token]]:
        return {self._columns[i].role: x for i, x in cells_of(line, self._columns).items()}

    def _rows(self, stretch: Stretch) -> Iterator[tuple[int, bool, str]]:
        """The line that has each row's amount, whether it is typical, and its section."""
        self._ended = (self._ended or stretch.foreign) and not stretch.headed
        self._section = stretch.section or self._section
        for index, line in enumerate(stretch.lines):
            caption = line.caption
            if all(token.kind != "amount" for token in line.tokens):
                if self._kind == "payslip" and _DEDUCTIONS.search(caption) and not stretch.foreign:
                    self._ended, self._section = False, "deduction"
            elif self._is_carried(line):
                self._ended |= bool(self._count and wordings.CLOSING.search(caption))
            elif self._is_typical(line, stretch.foreign):
                self._ended = False
                self._shapes.add(frozenset(self._numbers(line)))
                yield self._counted(index, line, typical=True)
            elif is_sum(line, self._kind) or self._sums_up(line):
                # A subtotal at the foot of a page does not end the table: a header opens it again.
                self._ended = bool(self._count)
            elif not self._ended and self._is_plain_row(line):
                yield self._counted(index, line, typical=not self._has_marks())

    def _counted(self, index: int, line: Line, typical: bool) -> tuple[int, bool, str]:
        self._sum += self._numbers(line).get("amount", 0)
        self._count += 1
        self._lacks_amount = not self._has_amount(line)
        return index, typical, self._section

    def _numbers(self, line: Line) -> dict[str, Decimal]:
        """Of the cells that hold a number, stand in their column, and have little else."""
        found = {}
        for role, tokens in self._cells(line).items():
            column = self._by_role[role]
            numbers = [token for token in tokens if token.kind == "amount"]
            if role in ("quantity", "unit_price", *MONEY):
                numbers = [token for token in numbers if "%" not in token.text]
            if column.kind != "amount" or not numbers or len(tokens) > 3:
                continue
            slack = line.height * (1.5 if role in MONEY else 3)
            in_place = column.overlaps(numbers[0].left - slack, numbers[0].right + slack)
            if in_place:
                found[role] = number_in(numbers, self._conventions) or Decimal()
        return found

    def _is_product(self, line: Line) -> bool:
        return is_product(self._numbers(line))

    def _is_carried(self, line: Line) -> bool:
        if not wordings.CARRIED.search(line.caption) or self._is_product(line):
            return False
        numbers = self._numbers(line)
        if line.caption in ("transport", "report") and "balance" not in numbers:
            return numbers.get("amount", self._sum) == self._sum  # Else these are English words.
        # A shop may be called New Balance. Where balances have a column, they stand in it.
        movements = len(numbers.keys() & MONEY)
        if "balance" in self._by_role and "balance" not in numbers:
            return movements != 1 or "balance" not in line.caption
        return not (movements == 1 and "balance" in numbers and self._is_typical(line, False))

    def _has_marks(self) -> bool:
        return bool(self._by_role.keys() & {"transaction_date", *_FACTORS})

    def _has_amount(self, line: Line) -> bool:
        """A whole number counts as one only where it stands alone."""
        cells, numbers = self._cells(line), self._numbers(line)
        return any(
            role in numbers and (cells[role][0].apart or any(x.is_money for x in cells[role]))
            for role in MONEY
        )

    def _is_typical(self, line: Line, after_foreign_header: bool) -> bool:
        cells, numbers = self._cells(line), self._numbers(line)
        if self._kind == "statement":
            column = self._by_role.get("transaction_date")
            days = [x for x in cells.get("transaction_date", ()) if x.kind == "date"]
            dated = bool(column and days and column.overlaps(days[0].left, days[0].right))
            words = text_of(cells.get("description", ()))
            worded = any(map(str.isalpha, words)) or not (self._ended or after_foreign_header)
            return dated and worded and self._has_amount(line)
        if self._is_product(line) and not (self._ended and is_sum(line, self._kind)):
            is_named = any(x.kind == "text" for x in cells.get("description", ()))
            is_like = frozenset(numbers) in self._shapes or ("position" in numbers and is_named)
            return not after_foreign_header or is_like
        if after_foreign_header or self._has_stray_words(cells):
            return False
        if is_sum(line, self._kind):  # An item may be a tax, or have Total in its name.
            is_full = numbers.keys() >= {"quantity", "unit_price"} or "position" in numbers
            return is_full and not self._ended and frozenset(numbers) in self._shapes
        if self._ended and (frozenset(numbers) not in self._shapes or self._kind == "payslip"):
            return False
        factors = len(numbers.keys() & _FACTORS)
        if not numbers.keys() & MONEY:
            apart = all(cells[role][0].apart for role in numbers)
            is_note = any(token.text.endswith(":") for token in line.tokens)
            return factors > 1 and apart and not is_note and self._is_named(line)
        return bool(factors) and self._has_amount(line) and self._is_named(line)

    def _has_stray_words(self, cells: Mapping[str, Sequence[Token]]) -> bool:
        return any(cells[role][0].text.endswith(":") for role in _FACTORS if role in cells)

    def _is_named(self, line: Line) -> bool:
        return (
            bool(self._cells(line).keys() & {"description", "code", "position"}) or not self._count
        )

    def _is_plain_row(self, line: Line) -> bool:
        if not self._has_amount(line):
            return False
        cells, column = self._cells(line), self._by_role.get("description")
        if not column or "description" not in cells:
            is_discount = self._count and wordings.DISCOUNT.search(line.caption)
            return self._lacks_amount or bool(is_discount)
        if any(x.kind == "text" for x in cells.get("transaction_date", ())):
            return False
        left = cells["description"][0].left
        return (
            column.left - 3 * line.height < left < max(column.right, column.left + 3 * line.height)
        )

    def _sums_up(self, line: Line) -> bool:
        return self._count > 1 and self._numbers(line).get("amount") == self._sum != 0
