"""Gives each role to one column: by its heading, then by arithmetic, then by what it holds."""

import itertools
from collections.abc import Sequence
from decimal import Decimal

from layoutlm_jax.extraction.tables.columns import Cells
from layoutlm_jax.extraction.tables.headers import Column
from layoutlm_jax.extraction.tables.lines import text_of
from layoutlm_jax.extraction.tables.records import FACTORS_AND_AMOUNT, is_product, number_in
from layoutlm_jax.extraction.tables.wordings import folded
from layoutlm_jax.parsing.normalization import Conventions

_MOST_CANDIDATES = 6


class Roles:
    """Decides from a sample of rows. Any column left over gets a role named after its heading."""

    def __init__(
        self, columns: Sequence[Column], rows: Sequence[Cells], conventions: Conventions
    ) -> None:
        self._columns, self._rows = columns, rows
        for column in columns:
            if column.role == "own":  # A taught heading, of which no more is known.
                column.role = ""
        self._numbers = [
            {index: number_in(tokens, conventions) for index, tokens in row.items()} for row in rows
        ]
        self._chosen: dict[str, int] = {}

    def settle(self, kind: str) -> None:
        {"statement": self._of_statement, "payslip": self._of_payslip}.get(kind, self._of_items)()
        self._of_text()
        chosen = {index: role for role, index in self._chosen.items()}
        for index, column in enumerate(self._columns):
            role = chosen.get(index, column.role)
            if role in ("", "other") or self._chosen.setdefault(role, index) != index:
                role = f"column {folded(column.heading) or index + 1}"
            column.role, column.guessed = role, role != column.role and not column.role

    def _headed(self, *roles: str) -> list[int]:
        return [index for index, column in enumerate(self._columns) if column.role in roles]

    def _unknown(self, kind: str) -> list[int]:
        free = (index for index in self._headed("") if index not in self._chosen.values())
        return [index for index in free if self._columns[index].kind == kind]

    def _filled(self, indices: Sequence[int]) -> list[int]:
        return [i for i in indices if any(row.get(i) is not None for row in self._numbers)]

    def _with_money(self, indices: Sequence[int]) -> list[int]:
        return [i for i in indices if any(t.is_money for x in self._rows for t in x.get(i, ()))]

    def _of_items(self) -> None:
        quantities, prices, amounts = (
            self._filled(self._headed(role)) for role in FACTORS_AND_AMOUNT
        )
        unknown = self._unknown("amount")[-_MOST_CANDIDATES:]
        others = {
            role: self._headed(role)[0] for role in ("discount", "tax_rate") if self._headed(role)
        }

        def support(triple: tuple[int, ...]) -> tuple[int, ...]:
            places = dict(zip(FACTORS_AND_AMOUNT, triple, strict=True))
            # Net and gross also differ by the tax, so it counts only beside a headed price.
            places |= others if triple[1] in prices else {}
            holds = sum(
                is_product({role: row.get(index) for role, index in places.items()})
                for row in self._numbers
            )
            # Where either could be the quantity, it is the one without cents.
            return holds, triple[1] in prices, -len(self._with_money(triple[:1])), -triple[2]

        as_headed = itertools.product(
            quantities or unknown, prices or [*amounts, *unknown], amounts or [*prices, *unknown]
        )
        # Headings can mislead: some say Amount for the quantity.
        every = sorted({*quantities, *prices, *amounts, *unknown})[-_MOST_CANDIDATES:]
        in_any_way = (x for x in itertools.permutations(every, 3) if max(x) == x[2])
        for triples in (as_headed, in_any_way):
            possible = (x for x in triples if len({*x}) == 3 and (x[1] < x[2] or x[1] in prices))
            best = max(possible, key=support, default=None)
            if best and 2 * support(best)[0] >= len(self._rows):
                self._chosen = dict(zip(FACTORS_AND_AMOUNT, best, strict=True))
                return
        after = [x for x in self._with_money(amounts) if x > max(prices, default=-1)]
        if last := amounts or self._with_money(unknown) or prices[bool(quantities) :]:
            self._chosen["amount"] = (after or last[-1:])[0]

    def _of_statement(self) -> None:
        if not self._headed("transaction_date"):
            dates = self._unknown("date") + self._headed("value_date")
            self._chosen |= dict(zip(("transaction_date", "value_date"), dates, strict=False))
        unknown = self._with_money(self._unknown("amount"))
        if not unknown or self._filled(self._headed("debit", "credit", "amount")):
            return

        def exclusive(first: int, second: int) -> bool:
            return not any(row.get(first) and row.get(second) for row in self._numbers)

        if not self._headed("balance") and len(unknown) > 1 and not exclusive(*unknown[-2:]):
            self._chosen["balance"] = unknown.pop()
        if len(unknown) == 1 or not exclusive(*unknown[-2:]):
            self._chosen["amount"] = unknown[-1]
            return
        balance = self._chosen.get("balance", next(iter(self._headed("balance")), -1))
        pair = max(
            itertools.permutations(unknown[-2:]), key=lambda x: self._running(x[0], x[1], balance)
        )
        self._chosen |= dict(zip(("debit", "credit"), pair, strict=True))

    def _running(self, debit: int, credit: int, balance: int) -> int:
        """In how many rows the balance follows from its neighbour's."""

        def follows(before: dict[int, Decimal | None], row: dict[int, Decimal | None]) -> bool:
            change = (row.get(credit) or 0) - abs(row.get(debit) or Decimal())
            return (before.get(balance) or 0) + change == row.get(balance)

        orders = (self._numbers, self._numbers[::-1])
        return max(sum(itertools.starmap(follows, itertools.pairwise(x))) for x in orders)

    def _of_payslip(self) -> None:
        taken_off = False
        for index in self._headed("earning", "deduction"):
            column = self._columns[index]
            if column.kind == "text":  # The table's title, in the place of a heading.
                taken_off, column.role = column.role == "deduction", "description"
            elif column.role == "earning":
                column.role = "amount"
        if amounts := self._headed("amount") or self._with_money(self._unknown("amount"))[-1:]:
            self._chosen["deduction" if taken_off else "amount"] = amounts[0]

    def _of_text(self) -> None:
        if any(column.second for column in self._columns):
            return

        def letters(index: int) -> int:
            texts = (text_of(row.get(index, ())) for row in self._rows)
            return sum(character.isalpha() for text in texts for character in text)

        headed = [i for i in self._headed("description") if any(i in row for row in self._rows)]
        if found := headed or self._unknown("text") or self._headed("code", "reference"):
            self._chosen["description"] = best = max(found, key=letters)
            # Item, beside Description, heads the codes.
            if len(headed) > 1 and headed[0] != best and not self._headed("code"):
                self._chosen["code"] = headed[0]
