"""Learns from a few typed rows which printed column is which of the user's."""

import collections
import dataclasses
import itertools
import logging
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.result import Field, Row
from layoutlm_jax.extraction.row_checks import row_checks
from layoutlm_jax.extraction.tables import sources, taught_headings
from layoutlm_jax.extraction.tables.kinds import KINDS, Table
from layoutlm_jax.extraction.tables.lines import Line, conventions_for, lines_of
from layoutlm_jax.extraction.tables.reading import read
from layoutlm_jax.extraction.tables.taught_headings import Keys
from layoutlm_jax.extraction.tables.typed_cells import Fields
from layoutlm_jax.extraction.tables.typed_lines import (
    Key,
    Typed,
    TypedColumn,
    key_of,
    likeness,
    named_role,
    typed_columns,
)
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.parsing.normalization import Conventions, Kind
from layoutlm_jax.readers.table import column_name

log = logging.getLogger(__name__)

MOST_DOCUMENTS = 60  # More teach it nothing new.
_KINDS: tuple[Kind, ...] = ("text", "amount", "date")
_MOST_ROWS, _MOST_PAGES = 200, 6  # Of each document.


class _Example(NamedTuple):
    lines: list[Line]
    conventions: Conventions
    rows: Sequence[Keys]


class _Fit(NamedTuple):
    """`score` counts the typed cells that are read back. `missed` has each document's lost rows."""

    score: float
    table: Table
    missed: list[list[int]]


Pair = tuple[Keys, Fields]


def learn(
    examples: Iterable[tuple[Document, Sequence[Typed]]], schema: Schema | None = None
) -> Table:
    """A table with the user's columns, named by `column_name`.

    Each document comes with some or all of its rows, as cells by column. `schema` says how
    dates and amounts are read. Raises LayoutLMError if none of the rows is on its pages.
    """
    schema = schema or Schema()
    given = [
        (document, [{column_name(name): x.strip() for name, x in row.items()} for row in rows])
        for document, rows in itertools.islice((x for x in examples if x[1]), MOST_DOCUMENTS)
    ]
    if not given:
        raise LayoutLMError("There are no typed rows to learn from. Add some to lines.csv.")
    usual = schema.conventions(given[0][0])._replace(decimal_mark="")
    columns = typed_columns([row for _, rows in given for row in rows], usual, schema)
    prepared = []
    for document, rows in given:
        conventions = conventions_for(document, schema.conventions(document))
        keys = [{x: columns[x].key(text) for x, text in row.items() if text} for row in rows]
        prepared.append(_Example(lines_of(document, conventions), conventions, keys[:_MOST_ROWS]))
    places = [taught_headings.locate(x.lines, x.rows, x.conventions) for x in prepared]

    prepared = [_shortened(x, first) for x, (first, _) in zip(prepared, places, strict=True)]
    tries = []
    for preset in KINDS.values():
        headings: dict[str, str] = {}
        for example, place in zip(prepared, places, strict=True):
            headings |= taught_headings.headings_above(example.lines, *place, columns, preset)
        tries.append(_fitted(preset, prepared, columns))
        if headings and preset.kind != "receipt":
            tries.append(_fitted(dataclasses.replace(preset, headings=headings), prepared, columns))
    score, table, missed = max(tries, key=lambda each: each.score)
    if score <= 0:
        raise LayoutLMError(
            f"None of the typed rows was found in a table of its file, such as {given[0][0].id}. "
            "Check the file column, and that each row has an amount as the page prints it."
        )
    lost = [(x.id, rows[i]) for (x, rows), own in zip(given, missed, strict=True) for i in own]
    if lost:
        log.warning(
            "%d of %d typed rows were found in no table, and teach nothing. The first, of %s: %s",
            len(lost),
            sum(len(example.rows) for example in prepared),
            lost[0][0],
            ", ".join(filter(None, lost[0][1].values())),
        )
    return table


def _shortened(example: _Example, first: int) -> _Example:
    """Without the pages that come long after the line of the `first` typed row."""
    last = example.lines[first].page.number + _MOST_PAGES if example.lines else 0
    return example._replace(lines=[line for line in example.lines if line.page.number < last])


def _fitted(table: Table, examples: Sequence[_Example], columns: Mapping[str, TypedColumn]) -> _Fit:
    """The table with its sources."""
    documents, missed, extra = [], [], 0
    for example in examples:
        found = read(example.lines, table, example.conventions)
        matches = _match(example.rows, found)
        documents.append([(example.rows[typed], found[place]) for typed, place in matches])
        missed.append(sorted({*range(len(example.rows))} - {typed for typed, _ in matches}))
        # Rows after the last typed one may only be on a page that was not typed.
        extra += max((place + 1 for _, place in matches), default=0) - len(matches)
    pairs = [pair for document in documents for pair in document]
    chosen, agreement, right = {}, {}, 0.0
    for name, column in columns.items():
        chosen[name], hits = _sources(name, column.kind, pairs, table.kind)
        agreement[name] = round((hits + 1) / (sum(name in row for row, _ in pairs) + 1), 3)
        right += hits
    table = dataclasses.replace(
        table,
        columns={name: column.kind for name, column in columns.items()},
        sources=chosen,
        agreement=agreement,
    )
    rules = _rules(table, documents)
    named = sum(
        x.lstrip("-") in KINDS[table.kind].columns for each in chosen.values() for x in each[:1]
    )
    score = right - 0.5 * extra + (0.1 * len(rules) + 0.01 * named) * bool(right)
    return _Fit(score, dataclasses.replace(table, row_checks=rules), missed)


