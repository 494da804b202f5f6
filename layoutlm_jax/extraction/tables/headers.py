"""Finds a table's header, which may take several lines, and the column under each heading."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from layoutlm_jax.extraction.tables.lines import Line, Token, text_of
from layoutlm_jax.parsing.normalization import Kind

_MOST_LINES = 3  # Above or below the line that names most columns.
_LONGEST_HEADING = 7
# Headings that one space parts are still two where the second never qualifies the first.
_NEIGHBOURS = {
    "position": {"code", "description", "quantity", "date"},
    "code": {"description", "quantity"},
    "description": {"quantity", "unit_price"},
    "quantity": {"unit", "unit_price", "description", "rate"},
    "unit_price": {"quantity", "tax_rate", "discount"},
    "rate": {"amount"},
    "transaction_date": {"description"},
    "debit": {"balance"},
    "credit": {"balance"},
    "amount": {"balance", "year_to_date"},
}

RoleOf = Callable[[str], str]


@dataclasses.dataclass
class Column:
    """`role` is what it holds, if known. A `second` role is that of a row's later lines."""

    heading: str
    left: float
    right: float
    role: str = ""
    kind: Kind | None = None
    second: str = ""
    words: Sequence[Token] = ()
    start: float | None = None  # Where its cells usually start.
    guessed: bool = False  # Whether the role comes from the cells, since no heading gave it.

    def overlaps(self, left: float, right: float) -> bool:
        return left < self.right and self.left < right


class Header(NamedTuple):
    """The lines `start` up to `end`."""

    start: int
    end: int
    columns: list[Column]

    @property
    def roles(self) -> set[str]:
        return {role for x in self.columns for role in (x.role, x.second) if role}


def find_headers(lines: Sequence[Line], role_of: RoleOf) -> Iterator[Header]:
    """Every line with no values in which two or more headings are known, of whatever table."""
    known = [_known(line, role_of) for line in lines]
    done = 0
    for index, line in enumerate(lines):
        if index < done or known[index] < 2:
            continue
        follower = index + 1 < len(lines) and lines[index + 1].below(line) < 1.7
        if not (follower and known[index + 1] > known[index]):
            header = header_at(lines, index, role_of, done)
            done = header.end
            yield header


def header_at(lines: Sequence[Line], index: int, role_of: RoleOf, first: int = 0) -> Header:
    """The header around a line, from no earlier than the line `first`."""
    columns = [column_under(words, role_of) for words in _headings(lines[index], role_of)]
    start, end = index, index + 1
    while (
        start > max(first, index - _MOST_LINES)
        and lines[start].below(lines[start - 1]) < 1.5
        and _joins(lines[start - 1], lines[index], columns, role_of, above=True)
    ):
        start -= 1
    while (
        end < min(len(lines), index + 1 + _MOST_LINES)
        and lines[end].below(lines[end - 1]) < 1.5
        and _joins(lines[end], lines[index], columns, role_of, above=False)
    ):
        end += 1
    return Header(start, end, sorted(columns, key=lambda column: column.left))


def has_values(line: Line) -> bool:
    return any(
        token.kind == "date" or token.is_money or (len(phrase) == 1 and token.kind == "amount")
        for phrase in line.phrases()
        for token in phrase
        if "%" not in token.text
    )


def _known(line: Line, role_of: RoleOf) -> int:
    if has_values(line):
        return 0
    headings = [*_headings(line, role_of)]
    if any(len(words) > _LONGEST_HEADING for words in headings):
        return 0
    roles = [role_of(text_of(words)) for words in headings]
    return sum(map(bool, roles)) if len({*roles} - {""}) > 1 or "own" in roles else 0


def column_under(words: Sequence[Token], role_of: RoleOf) -> Column:
    left, right = min(word.left for word in words), max(word.right for word in words)
    return Column(text_of(words), left, right, role_of(text_of(words)), words=words)


def _headings(line: Line, role_of: RoleOf) -> Iterator[list[Token]]:
    for phrase in line.phrases():
        start = 0
        for index in range(1, min(len(phrase), 2 * _LONGEST_HEADING)):
            before = role_of(text_of(phrase[start:index]))
            after = {role_of(text_of(phrase[index : index + count])) for count in (1, 2)}
            is_new = phrase[index].text[:1].isupper() and phrase[index - 1].text[-1:] not in "/&"
            if is_new and role_of(phrase[index].text) and after & _NEIGHBOURS.get(before, set()):
                yield phrase[start:index]
                start = index
        yield phrase[start:]


def _joins(line: Line, base: Line, columns: list[Column], role_of: RoleOf, above: bool) -> bool:
    """Adds the line's words to the headings if it is part of the header."""
    if has_values(line) or line.bold != base.bold:
        return False
    parts = [column_under(words, role_of) for words in _headings(line, role_of)]
    under = [[x for x in columns if x.overlaps(part.left, part.right)] for part in parts]
    if any(len(part.heading.split()) > 4 or part.heading.endswith(":") for part in parts):
        return False
    if len(parts) == 1:
        is_rest = len(under[0]) == 1 and under[0][0].role != "description"
        if not (is_rest or (parts[0].role and not under[0])):
            return False
    under_text = any(x.role in ("description", "code") for each in under for x in each)
    if under_text and not (above or base.bold or any(part.role for part in parts)):
        return False  # This may be the first line of the first row.
    for part, found in zip(parts, under, strict=True):
        if not found:
            columns.append(part)
        elif len(found) == 1:
            _stack(found[0], part, role_of, above)
    return True


def _stack(column: Column, part: Column, role_of: RoleOf, above: bool) -> None:
    upper, lower = (part, column) if above else (column, part)
    heading = f"{upper.heading} {lower.heading}"
    if (upper.role, lower.role) == ("code", "description") and len(upper.heading) > 4:
        column.role, column.second = "code", "description"
    elif not column.second:
        column.role = role_of(heading) or column.role
    column.heading, column.words = heading, [*upper.words, *lower.words]
    column.left, column.right = min(column.left, part.left), max(column.right, part.right)
