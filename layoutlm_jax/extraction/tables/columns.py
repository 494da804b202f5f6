"""Which column each token of a line stands in."""

import collections
import itertools
import statistics
from collections.abc import Iterator, Sequence

from layoutlm_jax.extraction.tables.headers import Column, RoleOf, column_under
from layoutlm_jax.extraction.tables.lines import Line, Token
from layoutlm_jax.parsing.normalization import Kind

Cells = dict[int, list[Token]]  # By the index of their column.

TEXT_ROLES = {"description", "details", "code", "reference", "unit", "sign"}
DATE_ROLES = {"transaction_date", "value_date"}
_EITHER = {"", "own", "other", "date", "position", "earning", "deduction"}


def kind_of_role(role: str) -> Kind | None:
    if role in _EITHER:
        return None
    return "text" if role in TEXT_ROLES else "date" if role in DATE_ROLES else "amount"


def complete(headed: Sequence[Column], sample: Sequence[Line], role_of: RoleOf) -> list[Column]:
    """The columns with their kinds, and with those that the `sample` of rows has unheaded."""
    strips = [x for x in _strips(sample) if 3 * len(x[1]) >= len(sample) or not headed]
    columns = [x for column in headed for x in _parted(column, [x for x, _ in strips], role_of)]
    found = [*columns]
    for column in found:
        column.kind = kind_of_role(column.role) or _usual_kind(column, sample)
    taken: set[int] = set()
    for strip, tokens in sorted(strips, key=lambda x: _nearest(columns, x[0])[0]):
        distance, index = _nearest(columns, strip)
        is_value = strip.kind == "date" or any(token.is_money for token in tokens)
        fits = index >= 0 and index not in taken and columns[index].kind == strip.kind
        if not columns or (distance > 0 and is_value and not fits):
            found.append(strip)
        taken.add(index if fits else -1)
    if not any(column.kind == "text" for column in found) or not columns:
        found += _text_columns(found, sample)
    return sorted(found, key=lambda column: column.left)


def _parted(column: Column, strips: Sequence[Column], role_of: RoleOf) -> Iterator[Column]:
    """Headings that touch are told apart by the numbers under them."""
    under = [strip for strip in strips if column.overlaps(strip.left, strip.right)]
    if len(under) < 2 or column.role in TEXT_ROLES:
        yield column
        return
    words = collections.defaultdict(list)
    for word in column.words:
        words[min(range(len(under)), key=lambda i: abs(under[i].right - word.right))].append(word)
    yield from (column_under(own, role_of) for own in words.values())


def _strips(sample: Sequence[Line]) -> list[tuple[Column, list[Token]]]:
    """Numbers or dates that stand alone, one above the other."""
    alone = [
        phrase[0]
        for line in sample
        for place, phrase in enumerate(line.phrases())
        if phrase[0].kind != "text"
        and (len(phrase) == 1 or (not place and phrase[0].kind == "date"))
    ]
    groups: list[list[Token]] = []
    reach = -1.0
    for token in sorted(alone, key=lambda token: token.left):
        if token.left >= reach:
            groups.append([])
        groups[-1].append(token)
        reach = max(reach, token.right)
    return [(_around(tokens, _commonest(tokens)), tokens) for tokens in groups]


def _commonest(tokens: Sequence[Token]) -> Kind:
    return collections.Counter(token.kind for token in tokens).most_common(1)[0][0]


def _around(tokens: Sequence[Token], kind: Kind) -> Column:
    left, right = (
        statistics.median(x) for x in zip(*((t.left, t.right) for t in tokens), strict=True)
    )
    return Column("", left, right, kind=kind)


def _nearest(columns: Sequence[Column], strip: Column) -> tuple[float, int]:
    """Numbers are set flush right, so they are far more often right of a heading than left."""
    distances = [max(2 * (x.left - strip.right), strip.left - x.right, 0) for x in columns]
    return min(zip(distances, itertools.count(), strict=False), default=(0, -1))


