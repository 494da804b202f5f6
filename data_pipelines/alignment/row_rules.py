"""The sums that hold in a user's typed line items, and so become checks."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from layoutlm_jax.data_pipelines.typed_tables import Split
from layoutlm_jax.extraction.row_checks import Cell, Cells, RowRule
from layoutlm_jax.parsing.normalization import Conventions, cell_values

_DOCUMENTS, _ROWS, _COLUMNS = 20, 200, 8
# Fewer may hold by chance, and a table typed by people has a few slips.
_LEAST_CASES, _LEAST_SHARE = 3, 0.9


def rules_that_hold(split: Split, amounts: Sequence[str]) -> list[str]:
    """At most one rule of each form, over the labels in `amounts`."""
    columns, totals = (
        [label for label in table.labels if label in amounts and label.isidentifier()][-_COLUMNS:]
        for table in (split.lines, split.table)
    )
    of_fields, of_rows = split.table.conventions(), split.lines.conventions()
    documents = [
        (
            _cells(None, example.row.values, totals, of_fields),
            [_cells(n, x.values, columns, of_rows) for n, x in enumerate(example.lines, 1)],
        )
        for example in [x for x in split.examples if 0 < len(x.lines) <= _ROWS][:_DOCUMENTS]
    ]

    def cases(text: str) -> int:
        rule = RowRule.parse(text, amounts)
        found = [x.holds for fields, rows in documents for x in rule.equations(fields, rows)]
        return sum(found) if sum(found) >= max(_LEAST_CASES, _LEAST_SHARE * len(found)) else 0

    forms = _products(columns), _sums(columns, totals), _balances(columns)
    best = (max(form, key=cases, default="") for form in forms)
    return [text for text in best if text and cases(text)]


def _cells(
    row: int | None, texts: Mapping[str, Sequence[str]], labels: Sequence[str], style: Conventions
) -> Cells:
    return {
        label: [Cell(row, label, text, Decimal(value))]
        for label in labels
        for text in texts[label][:1]
        for value in cell_values(text, "amount", style)
    }


def _products(columns: Sequence[str]) -> Iterator[str]:
    for result in reversed(columns):
        for first, second in itertools.combinations([x for x in columns if x != result], 2):
            yield f"{first} * {second} = {result}"


def _sums(columns: Sequence[str], totals: Sequence[str]) -> Iterator[str]:
    for column in reversed(columns):
        yield from (f"sum({column}) = {total}" for total in totals)
        yield from (f"sum({column}) + {a} = {b}" for a, b in itertools.permutations(totals, 2))


def _balances(columns: Sequence[str]) -> Iterator[str]:
    for balance in reversed(columns):
        others = [column for column in columns if column != balance]
        changes = [*others, *(f"{a} - {b}" for a, b in itertools.permutations(others, 2))]
        yield from (f"previous({balance}) + {change} = {balance}" for change in changes)
