"""Finds typed rows on the page, and from them what the unknown headings above them mean."""

import collections
import statistics
from collections.abc import Mapping, Sequence

from layoutlm_jax.extraction.tables import wordings
from layoutlm_jax.extraction.tables.columns import kind_of_role
from layoutlm_jax.extraction.tables.headers import has_values, header_at
from layoutlm_jax.extraction.tables.kinds import Table
from layoutlm_jax.extraction.tables.lines import Line, Token
from layoutlm_jax.extraction.tables.records import number_in
from layoutlm_jax.extraction.tables.typed_lines import Key, TypedColumn, key_of, named_role
from layoutlm_jax.parsing import local_dates
from layoutlm_jax.parsing.normalization import Conventions

_MOST_ROWS = 20
_HEADER_REACH = 8  # Lines above the first row.

Keys = Mapping[str, Key]
Places = dict[str, tuple[float, float]]  # The left and right of each typed column.


def locate(
    lines: Sequence[Line], rows: Sequence[Keys], conventions: Conventions
) -> tuple[int, Places]:
    """The line of the first row that was found, and where the cells of the rows stand."""
    index: dict[Key, dict[int, Token]] = collections.defaultdict(dict)
    for number, line in enumerate(lines):
        for token in line.tokens:
            for key in _keys(token, conventions):
                index[key][number] = token
        for phrase in line.phrases():
            for count in range(1, min(len(phrase), 12) + 1):
                start = key_of("".join(token.text for token in phrase[:count]), "text")
                index[start].setdefault(number, phrase[0]._replace(right=phrase[count - 1].right))
    index.pop("", None)
    found: dict[str, list[Token]] = collections.defaultdict(list)
    numbers = []
    for row in rows[:_MOST_ROWS]:
        places = {name: _places(index, key) for name, key in row.items()}
        votes = collections.Counter(number for each in places.values() for number in each)
        for number, count in votes.most_common(1):
            if count > 1 and 2 * count >= len(row):
                numbers.append(number)
                own = {name: each[number] for name, each in places.items() if number in each}
                # One of a kind costs its amount, which then tells neither column.
                shared = collections.Counter(token.left for token in own.values())
                for name, token in own.items():
                    found[name] += [token] * (shared[token.left] == 1)
    extents = {
        name: (statistics.median(x.left for x in own), statistics.median(x.right for x in own))
        for name, own in found.items()
        if own
    }
    return min(numbers, default=0), extents


def _keys(token: Token, conventions: Conventions) -> list[Key]:
    if token.kind == "date":
        return [*local_dates.readings(token.text, conventions.languages).values()]
    number = number_in([token], conventions)
    return [] if number is None else [abs(number)]


def _places(index: Mapping[Key, dict[int, Token]], key: Key) -> dict[int, Token]:
    if not isinstance(key, str):
        return index.get(abs(key), {})
    # Of a text that wraps, only the start is on the row's line.
    starts = (key[:length] for length in range(min(len(key), 80), min(len(key), 6) - 1, -1))
    return next((index[start] for start in starts if start in index), {})


def headings_above(
    lines: Sequence[Line],
    first: int,
    places: Places,
    columns: Mapping[str, TypedColumn],
    table: Table,
) -> dict[str, str]:
    """The role of each heading over a typed column, where the table's own words give none."""
    above = [i for i in range(max(first - _HEADER_REACH, 0), first) if not has_values(lines[i])]

    def covered(index: int) -> int:
        return min(len(lines[index].phrases()), len(places))

    best = max(reversed(above), key=covered, default=None)
    if best is None or covered(best) < 2:
        return {}
    header = header_at(lines, best, table.role_of)
    under = {
        name: min(header.columns, key=lambda x: max(2 * (x.left - right), left - x.right))
        for name, (left, right) in places.items()
    }
    taken, roles = header.roles, {}
    # From the right, where the amount stands.
    for name, column in sorted(under.items(), key=lambda each: -each[1].left):
        heading, kind = wordings.folded(column.heading), columns[name].kind
        if heading and heading not in roles:
            roles[heading] = column.role or _role(name, kind, table.kind, taken)
            taken.add(roles[heading])
    return roles


def _role(name: str, kind: str, table_kind: str, taken: set[str]) -> str:
    named = named_role(name, table_kind)
    if named and named not in taken and kind_of_role(named) in (kind, "date"):
        return named
    is_dated = table_kind == "statement"
    # Any other role is left to the cells and their arithmetic.
    return (
        "transaction_date"
        if is_dated and kind == "date" and "transaction_date" not in taken
        else "own"
    )
