"""Rules over line items, and the one other reading with which a failed rule holds.

quantity * unit_price = amount
sum(amount) + tax = total
previous(balance) + credit - debit = balance
"""

import collections
import dataclasses
import functools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.misreadings import other_amounts
from layoutlm_jax.extraction.result import Check, Field, Offer, Row
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.readers.table import column_name

_FUNCTION = re.compile(r"(sum|previous)\s*\((.*)\)", re.IGNORECASE)
_HALF_CENT = Decimal("0.005")


class Term(NamedTuple):
    """The product of `labels`, of which a `function` has one."""

    minus: bool
    function: str
    labels: tuple[str, ...]


class Cell(NamedTuple):
    row: int | None  # From 1; None outside the rows.
    label: str
    text: str
    amount: Decimal


class Product(NamedTuple):
    """A term with a document's values. `side` is 1 on the left and -1 on the right."""

    side: int
    minus: bool
    cells: tuple[Cell, ...]

    def value(self) -> Decimal:
        value = Decimal(math.prod(cell.amount for cell in self.cells))
        # A deduction is printed as 45.00 by some and as -45.00 by others.
        return -abs(value) if self.minus else value

    def rounding(self) -> Decimal:
        """How far off it can be, if its last factor is a price that was rounded for printing."""
        *others, price = (cell.amount for cell in self.cells)
        if not others:
            return Decimal()
        places = int(price.as_tuple().exponent)
        step = Decimal(1).scaleb(min(places, -2)) / 2 if places < 0 else 0
        return _HALF_CENT + step * abs(Decimal(math.prod(others)))


class Equation:
    def __init__(self, rule: str, row: int | None, products: Sequence[Product]) -> None:
        self.rule, self.row, self.products = rule, row, products
        self.left, self.right = (
            sum((x.value() for x in products if x.side == side), Decimal()) for side in (1, -1)
        )
        self._rounding = sum(product.rounding() for product in products)
        self.holds = abs(self.left - self.right) <= self._rounding

    @functools.cached_property
    def products_of(self) -> Mapping[Cell, Product]:
        return {cell: product for product in self.products for cell in product.cells}

    def holds_with(self, cell: Cell, amount: Decimal) -> bool:
        old = self.products_of[cell]
        cells = tuple(x._replace(amount=amount) if x == cell else x for x in old.cells)
        new = old._replace(cells=cells)
        gap = self.left - self.right + old.side * (new.value() - old.value())
        return abs(gap) <= self._rounding - old.rounding() + new.rounding()


Cells = Mapping[str, Sequence[Cell]]  # Of one row, or of the fields outside the rows, by label.


@dataclasses.dataclass(frozen=True)
class RowRule:
    text: str
    left: Sequence[Term]
    right: Sequence[Term]

    @classmethod
    def parse(cls, text: str, amounts: Sequence[str]) -> "RowRule":
        sides = text.split("=")
        if len(sides) != 2:
            raise LayoutLMError(
                f'fields.row_checks: "{text}" needs one =, as in "quantity * price = amount" or '
                '"sum(amount) = total".'
            )
        spellings = {column_name(label): label for label in amounts}
        rule = cls(text, *(list(_terms(side, spellings)) for side in sides))
        if unknown := [label for label in rule.labels if label not in amounts]:
            raise LayoutLMError(
                f'fields.row_checks: "{unknown[0]}" in "{text}" is no amount. '
                "Name it in fields.amounts, and put spaces around + and -."
            )
        if "previous" in rule._functions and (
            rule.left[0] != Term(False, "previous", rule.right[0].labels)
            or rule._functions[1:] != [""] * len(rule.left)
        ):
            raise LayoutLMError(
                f'fields.row_checks: write "{text}" in the form '
                '"previous(balance) + credit - debit = balance".'
            )
        return rule

    @property
    def labels(self) -> list[str]:
        return [label for term in (*self.left, *self.right) for label in term.labels]

    @property
    def _functions(self) -> list[str]:
        return [term.function for term in (*self.left, *self.right)]

    def equations(self, fields: Cells, rows: Sequence[Cells]) -> list[Equation]:
        """One wherever the first term of each side was found. Any other counts as zero."""
        if "previous" in self._functions:
            # Some banks put the latest transaction first.
            ways = [list(self._running(order)) for order in (rows, rows[::-1])]
            return min(ways, key=lambda way: sum(not equation.holds for equation in way))
        found = []
        for row, own in [(None, fields)] if "sum" in self._functions else enumerate(rows, 1):
            left, right = (
                [_products(side, term, rows if term.function else [own]) for term in terms]
                for side, terms in ((1, self.left), (-1, self.right))
            )
            if left[0] and right[0]:
                found.append(Equation(self.text, row, [x for term in left + right for x in term]))
        return found

    def _running(self, rows: Sequence[Cells]) -> Iterator[Equation]:
        """From each balance to the next, as some are printed only at the end of a day."""
        since: list[Product] = []
        for row in rows:
            if since:
                since += [x for term in self.left[1:] for x in _products(1, term, [row])]
            if balance := _products(-1, self.right[0], [row])[-1:]:
                if since:
                    yield Equation(self.text, balance[0].cells[0].row, since + balance)
                since = [balance[0]._replace(side=1)]


