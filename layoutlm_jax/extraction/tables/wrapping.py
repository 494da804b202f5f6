"""Gives the lines that have no amount to the row whose cells run over onto them."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from layoutlm_jax.extraction.tables import wordings
from layoutlm_jax.extraction.tables.headers import Column
from layoutlm_jax.extraction.tables.lines import Line, Token, text_of

Runs = dict[str, list[list[Token]]]

_NEXT_LINE = 1.75  # The most line heights from one line of a cell to the next.
_FIRST_COLUMNS = ("transaction_date", "position")
_CAPTIONED = re.compile(r"^(?!\()(?:\S+ )?\S*[^\d\s] ?:")


class Wrapping:
    def __init__(
        self,
        columns: Mapping[str, Column],
        cells: Callable[[Line], Mapping[str, list[Token]]],
        kind: str,
    ) -> None:
        self._columns, self._cells, self._kind = columns, cells, kind
        self._text = columns.get("description")
        self._stacked = bool(self._text and self._text.second)

    def group(self, stretches: Sequence[tuple[Sequence[Line], bool, list[int]]]) -> list[Runs]:
        """Each stretch has its lines, whether it is under our header, and its rows' main lines."""
        hanging = self._is_hanging([(lines, mains) for lines, _, mains in stretches if mains])
        rows: list[tuple[Line, list[Line]]] = []
        reached_foot = False
        for lines, headed, mains in stretches:
            if not mains:
                continue
            starts = [
                self._start(lines, before, main, hanging)
                for before, main in itertools.pairwise([-1, *mains])
            ]
            if headed and reached_foot and 0 < starts[0] < 4:
                # The rest of a cell that the page break cut.
                rest = itertools.takewhile(self._continues, lines[: starts[0]])
                rows[-1][1].extend(line for line in rest if not line.bold)
            for start, main, stop in zip(starts, mains, [*starts[1:], len(lines)], strict=True):
                end = self._end(lines, main, stop)
                rows.append((lines[main], [*lines[start:end]]))
            reached_foot = lines[end - 1].level > 750
        runs = [self._runs(main, lines) for main, lines in rows]
        if self._kind == "invoice" and "quantity" not in self._columns:
            for row in runs:
                _part_count(row)
        if self._kind != "statement":
            _part_details(runs)
        return runs

    def _continues(self, line: Line) -> bool:
        """Whether it has only what can wrap, or cells that stand above or below the amount."""
        caption = line.caption
        if wordings.CARRIED.search(caption) or _is_page_number(wordings.folded(line.text)):
            return False
        cells = self._cells(line)
        has_number = any(phrase[0].is_money and len(phrase) == 1 for phrase in line.phrases())
        if has_number and (wordings.SUM.search(caption) or cells.keys() & {"amount", "debit"}):
            return False
        if not (self._text and (words := cells.get(self._text.role))):
            return bool(cells.keys() & {"code", "reference", "balance", *_FIRST_COLUMNS}) and all(
                len(tokens) <= 2 for tokens in cells.values()
            )
        # A sentence that comes in from the left is a note on the whole table.
        starts = (self._text.left, self._text.start or self._text.left)
        return words[0].left > self._text.left - 1.5 * line.height and (
            words[0].apart or any(abs(words[0].left - x) < 0.5 * line.height for x in starts)
        )

    def _end(self, lines: Sequence[Line], main: int, stop: int) -> int:
        end = main + 1
        while (
            end < stop and self._follows(lines[end - 1], lines[end]) and self._continues(lines[end])
        ):
            if lines[end].bold and not lines[end - 1].bold:
                break
            end += 1
        return end

    def _follows(self, upper: Line, lower: Line) -> bool:
        return lower.below(upper) < _NEXT_LINE

    def _opens_row(self, line: Line) -> bool:
        cells = self._cells(line)
        return any(cells[x][0].kind != "text" for x in _FIRST_COLUMNS if x in cells)

    def _reach(self, lines: Sequence[Line], before: int, main: int) -> int:
        """The first line above `main` that could be part of its row."""
        start = main
        while (
            start - 1 > before
            and self._follows(lines[start - 1], lines[start])
            and self._continues(lines[start - 1])
        ):
            start -= 1
        return start

    def _start(self, lines: Sequence[Line], before: int, main: int, hanging: bool) -> int:
        reach = self._reach(lines, before, main)
        if self._opens_row(lines[main]) and not hanging:
            return main
        if not self._opens_row(lines[main]):
            openers = [index for index in range(reach, main) if self._opens_row(lines[index])]
            if openers and "description" in self._cells(lines[openers[-1]]):
                return openers[-1]
        if not hanging:
            return main
        if before < 0 or reach > before + 1:
            return reach
        if (gap := _widest_gap(lines, before, main)) is not None:
            return gap
        # With even spacing, a cell's first line is told by its capital or its first column.
        opening = [i for i in range(reach, main + 1) if self._opens_row(lines[i])]
        return opening[0] if opening and opening[0] < main else reach

    def _is_hanging(self, stretches: Sequence[tuple[Sequence[Line], list[int]]]) -> bool:
        """Whether cells start above the line of their amount, which is centred or at the foot."""
        votes = 0.0
        for lines, mains in stretches:
            for before, main in itertools.pairwise([-1, *mains]):
                if (reach := self._reach(lines, before, main)) == main:
                    continue
                words = text_of(self._cells(lines[main]).get("description", ()))
                gap = _widest_gap(lines, before, main) if before >= 0 else None
                if self._stacked or lines[main - 1].bold > lines[main].bold:
                    continue
                opened_above = self._opens_row(lines[reach]) > self._opens_row(lines[main])
                if (
                    opened_above
                    or not words
                    or words[0].islower()
                    or lines[main - 1].text.endswith((",", "-"))
                ):
                    votes += 1
                elif gap is not None:
                    votes += 1 if gap < main else -1
                elif before < 0:
                    votes += 0.4
                elif reach == before + 1:
                    first = text_of(self._cells(lines[reach]).get("description", ()))
                    votes -= 1 if first[:1].islower() or self._opens_row(lines[main]) else 0
            votes -= self._end(lines, mains[-1], len(lines)) > mains[-1] + 1 and votes < 1
        return votes > 0.5

    def _rest(self, line: Line) -> dict[str, list[Token]]:
        """The cells of a line with no amount, on which text may run on under the next columns."""
        cells: dict[str, list[Token]] = {}
        last = ""
        for role, tokens in sorted(self._cells(line).items(), key=lambda cell: cell[1][0].left):
            column = self._columns[role]
            if last and not tokens[0].apart and column.kind != "text":
                cells[last] += tokens
            elif column.kind != "text" or tokens[0].left < column.right + 3 * line.height:
                cells[role], last = [*tokens], role * (column.kind == "text")
        return cells

    def _runs(self, main: Line, lines: Sequence[Line]) -> Runs:
        runs: Runs = {role: [] for role in self._cells(main)}
        for line in lines:
            for role, tokens in (self._cells(line) if line is main else self._rest(line)).items():
                column = self._columns[role]
                if line is main or column.kind == "text":
                    runs.setdefault(
                        column.second if line is not main and column.second else role, []
                    ).append(tokens)
                elif role not in runs and len(tokens) == 1 and tokens[0].kind == column.kind:
                    runs[role] = [tokens]
        return runs


