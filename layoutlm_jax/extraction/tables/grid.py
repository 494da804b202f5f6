"""Finds the tables of one kind among a document's lines, and reads their rows."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

from layoutlm_jax.extraction.tables import wordings
from layoutlm_jax.extraction.tables.body import MONEY, Body, Stretch, is_sum
from layoutlm_jax.extraction.tables.columns import cells_of, complete, widen
from layoutlm_jax.extraction.tables.headers import Column, Header, find_headers
from layoutlm_jax.extraction.tables.kinds import Table
from layoutlm_jax.extraction.tables.lines import Line
from layoutlm_jax.extraction.tables.records import FACTORS_AND_AMOUNT, Record, is_product, number_in
from layoutlm_jax.extraction.tables.roles import Roles
from layoutlm_jax.parsing.normalization import Conventions

_SAMPLE = 80
_MOST_COLUMNS = 40
_NAMES = {"description", "code", "reference", "earning", "deduction"}
_FACTORS = {"quantity", "unit_price"}


def read_grids(lines: Sequence[Line], table: Table, conventions: Conventions) -> list[Record]:
    headers = [x for x in find_headers(lines, table.role_of) if len(x.columns) <= _MOST_COLUMNS]
    ours = [header for header in headers if _is_ours(header, table)]
    # Beside a table of named items with prices, any other lists taxes, charges or payments.
    named = [header for header in ours if header.roles & _NAMES]
    choices = [named, ours]
    if table.kind == "invoice":
        choices[:0] = [
            [x for x in named if x.roles & roles] for roles in (_FACTORS, {"description"})
        ]
    for wanted in choices:
        if wanted and (records := [*_read_headed(lines, headers, wanted, table, conventions)]):
            return records
    sample = [line for line in lines if _looks_like_row(line, table.kind, conventions)]
    if not sample or (table.kind == "statement" and len(sample) < 3):
        return []
    stretches = [*_by_page(lines[max(lines.index(sample[0]) - 1, 0) :])]
    return _read([], stretches, sample[:_SAMPLE], table, conventions)


def _is_ours(header: Header, table: Table) -> bool:
    roles = header.roles
    taught = sum(wordings.folded(column.heading) in table.headings for column in header.columns)
    if 2 * taught > len(header.columns):
        return True
    if table.kind == "statement":
        dated = roles & {"transaction_date", "value_date"}
        return bool(dated and (roles & {*MONEY} or roles >= {"description", "balance"}))
    if table.kind == "payslip":
        named = roles & {"description", "earning", "deduction", "code"}
        return bool(roles & {"amount", "rate", "year_to_date"} and (named or len(roles) > 2)) or (
            roles >= {"description", "earning"}
        )
    named = roles & {"description", "code", "position"}
    return (
        bool(named and roles & {"amount", *_FACTORS})
        or len(roles & {"amount", *_FACTORS}) > 2
        or ("quantity" in roles and bool(roles & {"amount", "unit_price"}))
    )


def _read_headed(
    lines: Sequence[Line],
    headers: Sequence[Header],
    ours: Sequence[Header],
    table: Table,
    conventions: Conventions,
) -> Iterator[Record]:
    starts = {header.start for header in ours}
    sections = _sections(lines, ours, table)
    tables: list[tuple[Header, list[Stretch]]] = []
    for header, end in zip(headers, [*(x.start for x in headers[1:]), len(lines)], strict=True):
        own = header.start in starts
        if own and not (tables and _repeats(header, tables[-1][0], lines[header.start].height)):
            tables.append((header, []))
        if tables:
            first, *later = [*_by_page(lines[header.end : end])] or [Stretch([])]
            section = sections.get(header.start, "")
            tables[-1][1].extend([Stretch(first.lines, own, not own, section), *later])
    for header, stretches in tables:
        for columns, part in _side_by_side(header.columns, stretches, table.kind):
            if sample := _sample(part, table.kind):
                yield from _read(columns, part, sample, table, conventions)


def _sections(lines: Sequence[Line], headers: Sequence[Header], table: Table) -> dict[int, str]:
    """Some banks list deposits and withdrawals apart, each under its title and with no sign."""
    titles = {x.start: table.role_of(lines[x.start - 1].caption) for x in headers if x.start}
    found = {start: role for start, role in titles.items() if role in ("debit", "credit")}
    return found if len({*found.values()}) == 2 else {}


def _repeats(header: Header, first: Header, slack: float) -> bool:
    return len(header.columns) == len(first.columns) and all(
        a.heading == b.heading and abs(a.left - b.left) < slack
        for a, b in zip(header.columns, first.columns, strict=True)
    )


def _by_page(lines: Sequence[Line]) -> Iterator[Stretch]:
    return (Stretch([*own]) for _, own in itertools.groupby(lines, lambda line: line.page))


def _side_by_side(
    columns: Sequence[Column], stretches: Sequence[Stretch], kind: str
) -> Iterator[tuple[list[Column], list[Stretch]]]:
    """Payslips set earnings and deductions beside each other, under one line of headings."""
    starts = [
        index
        for index, column in enumerate(columns)
        if kind == "payslip"
        and column.role in ("description", "deduction")
        and all("amount" in (x.role for x in side) for side in (columns[:index], columns[index:]))
    ]
    if not starts:
        yield [*map(dataclasses.replace, columns)], [*stretches]
        return
    edge = columns[starts[0]].left - 5

    def cut(line: Line, right: bool) -> Line:
        return dataclasses.replace(
            line, tokens=[x for x in line.tokens if (x.left >= edge) == right]
        )

    for right, side in enumerate((columns[: starts[0]], columns[starts[0] :])):
        halves = ([cut(line, bool(right)) for line in stretch.lines] for stretch in stretches)
        yield (
            [*map(dataclasses.replace, side)],
            [
                stretch._replace(lines=[line for line in half if line.tokens])
                for stretch, half in zip(stretches, halves, strict=True)
            ],
        )


def _sample(stretches: Sequence[Stretch], kind: str) -> list[Line]:
    """Lines that are likely to be rows: the fullest with numbers between a header and a sum."""
    found: list[Line] = []
    for stretch in stretches:
        # A header may stand at the foot of a page, and its first row on the next.
        if stretch.foreign or (found and not stretch.headed):
            continue
        own: list[Line] = []
        for line in stretch.lines:
            numbers = [token for token in line.tokens if token.kind == "amount"]
            if not numbers or len(line.phrases()) < 2 or wordings.CARRIED.search(line.caption):
                continue
            if is_sum(line, kind) and line.tokens[0].kind != "date" and own:
                break
            own.append(line)
        found += own
        if len(found) > _SAMPLE:
            break
    found = [line for line in found if any(x.is_money for x in line.tokens)] or found
    fullest = max((len(line.phrases()) for line in found[:10]), default=0)
    return [line for line in found if len(line.phrases()) >= 0.6 * fullest][:_SAMPLE]


def _looks_like_row(line: Line, kind: str, conventions: Conventions) -> bool:
    """For tables whose header is missing, or in another language."""
    words = [token for token in line.tokens if token.kind == "text"]
    if not words or not any(token.is_money and token.apart for token in line.tokens):
        return False
    if kind == "statement":
        return line.tokens[0].kind == "date" and not wordings.CARRIED.search(line.caption)
    tokens = [x for x in line.tokens if x.kind == "amount" and x.apart and "%" not in x.text][-6:]
    numbers = [number for token in tokens if (number := number_in([token], conventions))]
    return kind != "payslip" and any(
        is_product(dict(zip(FACTORS_AND_AMOUNT, triple, strict=True)))
        for triple in itertools.combinations(numbers, 3)
    )


def _read(
    headed: Sequence[Column],
    stretches: Sequence[Stretch],
    sample: Sequence[Line],
    table: Table,
    conventions: Conventions,
) -> list[Record]:
    columns = complete(headed, sample, table.role_of)
    if not 1 < len(columns) <= _MOST_COLUMNS:
        return []
    rows = [cells_of(line, columns) for line in sample]
    widen(columns, rows)
    Roles(columns, rows, conventions).settle(table.kind)
    return Body(columns, table.kind, conventions).records(stretches)
