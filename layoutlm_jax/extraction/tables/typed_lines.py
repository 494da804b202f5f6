"""Rows as a user typed them, and whether a cell on the page says the same."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from rapidfuzz import fuzz

from layoutlm_jax.extraction.tables import wordings
from layoutlm_jax.extraction.tables.kinds import KINDS
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.parsing import cells
from layoutlm_jax.parsing.normalization import (
    Conventions,
    Kind,
    cell_values,
    conventions_of,
    infer_kind,
)
from layoutlm_jax.readers.table import column_name

Typed = Mapping[str, str]
Key = Decimal | str  # Equal for two spellings of one value.


class TypedColumn(NamedTuple):
    kind: Kind
    conventions: Conventions

    def key(self, text: str) -> Key:
        """Of a cell as it was typed."""
        if self.kind == "amount":
            text = cells.as_shown(text).removesuffix("%")
        values = cell_values(text, self.kind, self.conventions)
        return key_of(values[0], self.kind) if values else key_of(text, "text")


def key_of(value: str, kind: Kind) -> Key:
    if kind == "amount" and value:
        return Decimal(value)
    return value if kind == "date" else wordings.folded(value).replace(" ", "")


def likeness(typed: Key, found: Key) -> float:
    """1 for the same value. Texts count a little if they are much alike."""
    if typed == found:
        return 1.0
    if not (isinstance(typed, str) and isinstance(found, str)) or min(len(typed), len(found)) < 4:
        return 0.0
    if typed[:4].isdigit():
        return 0.0
    return 0.5 * (typed in found or found in typed or _is_near(typed, found))


def _is_near(first: str, second: str) -> bool:
    return fuzz.ratio(first, second) > 80


def typed_columns(
    rows: Sequence[Typed], conventions: Conventions, schema: Schema
) -> dict[str, TypedColumn]:
    """`conventions` hold where the cells themselves do not tell how they are written."""
    names = dict.fromkeys(name for row in rows for name in row)
    texts = {name: [row[name] for row in rows if row.get(name)] for name in names}
    declared = {
        column_name(label): schema.kind(label) for label in (*schema.amounts, *schema.dates)
    }
    own = conventions_of(text for column in texts.values() for text in column)
    conventions = conventions._replace(
        date_order=own.date_order or conventions.date_order,
        decimal_mark=own.decimal_mark or conventions.decimal_mark,
    )
    return {
        name: TypedColumn(declared.get(name) or _kind(name, column, conventions), conventions)
        for name, column in texts.items()
    }


def named_role(name: str, kind: str) -> str:
    """What the name of a user's column suggests."""
    return wordings.role_of(name.replace("_", " "), wordings.BY_KIND[kind])


def _kind(name: str, texts: Sequence[str], conventions: Conventions) -> Kind:
    kind = infer_kind([text.removesuffix("%") for text in texts], conventions.languages)
    roles = {named_role(name, "invoice"), named_role(name, "statement")}
    if not texts:  # Only its name tells.
        named = (KINDS[x].columns.get(named_role(name, x)) for x in ("invoice", "statement"))
        return next(filter(None, named), "date" if "date" in roles else "text")
    if all(cells.day_of(text) for text in texts) and "date" in roles:
        return "date"
    if kind != "text" or not all(
        re.fullmatch(r"-?(?:[1-9]\d{0,8}|0)(?:[.,]\d+)?%?", text) for text in texts
    ):
        return kind
    # Whole numbers may be codes, but not when they are short or named as a count or a sum.
    counted = roles & {"quantity", "unit_price", "amount", "debit", "credit", "balance", "tax_rate"}
    whole = [text for text in texts if text.isdigit()]
    is_short = all(len(text) < 4 for text in whole) and "code" not in roles
    return "amount" if counted or is_short else "text"
