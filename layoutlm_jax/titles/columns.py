"""The reading order of a page's blocks: down each column of prose, and across each table row."""

import math
from collections.abc import Sequence

from layoutlm_jax.titles.blocks import Block

Row = list[Block]


def columns(blocks: Sequence[Block]) -> list[list[Row]]:
    """Runs of rows, in reading order. A block that spans two columns ends both."""
    gutter = _gutter(blocks)
    if gutter is None:
        return [rows_of(blocks)] if blocks else []
    runs: list[list[Row]] = []
    band: list[Block] = []
    spanning: list[Block] = []
    wide_table = _wide_table(blocks, gutter)

    def close_band(goes_on: bool) -> None:
        left = [block for block in band if block.right <= gutter]
        right = [block for block in band if block.right > gutter]
        if _side_by_side(left, right):
            # A heading below both columns belongs to what follows them.
            floor = max(block.bottom for block in band if block.is_prose or block.right > gutter)
            below = [block for block in left if block.top > floor and goes_on]
            left = left[: len(left) - len(below)]
            runs.extend(
                [*([rows_of(spanning)] if spanning else []), *columns(left), *columns(right)]
            )
            spanning[:] = below
        else:
            spanning.extend(band)
        band.clear()

    for block in sorted(blocks, key=lambda block: block.top):
        if block.left < gutter < block.right or block in wide_table:
            close_band(goes_on=True)
            spanning.append(block)
        else:
            band.append(block)
    close_band(goes_on=False)
    return runs + ([rows_of(spanning)] if spanning else [])


def _gutter(blocks: Sequence[Block]) -> float | None:
    """The line down the page that has the most prose on its poorer side."""
    prose = [block for block in blocks if block.is_prose]

    def support(x: float) -> int:
        left = sum(len(block.text) for block in prose if block.right <= x)
        return min(left, sum(len(block.text) for block in prose if block.left >= x))

    candidates = sorted({round(block.left) - 2.0 for block in prose})
    best = max(candidates, key=support, default=None)
    return best if best is not None and support(best) else None


def _wide_table(blocks: Sequence[Block], gutter: float) -> set[Block]:
    """Rows whose labels are left of the gutter, and whose figures are right of it.

    The row of column heads right above them belongs to them.
    """
    found = set()
    rows = rows_of([block for block in blocks if not block.is_prose])
    table_top = math.inf
    for row in reversed(rows):
        figures = [block.is_amount for block in row if block.left >= gutter]
        if figures and row[0].right <= gutter:
            if all(figures):
                found.update(row)
                table_top = row[0].top
            elif table_top - row[0].bottom < row[0].size:
                found.update(row)
    return found


def _side_by_side(left: Sequence[Block], right: Sequence[Block]) -> bool:
    return any(block.is_prose for block in left) and any(block.is_prose for block in right)


def rows_of(blocks: Sequence[Block]) -> list[Row]:
    """Blocks that share their height on the page, each row from left to right."""
    rows: list[Row] = []
    floor = 0.0
    for block in sorted(blocks, key=lambda block: block.top):
        line_height = block.height / max(block.lines, 1)
        if not rows or block.top + 0.45 * line_height > floor or _under(block, rows[-1]):
            rows.append([])
        rows[-1].append(block)
        floor = max(floor, block.bottom)
    return [sorted(row, key=lambda block: (block.left, block.top)) for row in rows]


def _under(block: Block, row: Row) -> bool:
    """Whether it merely follows the row's only block closely."""
    return len(row) == 1 and block.left < row[0].right and row[0].left < block.right
