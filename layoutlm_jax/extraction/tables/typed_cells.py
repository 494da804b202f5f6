"""From printed rows to fields with values and confidences."""

import dataclasses
import itertools
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from layoutlm_jax.extraction.result import Field, Part
from layoutlm_jax.extraction.tables import days, item_figures
from layoutlm_jax.extraction.tables.columns import DATE_ROLES, TEXT_ROLES
from layoutlm_jax.extraction.tables.lines import Line, Token
from layoutlm_jax.extraction.tables.records import Record, amount_of, is_product
from layoutlm_jax.parsing.normalization import Conventions

Fields = dict[str, Field]  # By role.

# Set by hand, one for each kind of evidence. benchmarks/tables.py counts how often each is right.
CONFIRMED, HEADED, WRAPPED, GUESSED, DOUBTED = 0.97, 0.85, 0.8, 0.7, 0.5
_DATES = {"date", *DATE_ROLES}
_MOVEMENTS = ("debit", "credit", "amount")
_MARKS = dict.fromkeys(("dr", "d", "s", "af"), "DR") | dict.fromkeys(("cr", "c", "h", "bij"), "CR")


def field_of(label: str, runs: Sequence[Sequence[Token]], confidence: float) -> Field:
    """With its text for a value."""
    parts, texts = [], []
    for run in runs:
        page, words = run[0].page, [index for token in run for index in token.words]
        parts.append(Part(page.number, box_around(page.boxes[words].tolist())))
        texts.append(" ".join(page.words[index] for index in words))
    box = box_around([part.box for part in parts if part.page == parts[0].page])
    text = " ".join(texts)
    return Field(
        label, text, text, confidence, parts[0].page, box, parts=tuple(parts) * (len(parts) > 1)
    )


def box_around(boxes: Sequence[Sequence[int]]) -> list[int]:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return [min(lefts), min(tops), max(rights), max(bottoms)]


def typed_rows(
    records: Sequence[Record], lines: Sequence[Line], kind: str, conventions: Conventions
) -> list[Fields]:
    if kind == "statement" and not conventions.negative_mark:
        # Soll and Af always take away. With DR it depends on whose books these are.
        runs = (run for record in records for each in record.cells.values() for run in each)
        is_plain = any(re.search(r"(?:\d S|^Af| Af)$", run[-1].text) for run in runs)
        marks = ("DR",) if is_plain else ("", "DR", "CR")
        tries = [conventions._replace(negative_mark=mark) for mark in marks]
        marked = any(
            x.mark for record in records for x in _fields(record, kind, conventions).values()
        )
        if marked:  # The balance tells which mark takes away.
            conventions = max(
                tries, key=lambda x: len(_running([_fields(r, kind, x) for r in records]))
            )
    rows = [_fields(record, kind, conventions) for record in records]
    _read_dates(rows, records, lines, conventions)
    if kind == "statement":
        checked = {i for i, row in enumerate(rows) if "balance" in row}
        confirmed = _running(rows)
        checked -= {min(checked, default=0), max(checked, default=0)}
    else:
        for row in rows:
            item_figures.read_by_product(row, conventions)
        numbers = [item_figures.numbers_of(row) for row in rows]
        checked = {
            i for i, row in enumerate(rows) if row.keys() >= {"quantity", "unit_price", "amount"}
        }
        confirmed = {index for index in checked if is_product(numbers[index])}
    if kind == "invoice":
        item_figures.tell_rates_from_amounts(rows)
    for index, (row, record) in enumerate(zip(rows, records, strict=True)):
        for role, field in row.items():
            sure = _confidence(role, field, record, index in confirmed, index in checked)
            row[role] = dataclasses.replace(field, confidence=min(sure, field.confidence))
    return rows


def _confidence(role: str, field: Field, record: Record, confirmed: bool, checked: bool) -> float:
    if not field.value:
        return 0.0
    unconfirmed = HEADED if record.typical and role not in record.guessed else GUESSED
    if role in ("quantity", "unit_price", "balance", *_MOVEMENTS):
        return CONFIRMED if confirmed else DOUBTED if checked else unconfirmed
    # No sum vouches for words, least of all for where they end.
    if role in ("description", "details") and "details" in record.cells:
        return GUESSED
    return min(unconfirmed, WRAPPED) if field.parts else unconfirmed


def _fields(record: Record, kind: str, conventions: Conventions) -> Fields:
    row = {}
    for role, runs in record.cells.items():
        numbers = [token for token in runs[0] if token.kind == "amount"]
        is_own = role.startswith("column")
        if role in TEXT_ROLES or role in _DATES or (is_own and len(runs[0]) > len(numbers)):
            row[role] = field_of(role, runs, 1.0)
        elif numbers and not (role in ("quantity", "unit_price") and "%" in numbers[0].text):
            text = numbers[0].text
            if kind == "statement":  # Elsewhere such a letter is a tax class.
                sign = record.cells.get("sign" * (role == "amount"), runs)[0][-1]
                if mark := _MARKS.get(sign.text.split()[-1].lower()):
                    text = f"{re.sub(r' [A-Za-z]{1,3}$', '', text)} {mark}"
            values, mark, _ = amount_of(text, conventions)
            field = field_of(role, [numbers[:1]], 1.0 if len(values) == 1 else GUESSED)
            row[role] = dataclasses.replace(field, value=values[0] if values else "", mark=mark)
            unit = [
                token for token in runs[0] if token.kind == "text" and token.text.lower() != "x"
            ]
            if role == "quantity" and unit and "unit" not in record.cells:
                row["unit"] = field_of("unit", [unit], 1.0)
    return row


def _read_dates(
    rows: Sequence[Fields],
    records: Sequence[Record],
    lines: Sequence[Line],
    conventions: Conventions,
) -> None:
    dated = (token for line in lines for token in line.tokens if token.kind == "date")
    others = [token.text for token in itertools.islice(dated, 40)]
    for role in dict.fromkeys(role for record in records for role in record.cells):
        if not (role in _DATES or role.startswith("column")):
            continue
        tokens = {
            index: next((x for x in record.cells[role][0] if x.kind == "date"), None)
            for index, record in enumerate(records)
            if role in record.cells
        }
        found = {index: token for index, token in tokens.items() if token}
        values = days.read_column([token.text for token in found.values()], others, conventions)
        for (index, token), own in zip(found.items(), values, strict=True):
            field = field_of(role, [[token]], 1.0 if len(own) == 1 else DOUBTED)
            rows[index][role] = dataclasses.replace(field, value=own[0] if own else "")
        if role in DATE_ROLES:
            for index in tokens.keys() - found.keys():
                rows[index].pop(role, None)
    # Some banks print a date only for the first transaction of the day.
    for before, row in itertools.pairwise(rows):
        if "transaction_date" in before:
            row.setdefault("transaction_date", before["transaction_date"])


def _number(row: Fields, role: str) -> Decimal:
    return Decimal(row[role].value or 0) if role in row else Decimal()


def _running(rows: Sequence[Fields]) -> set[int]:
    """The rows that lead from one printed balance to the next, in the order that fits best."""

    def confirmed(order: Sequence[int]) -> Iterator[int]:
        balance, since = None, []
        for index in order:
            row = rows[index]
            since.append(index)
            if balance is not None:
                balance += (
                    _number(row, "credit") - abs(_number(row, "debit")) + _number(row, "amount")
                )
            if "balance" in row:
                if balance == _number(row, "balance"):
                    yield from since
                balance, since = _number(row, "balance"), []

    forwards = range(len(rows))
    return max(({*confirmed(order)} for order in (forwards, forwards[::-1])), key=len)
