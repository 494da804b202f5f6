"""Sets a table over as many pages as it needs, between a letterhead and its totals."""

import dataclasses
import textwrap
from collections.abc import Mapping, Sequence
from random import Random

from layoutlm_jax.data_pipelines.synthetic.table_style import TableStyle, Value
from layoutlm_jax.data_pipelines.synthetic.typesetter import Block, Cell, Typesetter, cell
from layoutlm_jax.document import Page, Span

_LEFT_ALIGNED = {"position", "code", "description", "unit", "transaction_date", "value_date"}
_MOST_LINES = 100  # Of one item. A run of words is numbered by its item and its line.
_FOOTER_LINES = 5

Line = list[Cell]


@dataclasses.dataclass(frozen=True)
class LongTable:
    """`running` is what the last column carries over to the next page after each item.

    `opening` and `closing` are lines of the table that are no items.
    """

    headings: Mapping[str, str]
    items: Sequence[Mapping[str, Value]]
    running: Sequence[Value]
    opening: Sequence[tuple[str, Cell]] = ()
    closing: Sequence[tuple[str, Cell]] = ()

    def line(self, caption: str, amount: Cell) -> Line:
        cells = [cell(caption, bold=True) if x == "description" else [] for x in self.headings]
        return [*cells[:-1], amount]


def set_pages(
    style: TableStyle,
    letterhead: Sequence[Sequence[Block]],
    table: LongTable,
    totals: Sequence[Block],
    labels: set[str],
) -> tuple[list[Page], list[list[tuple[int, Span]]]]:
    """The pages, and each item's runs of words with the index of their page."""
    repeats_header, carries, spaced = style.chance(0.75), style.chance(0.6), style.chance(0.25)
    width, numbers_last = style.design.randint(24, 44), style.chance(0.15)
    header = [cell(heading, bold=True) for heading in table.headings.values()]
    items = [
        _lines(table, item, number, width, numbers_last) + [[[] for _ in header]] * spaced
        for number, item in enumerate(table.items, 1)
    ]
    opening, closing = ([table.line(*x) for x in ends] for ends in (table.opening, table.closing))
    carried, brought = (
        [table.line(style.term(name), cell(value.printed)) for value in table.running]
        for name in ("carried", "brought")
    )
    everything = [header, *opening, *closing, *carried, *(x for item in items for x in item)]
    align = "".join("l" if name in _LEFT_ALIGNED else "r" for name in table.headings)

    sheets, done = [], 0
    while done < len(items):
        sheets.append(sheet := Typesetter(Random(style.firm)))
        for band in letterhead[: 1 if done else None]:
            sheet.add(*band)
        if done:
            lines = [header] * repeats_header + [brought[done - 1]] * carries
        else:
            lines = [header, *opening]
        room = sheet.lines_left() - _FOOTER_LINES
        while done < len(items):
            lines += items[done]
            done += 1
            if len(lines) + sum(map(len, items[done : done + 1])) > room:
                break
        lines += closing if done == len(items) else [carried[done - 1]] * carries
        sheet.add(Block(lines, align, place=None, elsewhere=everything))
    for block in totals:
        if sheets[-1].lines_left() < len(block.rows):
            sheets.append(Typesetter(Random(style.firm)))
            sheets[-1].add(*letterhead[0])
        sheets[-1].add(block)

    pages: list[Page] = []
    rows: list[list[tuple[int, Span]]] = [[] for _ in items]
    for index, sheet in enumerate(sheets):
        sheet.add(Block([[cell(style.term("page").format(index + 1, len(sheets)))]], place=1.0))
        pages.append(dataclasses.replace(sheet.page(labels), number=index + 1))
        words = sheet.words()
        for span in pages[-1].gold:
            if item := words[span.start].fields[0].item // _MOST_LINES:
                rows[item - 1].append((index, span))
    return pages, rows


def _lines(
    table: LongTable, item: Mapping[str, Value], number: int, width: int, numbers_last: bool
) -> list[Line]:
    """With `numbers_last`, the cells after the description stand on its last line."""
    wrapped = textwrap.wrap(item["description"].printed, width, break_on_hyphens=False)
    lines: list[Line] = [[[] for _ in table.headings] for _ in wrapped]
    line = 0
    for column, name in enumerate(table.headings):
        if name == "description":
            for line, words in enumerate(wrapped):
                lines[line][column] = cell(words, name, item=number * _MOST_LINES + line)
            line *= numbers_last
        elif name in item:
            lines[line][column] = cell(item[name].printed, name, item=number * _MOST_LINES)
    return lines