def _usual_kind(column: Column, sample: Sequence[Line]) -> Kind:
    if column.role == "position":
        return "amount"
    kinds = [
        phrase[0].kind if len(phrase) == 1 or phrase[0].kind == "date" else "text"
        for line in sample
        for phrase in line.phrases()
        if column.overlaps(phrase[0].left, phrase[-1].right + line.height)
    ]
    usual: Kind = "amount" if column.role in ("earning", "deduction") else "text"
    return collections.Counter(kinds).most_common(1)[0][0] if kinds else usual


def _text_columns(columns: Sequence[Column], sample: Sequence[Line]) -> list[Column]:
    """One for each space between columns in which most lines have words."""
    firsts = collections.defaultdict(list)
    for line in sample:
        words = [token for token in line.tokens if token.kind == "text"]
        spaces = {sum(x.left < token.left for x in columns): token for token in reversed(words)}
        for space, token in spaces.items():
            firsts[space].append(token)
    return [_around(tokens, "text") for tokens in firsts.values() if 2 * len(tokens) >= len(sample)]


def widen(columns: Sequence[Column], rows: Sequence[Cells]) -> None:
    """Stretches each column over its usual cell, since a heading may be centred or short."""
    for index, column in enumerate(columns):
        if cells := [row[index] for row in rows if index in row]:
            column.start = statistics.median(x[0].left for x in cells)
            column.left = min(column.left, column.start)
            if column.kind != "text":
                column.right = max(column.right, statistics.median(x[-1].right for x in cells))


def cells_of(line: Line, columns: Sequence[Column]) -> Cells:
    """The cheapest way to deal the tokens out from left to right, by dynamic programming."""
    ends = [*(column.left for column in columns[1:]), float("inf")]
    costs, steps = [0.0] * len(columns), []
    for before, token in zip([None, *line.tokens], line.tokens, strict=False):
        change = (
            0.0 if token.apart else 1.0 if before and before.kind == token.kind == "text" else 0.3
        )
        new, sources = [], []
        earlier = (float("inf") if before else 0.0, 0)
        for index, column in enumerate(columns):
            at_start = column.start is not None and abs(token.left - column.start) < line.height / 4
            opening = _opening_cost(token, column) + change
            if at_start and column.kind == "text":
                opening = 0.5 * token.is_money - 0.1
            elif column.kind == "text" and column.role != "description":
                opening += min(0.1 * abs(token.left - column.left) / line.height, 0.3)
            options = [(earlier[0] + opening, earlier[1])]
            if before:
                options.append((costs[index] + _joining_cost(before, token, column), index))
                earlier = min(earlier, (costs[index], index))
            cost, source = min(options)
            unit = before is not None and source == index and token.kind == "text"
            new.append(cost + _distance(token, column, ends[index], unit) / line.height)
            sources.append(source)
        costs = new
        steps.append(sources)
    index = costs.index(min(costs))
    cells: Cells = {}
    for token, sources in zip(reversed(line.tokens), reversed(steps), strict=True):
        cells.setdefault(index, []).insert(0, token)
        index = sources[index]
    return cells


def _distance(token: Token, column: Column, end: float, is_unit: bool) -> float:
    before, after = max(column.left - token.right, 0), max(token.left - column.right, 0)
    if column.kind != "text" and not is_unit:
        return 0.6 * before + 0.3 * after
    # Text runs on until the next column starts.
    beyond = max((token.left + token.right) / 2 - end, 0)
    return 0.15 * before + 0.01 * after + (0.15 if token.kind == "text" else 0.6) * beyond


def _opening_cost(token: Token, column: Column) -> float:
    if column.kind == "text":
        return 1.5 if token.is_money else 0.3 * (token.kind != "text")
    return 3.0 * (token.kind != column.kind or (column.role == "position" and len(token.text) > 6))


def _joining_cost(before: Token, token: Token, column: Column) -> float:
    if column.kind == "text":
        return (0.4 + 1.5 * token.is_money) * token.apart
    if token.kind == "text":  # The unit of a quantity, or a weekday.
        return 0.5 + token.apart if before.kind != "text" else 2.5
    return 5.0 if before.kind == token.kind else 1.0
