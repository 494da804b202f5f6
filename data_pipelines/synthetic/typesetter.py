"""A small typesetter: blocks of cells go down a page, and every word gets its box."""

import dataclasses
from collections.abc import Container, Sequence
from random import Random
from typing import NamedTuple

from layoutlm_jax.data_pipelines.synthetic import fonts
from layoutlm_jax.document import Page, Span, Style

A4, LETTER = (595, 842), (612, 792)
GUTTER = 24  # Points between blocks that stand side by side.
COLUMN_GAP = 1.5  # The least room between columns, in multiples of the font size.


class Field(NamedTuple):
    """Words that carry an equal Field form one. `item` counts a table's line items from 1."""

    label: str
    item: int = 0


class Word(NamedTuple):
    text: str
    bold: bool
    fields: tuple[Field, ...]


class PlacedWord(NamedTuple):
    baseline: float
    left: float
    right: float
    style: Style
    text: str
    fields: tuple[Field, ...]

    @property
    def box(self) -> tuple[float, float, float, float]:
        top = self.baseline - fonts.ASCENT * self.style.size
        return self.left, top, self.right, self.baseline + fonts.DESCENT * self.style.size


Cell = list[Word]


def cell(text: str, *labels: str, bold: bool = False, item: int = 0) -> Cell:
    """Cells can be joined with +."""
    fields = tuple(Field(label, item) for label in labels)
    return [Word(word, bold, fields) for word in text.split()]


@dataclasses.dataclass(frozen=True)
class Block:
    """Rows of cells. `align` has an l or an r for each column.

    `place` is where the block stands in its room, from 0 (left) to 1 (right); None spreads its
    columns over all of it. `scale` multiplies the font size. The columns leave room for the rows
    `elsewhere` too, so that a table keeps them from page to page.
    """

    rows: Sequence[Sequence[Cell]]
    align: str = "l"
    place: float | None = 0.0
    scale: float = 1.0
    elsewhere: Sequence[Sequence[Cell]] = ()


class Typesetter:
    """One page, whose paper, font and spacing are drawn from `design`.

    Its words come line by line, or `by_block`, as an OCR engine may give them.
    """

    def __init__(self, design: Random, by_block: bool = False) -> None:
        self._by_block = by_block
        self.width, self.height = design.choice((A4, LETTER))
        self._family = design.choices(fonts.FAMILIES, (3, 2, 1))[0]
        self._size = design.uniform(7.5, 10.5)
        self._leading = design.uniform(1.3, 1.55)
        self._margin = design.uniform(28, 68)
        self._top = design.uniform(24, 80)
        self._band_gap = design.uniform(0.8, 4.5) * self._size
        self._words: list[PlacedWord] = []

    def add(self, *blocks: Block) -> None:
        """Sets the blocks side by side, below what is already there."""
        room = (self.width - 2 * self._margin + GUTTER) / len(blocks)
        line_height = self._size * self._leading * max(block.scale for block in blocks)
        for index, block in enumerate(blocks):
            self._set(block, self._margin + index * room, room - GUTTER, line_height)
        self._top += line_height * max(len(block.rows) for block in blocks) + self._band_gap

    def lines_left(self) -> int:
        return int((self.height - self._margin - self._top) / (self._size * self._leading))

    def words(self) -> list[PlacedWord]:
        """The lines of an overfull page move closer."""
        words = self._words if self._by_block else sorted(self._words)
        squeeze = (self.height - self._margin) / max(word.baseline for word in words)
        if squeeze < 1:
            return [word._replace(baseline=word.baseline * squeeze) for word in words]
        return words

    def page(self, labels: Container[str]) -> Page:
        """The page, with gold spans for `labels`, whose fields must each lie in one cell."""
        words = self.words()
        spans: dict[Field, Span] = {}
        for index, word in enumerate(words):
            for field in word.fields:
                if field.label in labels:
                    start = spans[field].start if field in spans else index
                    spans[field] = Span(field.label, start, index + 1)
        return Page.from_pixels(
            [word.text for word in words],
            [word.box for word in words],
            self.width,
            self.height,
            gold=list(spans.values()),
            styles=[word.style for word in words],
        )

    def _set(self, block: Block, left: float, room: float, line_height: float) -> None:
        widths = [[self._cell_width(words) for words in row] for row in block.rows]
        others = [[self._cell_width(words) for words in row] for row in block.elsewhere]
        columns = [max(column) for column in zip(*widths, *others, strict=True)]
        natural = sum(columns) + COLUMN_GAP * (len(columns) - 1)
        # A block too wide for its room is set smaller, so that words never collide.
        size = int(10 * min(self._size * block.scale, room / natural)) / 10
        spare = room - natural * size
        gap = COLUMN_GAP * size
        if block.place is None:
            gap += spare / max(len(columns) - 1, 1)
        else:
            left += spare * block.place
        for line, (row, row_widths) in enumerate(zip(block.rows, widths, strict=True), 1):
            start = left
            for words, width, column, side in zip(
                row, row_widths, columns, block.align, strict=True
            ):
                indent = (column - width) * size if side == "r" else 0
                self._set_cell(words, start + indent, self._top + line * line_height, size)
                start += column * size + gap

    def _set_cell(self, words: Cell, left: float, baseline: float, size: float) -> None:
        for text, bold, fields in words:
            font = self._family[bold]
            right = left + fonts.text_width(text, font) * size
            style = Style(font, size, bold, False)
            self._words.append(PlacedWord(baseline, left, right, style, text, fields))
            left = right + fonts.text_width(" ", font) * size

    def _cell_width(self, words: Cell) -> float:
        width = sum(fonts.text_width(word.text, self._family[word.bold]) for word in words)
        return width + fonts.text_width(" ", self._family[0]) * max(len(words) - 1, 0)