def _is_page_number(caption: str) -> bool:
    return bool(re.search(r"\b(?:page|seite|pagina|pag|blatt) \d+(?: \w+)?(?: \d+)?$", caption))


def _widest_gap(lines: Sequence[Line], before: int, main: int) -> int | None:
    """The line below the one gap that is clearly wider than the others, if there is such."""
    gaps = sorted((lines[i].level - lines[i - 1].level, i) for i in range(before + 1, main + 1))
    return gaps[-1][1] if len(gaps) > 1 and gaps[-1][0] > 1.2 * gaps[-2][0] else None


def _part_count(row: Runs) -> None:
    """As in: 3 x Garden chair."""
    words = row.get("description", [[]])[0]
    if counted := re.match(r"\d+( ?)[x×] (?=[^\W\d])", text_of(words)):
        row["quantity"], row["description"][0] = [words[:1]], words[1 + len(counted[1]) :]


def _part_details(rows: Sequence[Runs]) -> None:
    """A description ends where a line was broken although the next word had ample room."""
    edge = max((row["description"][0][-1].right for row in rows if "description" in row), default=0)
    for row in rows:
        runs = row.get("description", [])
        if count := next(_breaks(runs, edge), 0):
            row["description"], row["details"] = runs[:count], runs[count:]


def _breaks(runs: Sequence[Sequence[Token]], edge: float) -> Iterator[int]:
    for count, (upper, lower) in enumerate(itertools.pairwise(runs), 1):
        word = (lower[0].right - lower[0].left) * (1 + 1 / len(lower[0].text))
        share = (upper[-1].right + word - upper[0].left) / max(edge - upper[0].left, 1)
        had_room = share < (0.6 if lower[0].text[:1].islower() else 0.8)
        runs_on = upper[-1].text.endswith((",", "-", "&", "/"))
        if (had_room and not runs_on) or _CAPTIONED.search(text_of(lower)):
            yield count
