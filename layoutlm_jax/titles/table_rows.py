"""A table's rows. Cells that stand close below each other were read as one block, and are cut."""

import bisect
import dataclasses
import itertools
from collections.abc import Iterator, Sequence

from layoutlm_jax.titles.blocks import Block, PrintedLine
from layoutlm_jax.titles.columns import rows_of


def in_rows(blocks: Sequence[Block]) -> Iterator[Block]:
    """Blocks in reading order, with none that spans several rows of a table."""
    for band in _bands(blocks):
        cells = _cells(band) if len(band) > 1 else band
        yield from itertools.chain.from_iterable(rows_of(cells)) if len(cells) > len(band) else band


def _bands(blocks: Sequence[Block]) -> list[list[Block]]:
    """Runs of blocks that are read from left to right."""
    bands: list[list[Block]] = []
    for before, block in zip([None, *blocks], blocks, strict=False):
        beside = before and before.placed.beside and block.placed.beside
        if not (before and beside and before.page == block.page and before.left <= block.left):
            bands.append([])
        bands[-1].append(block)
    return bands


def _cells(band: Sequence[Block]) -> list[Block]:
    figures = sorted(line.middle for x in band if x.is_amount for line in _lines(x))
    # A paragraph is one cell, however many lines stand beside it, unless those are figures.
    paragraphs = {
        x for x in band if x.is_prose and sum(_count(figures, line) > 0 for line in _lines(x)) < 2
    }
    middles = sorted(
        line.middle for x in band for line in _lines(x)[: 1 if x in paragraphs else None]
    )
    cells = []
    for block in band:
        parts: list[list[PrintedLine]] = []
        for line in _lines(block):
            if not parts or (block not in paragraphs and _count(middles, line) > 1):
                parts.append([])
            parts[-1].append(line)
        cells += [_part(block, lines) for lines in parts] if len(parts) > 1 else [block]
    return cells


def _lines(block: Block) -> Sequence[PrintedLine]:
    """A block that was joined to another, or lost its heading, counts as one line."""
    if " ".join(line.text for line in block.printed) == block.text:
        return block.printed
    return [PrintedLine(block.text, block.left, block.top, block.right, block.top + block.size)]


def _count(middles: Sequence[float], line: PrintedLine) -> int:
    reach = 0.4 * (line.bottom - line.top)
    above = bisect.bisect_left(middles, line.middle - reach)
    return bisect.bisect_right(middles, line.middle + reach) - above


def _part(block: Block, lines: Sequence[PrintedLine]) -> Block:
    return dataclasses.replace(
        block,
        text=" ".join(line.text for line in lines),
        left=min(line.left for line in lines),
        top=lines[0].top,
        right=max(line.right for line in lines),
        bottom=lines[-1].bottom,
        lines=len(lines),
        printed=tuple(lines),
    )