@functools.lru_cache(maxsize=16)
def row_rules_of(schema: Schema) -> list[RowRule]:
    return [RowRule.parse(text, schema.amounts) for text in schema.row_checks]


def row_checks(
    fields: Sequence[Field], rows: Sequence[Row], schema: Schema, rivals: Sequence[Field] = ()
) -> list[Check]:
    """A check for each rule that holds throughout, and one for each place where a rule fails.

    `rivals` are other readings of `fields` that the page has.
    """
    outside = _cells(None, fields, schema)
    inside = [_cells(number, row.fields, schema) for number, row in enumerate(rows, 1)]
    by_rule = {rule.text: rule.equations(outside, inside) for rule in row_rules_of(schema)}
    involved = collections.defaultdict(list)
    for equation in (equation for equations in by_rule.values() for equation in equations):
        for cell in equation.products_of:
            involved[cell].append(equation)
    others, checks = _cells(None, rivals, schema), []
    for rule, equations in by_rule.items():
        if failed := [equation for equation in equations if not equation.holds]:
            checks += [_failure(each, _offer(each, involved, others)) for each in failed]
        elif not equations:
            checks.append(Check(rule, None, "nothing to check"))
        elif equations[0].row is None:
            checks.append(Check(rule, True, f"{equations[0].left} against {equations[0].right}"))
        else:
            checks.append(Check(rule, True, f"in {len(equations)} of {len(rows)} rows"))
    return checks


def _failure(equation: Equation, offer: Offer | None) -> Check:
    detail = f"row {equation.row}: " * bool(equation.row)
    detail += f"{equation.left} against {equation.right}"
    if offer:
        place = f" in row {offer.row}" * bool(offer.row)
        detail += f"; it holds if {offer.label}{place} is {offer.value}"
    return Check(equation.rule, False, detail, equation.row, offer)


def _offer(
    failed: Equation, involved: Mapping[Cell, Sequence[Equation]], rivals: Cells
) -> Offer | None:
    """The other reading of one cell with which all of that cell's rules hold, if only one does.

    A reading that mends two rules is better evidence than one that mends a single rule.
    """
    offers = collections.defaultdict(set)
    for cell in failed.products_of:
        on_page = [rival.amount for rival in rivals.get(cell.label, ()) if cell.row is None]
        for amount in dict.fromkeys([*on_page, *other_amounts(cell.text, cell.amount)]):
            if all(equation.holds_with(cell, amount) for equation in involved[cell]):
                offers[len(involved[cell])].add(Offer(cell.label, f"{amount:f}", cell.row))
    best = offers[max(offers, default=0)]
    return best.pop() if len(best) == 1 else None


def _cells(row: int | None, fields: Sequence[Field], schema: Schema) -> Cells:
    cells = collections.defaultdict(list)
    for field in fields:
        if field.value and field.label in schema.amounts:
            cells[field.label].append(Cell(row, field.label, field.text, Decimal(field.value)))
    if row is None:  # A total that is printed twice is still one total.
        return {label: [*{x.amount: x for x in cells[label]}.values()] for label in cells}
    return dict(cells)


def _products(side: int, term: Term, sources: Sequence[Cells]) -> list[Product]:
    if len(term.labels) == 1:
        cells = (cell for source in sources for cell in source.get(term.labels[0], ()))
        return [Product(side, term.minus, (cell,)) for cell in cells]
    return [
        Product(side, term.minus, tuple(source[label][0] for label in term.labels))
        for source in sources
        if all(label in source for label in term.labels)
    ]


def _terms(side: str, spellings: Mapping[str, str]) -> Iterator[Term]:
    parts = ["+", *re.split(r"\s+([+-])\s+", side.strip())]
    for sign, text in zip(parts[::2], parts[1::2], strict=True):
        call = _FUNCTION.fullmatch(text)
        names = (name.strip() for name in (call[2] if call else text).split("*"))
        labels = tuple(spellings.get(column_name(name), name) for name in names)
        yield Term(sign == "-", call[1].lower() if call else "", labels)