def _match(typed: Sequence[Keys], found: Sequence[Fields]) -> list[tuple[int, int]]:
    """Each typed row with the printed one that shares most of its values, in whichever columns."""
    places: dict[Key, set[int]] = collections.defaultdict(set)
    for place, row in enumerate(found):
        for role, kind in itertools.product(row, _KINDS):
            if (field := sources.cell_from(row, role, kind)) and field.value:
                places[_unsigned(key_of(field.value, kind))].add(place)
    matches: list[tuple[int, int]] = []
    taken: set[int] = set()
    for index, keys in enumerate(typed):
        votes = collections.Counter(
            place for key in keys.values() for place in sorted(places[_unsigned(key)] - taken)
        )
        if (
            votes
            and 2 * (most := max(votes.values())) >= len(keys) - 1
            and most >= min(len(keys) - 1, 2)
        ):
            matches.append((index, min(place for place in votes if votes[place] == most)))
            taken.add(matches[-1][1])
    return matches


def _unsigned(key: Key) -> Key:
    return abs(key) if isinstance(key, Decimal) else key


def _sources(
    name: str, kind: Kind, pairs: Sequence[Pair], table_kind: str
) -> tuple[list[str], float]:
    """The source that fits best, then any that fit the rows in which it has nothing."""
    named = named_role(name, table_kind)

    def fit(source: str, row: Keys, printed: Fields) -> float:
        if not (field := sources.cell_from(printed, source, kind)):
            return 0.0
        if name not in row:
            return -0.2 if field.value.strip("0.") else 0.0
        return likeness(row[name], key_of(field.value, kind))

    chosen: list[str] = []
    hits, left = 0.0, [*pairs]
    while left:
        options = [x for x in sources.candidates([row for _, row in left], kind) if x not in chosen]
        fits = {x: sum(fit(x, *pair) for pair in left) for x in options}
        best = max(options, key=lambda x: (fits[x], x == named), default="")
        filled = [pair for pair in left if sources.cell_from(pair[1], best, kind)]
        if not best or fits[best] <= 0.3 * sum(name in row for row, _ in filled):
            break
        if chosen and fits[best] < 2 and not best.startswith("column"):  # It may be chance.
            break
        chosen.append(best)
        hits += sum(fit(best, *pair) == 1 for pair in filled)
        left = [pair for pair in left if not sources.cell_from(pair[1], best, kind)]
    # A column that the typed rows leave empty, such as the credits, goes by its name.
    if named and not any(name in row for row, _ in pairs) and not any(named in x for _, x in pairs):
        chosen.append(named)
    return chosen, hits


def _rules(table: Table, documents: Sequence[Sequence[Pair]]) -> tuple[str, ...]:
    """Those of the usual rules that hold in nearly all the typed rows."""
    amounts = [name for name, kind in table.columns.items() if kind == "amount"][:8]
    amounts = [name for name in amounts if name.isidentifier()]
    triples = [*itertools.permutations(amounts, 3)]
    families = [
        [f"{a} * {b} = {c}" for a, b, c in triples if amounts.index(a) < amounts.index(b)],
        [f"previous({c}) + {a} - {b} = {c}" for a, b, c in triples]
        + [f"previous({b}) + {a} = {b}" for a, b in itertools.permutations(amounts, 2)],
    ]

    def rows_of(pairs: Sequence[Pair]) -> list[Row]:
        values = (
            {x: row[x] for x in amounts if isinstance(row.get(x), Decimal)} for row, _ in pairs
        )
        return [Row([Field(x, "", f"{n:f}", 1.0, 1, []) for x, n in row.items()]) for row in values]

    typed = [rows_of(pairs[:20]) for pairs in documents[:10]]

    def failures(rule: str) -> float:
        schema = Schema(amounts=tuple(amounts), row_checks=(rule,))
        checks = [(check, len(rows)) for rows in typed for check in row_checks((), rows, schema)]
        if not any(check.passed and count > ("previous" in rule) for check, count in checks):
            return 1.0
        return sum(check.passed is False for check, _ in checks) / sum(map(len, typed))

    best = (
        min(((failures(x), i) for i, x in enumerate(rules)), default=(1.0, 0)) for rules in families
    )
    return tuple(rules[i] for rules, (share, i) in zip(families, best, strict=True) if share < 0.2)
