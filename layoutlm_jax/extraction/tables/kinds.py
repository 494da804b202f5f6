"""The tables that are read with no training, and the form in which a taught one is saved."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.tables import wordings
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.parsing.normalization import Kind

_FORMAT = 1


@dataclasses.dataclass(frozen=True)
class Table:
    """`kind` says how the pages are read, and `columns` are the labels of the result.

    A taught table has the roles of `headings` that were unknown, the `sources` of each column,
    best first, and the share of each column's typed cells that it read back, as `agreement`.
    """

    kind: str
    columns: Mapping[str, Kind]
    row_checks: Sequence[str] = ()
    headings: Mapping[str, str] = dataclasses.field(default_factory=dict)
    sources: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=dict)
    agreement: Mapping[str, float] = dataclasses.field(default_factory=dict)

    def role_of(self, heading: str) -> str:
        taught = self.headings.get(wordings.folded(heading))
        return taught or wordings.role_of(heading, wordings.BY_KIND[self.kind])

    def added_to(self, schema: Schema) -> Schema:
        def joined(old: Sequence[str], new: Sequence[str]) -> tuple[str, ...]:
            return tuple(dict.fromkeys([*old, *new]))

        kinds = self.columns.items()
        return dataclasses.replace(
            schema,
            rows=joined(schema.rows, [*self.columns]),
            amounts=joined(schema.amounts, [label for label, kind in kinds if kind == "amount"]),
            dates=joined(schema.dates, [label for label, kind in kinds if kind == "date"]),
            row_checks=joined(schema.row_checks, self.row_checks),
        )

    def to_json(self) -> dict[str, Any]:
        return {"format": _FORMAT} | dataclasses.asdict(self)

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "Table":
        names = {"format", *(field.name for field in dataclasses.fields(cls))}
        whole = isinstance(content, Mapping) and content.keys() == names
        if not whole or content["format"] != _FORMAT or content["kind"] not in KINDS:
            raise LayoutLMError(
                "The saved table is damaged, or from a newer release. Upgrade, or train again."
            )
        return cls(**{name: content[name] for name in names - {"format"}})


def _columns(names: str) -> dict[str, Kind]:
    dates = ("transaction_date", "value_date")
    texts = ("code", "description", "details", "unit", "reference")
    return {
        name: "text" if name in texts else "date" if name in dates else "amount"
        for name in names.split()
    }


KINDS = {
    "invoice": Table(
        "invoice",
        _columns(
            "code description details quantity unit unit_price discount_rate discount tax_rate "
            "tax_amount amount"
        ),
        ("quantity * unit_price - discount = amount",),
    ),
    "receipt": Table(
        "receipt",
        _columns("code description details quantity unit_price amount discount"),
        ("quantity * unit_price = amount",),
    ),
    "statement": Table(
        "statement",
        _columns("transaction_date value_date description reference debit credit amount balance"),
        ("previous(balance) + credit - debit + amount = balance",),
    ),
    "payslip": Table(
        "payslip", _columns("code description quantity rate amount deduction year_to_date")
    ),
}
