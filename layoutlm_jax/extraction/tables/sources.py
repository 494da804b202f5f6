"""How a user's column comes from the printed ones: as it is, negated, joined or cut by sign.

A source is a role, or roles with signs such as `credit;-debit`. Texts are joined and amounts are
added. One that ends in `>0` leaves out what is not positive.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from decimal import Decimal

from layoutlm_jax.extraction.result import Field, Part
from layoutlm_jax.extraction.tables.typed_cells import Fields, box_around
from layoutlm_jax.parsing.normalization import Kind

_JOINED = ("description;details", "code;description", "code;description;details")
_NETTED = ("credit;-debit", "debit;-credit", "amount>0", "-amount>0", "amount;-deduction")


def candidates(rows: Sequence[Fields], kind: Kind) -> Iterator[str]:
    """The plainest first."""
    roles = [*dict.fromkeys(role for row in rows for role in row)]
    yield from roles
    if kind == "amount":
        yield from (*(f"-{role}" for role in roles), *_NETTED, "amount;deduction")
    elif kind == "text":
        yield from _JOINED
        for other in roles:
            if other.startswith(("column", "reference")):
                yield from (f"description;{other}", f"{other};description")


def cell_from(row: Fields, source: str, kind: Kind) -> Field | None:
    terms = [term for term in source.removesuffix(">0").split(";") if term.lstrip("-") in row]
    fields = [row[term.lstrip("-")] for term in terms]
    if not fields:
        return None
    field = _joined(fields)
    if kind == "text":
        return dataclasses.replace(field, value=field.text)
    if kind == "date":
        return field if _is_day(field.value) else dataclasses.replace(field, value="")
    if not all(_is_number(each.value) for each in fields):
        return dataclasses.replace(field, value="", confidence=0.0)
    numbers = [Decimal(each.value) for each in fields]
    if ";" in source:  # A debit is printed as 45.00 by some and as -45.00 by others.
        numbers = [
            abs(x) if "debit" in t or "deduction" in t else x
            for t, x in zip(terms, numbers, strict=True)
        ]
    total = sum((-x if t[0] == "-" else x for t, x in zip(terms, numbers, strict=True)), Decimal())
    if source.endswith(">0") and total <= 0:
        return None
    return dataclasses.replace(field, value=f"{total:f}")


def _is_number(value: str) -> bool:
    return value.isascii() and value.removeprefix("-").replace(".", "", 1).isdigit()


def _is_day(value: str) -> bool:
    return len(value) == 10 and value[4] == value[7] == "-"


def _joined(fields: Sequence[Field]) -> Field:
    if len(fields) == 1:
        return fields[0]
    parts = tuple(part for x in fields for part in x.parts or [Part(x.page, x.box)])
    return dataclasses.replace(
        fields[0],
        text=" ".join(field.text for field in fields),
        confidence=min(field.confidence for field in fields),
        box=box_around([part.box for part in parts if part.page == fields[0].page]),
        parts=parts,
    )
