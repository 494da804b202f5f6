"""Finds typed line items on the pages: each gets the printed line on which most of it stands.

A quantity of 1 is printed in many places, so no cell is placed on its own. Where a row states
a value twice, the columns of the document's other rows tell which is which.
"""

import collections
import itertools
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from layoutlm_jax.data_pipelines.alignment.search import Place, Searcher
from layoutlm_jax.document import GRID, Document, Run, Span
from layoutlm_jax.extraction.value_table import ValueRow
from layoutlm_jax.parsing.normalization import Conventions
from layoutlm_jax.readers.order import printed_lines

# A cell lies at most so many lines from its row's own, and counts less with each.
_REACH, _NEXT_LINE = 4, 0.6
# Of the page's width: how far a cell may stand from its column.
_COLUMN_SLACK = GRID // 20

Entity = list[Run]


class Match(NamedTuple):
    """One of the places that state a cell."""

    runs: Sequence[Place]
    first_line: int
    last_line: int
    left: int
    right: int

    def distance(self, line: int) -> int:
        return max(self.first_line - line, line - self.last_line, 0)

    def words(self) -> set[tuple[int, int]]:
        return {(page, word) for page, start, end in self.runs for word in range(start, end)}


Cells = Mapping[str, Sequence[Match]]


class RowFinder:
    """Of a document whose pages are level. Lines are numbered through all its pages."""

    def __init__(self, document: Document, searcher: Searcher) -> None:
        self._pages, self._searcher, self._lines, first = document.pages, searcher, [], 0
        for page in document.pages:
            self._lines.append(first + printed_lines(page))
            first = self._lines[-1].max(initial=first) + _REACH + 1

    def find(self, typed: Sequence[ValueRow], conventions: Conventions) -> list[list[Entity]]:
        """The cells of each row that was found. No word is in two."""
        texts = {text for row in typed for cell in row.values.values() for text in cell[:1]}
        found = {text: self._matches(text, conventions) for text in texts}
        rows = [{label: found[x[0]] for label, x in row.values.items() if x} for row in typed]
        lines = _own_lines(rows)
        placed = [
            {label: _nearest(matches, line, lines) for label, matches in rows[index].items()}
            for line, index in sorted(lines.items())
        ]
        columns, taken = _columns(placed), set[tuple[int, int]]()
        return [*filter(None, (list(_chosen(cells, columns, taken)) for cells in placed))]

    def untyped_pages(self, rows: Sequence[Sequence[Entity]]) -> set[int]:
        """The pages on which the table goes on after the last typed row."""
        columns = collections.defaultdict(list)
        for number, span in (cell[0] for row in rows for cell in row):
            page = self._pages[number]
            left, _, right, _ = page.box(span)
            columns[span.label].append((left, right, _has_digit(page.words[span.start])))
        usual = [np.median(x, axis=0) for x in columns.values() if len(x) >= 0.8 * len(rows)]
        last = max((run.page for row in rows for cell in row for run in cell), default=-1)
        untyped = set()
        for number, page in enumerate(self._pages[last + 1 :] if len(usual) > 1 else (), last + 1):
            digits, (lefts, _, rights, _) = np.array([*map(_has_digit, page.words)]), page.boxes.T
            fitting = (
                {*self._lines[number][(lefts < right) & (rights > left) & (digits == has_digit)]}
                for left, right, has_digit in usual
            )
            if set.intersection(*fitting):
                untyped.add(number)
        return untyped

    def _matches(self, text: str, conventions: Conventions) -> list[Match]:
        percentages = ([place] for place in self._searcher.find_percentages(text, conventions))
        return [*map(self._match, [*self._searcher.find_runs(text, conventions), *percentages])]

    def _match(self, runs: Sequence[Place]) -> Match:
        (page, start, end), last = runs[0], runs[-1]
        left, _, right, _ = self._pages[page].box(Span("", start, end))
        return Match(
            runs, self._lines[page][start], self._lines[last.page][last.end - 1], left, right
        )


def _own_lines(rows: Sequence[Cells]) -> dict[int, int]:
    """The printed line of each row of which at least half is found, as {line: row}."""
    lines = sorted({x.first_line for row in rows for matches in row.values() for x in matches})
    scores, tops = np.zeros((len(rows), len(lines))), np.array(lines)
    for index, row in enumerate(rows):
        for matches in filter(None, row.values()):
            nearness = np.zeros(len(lines))
            for match in matches:
                near = slice(
                    *np.searchsorted(
                        tops, [match.first_line - _REACH, match.last_line + _REACH + 1]
                    )
                )
                own = [
                    _NEXT_LINE / x**0.2 if (x := match.distance(line)) else 1
                    for line in lines[near]
                ]
                nearness[near] = np.maximum(nearness[near], own)
            scores[index] += nearness / len(row)
    # Of equally good lines the earlier is taken, and rows keep the order in which they were typed.
    earliness = np.outer(np.linspace(2, 1, len(rows)), np.linspace(1, 0, len(lines)))
    pairs = zip(*linear_sum_assignment(scores + 1e-3 * earliness, maximize=True), strict=True)
    return {lines[line]: int(row) for row, line in pairs if scores[row, line] >= 0.5}


def _nearest(matches: Sequence[Match], line: int, lines: Mapping[int, int]) -> list[Match]:
    """Those closest to a row's line, with no other row's line in between."""

    def is_own(match: Match) -> bool:
        between = range(min(match.last_line, line + 1), max(match.first_line + 1, line))
        return match.distance(line) <= _REACH and not any(x in lines and x != line for x in between)

    own = [match for match in matches if is_own(match)]
    least = min((match.distance(line) for match in own), default=0)
    return [match for match in own if match.distance(line) == least]


def _columns(rows: Sequence[Cells]) -> dict[str, tuple[float, float]]:
    """Each label's left and right edge, from the cells that only one place can be."""
    sure = collections.defaultdict(list)
    for label, matches in itertools.chain.from_iterable(row.items() for row in rows):
        if len(matches) == 1:
            sure[label].append(matches[0])
    return {
        label: (statistics.median(x.left for x in own), statistics.median(x.right for x in own))
        for label, own in sure.items()
    }


def _chosen(
    cells: Cells, columns: Mapping[str, tuple[float, float]], taken: set[tuple[int, int]]
) -> Iterator[Entity]:
    """Texts go first, as they may hold a number. Of unknown columns, the last is the rightmost."""

    def misfit(label: str, match: Match) -> float:
        left, right = columns.get(label, (match.left, match.right))
        return max(left - match.right, match.left - right, 0)

    def turn(label: str) -> tuple[int, bool, int]:
        words = max((len(match.words()) for match in cells[label]), default=0)
        return -words, label not in columns, -[*cells].index(label)

    for label in sorted(cells, key=turn):
        free = [match for match in cells[label] if not match.words() & taken]
        best = min(free, key=lambda match: (misfit(label, match), -match.right), default=None)
        if best and misfit(label, best) <= _COLUMN_SLACK:
            taken |= best.words()
            yield [Run(page, Span(label, start, end)) for page, start, end in best.runs]


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))
