"""An order that reads the lines of a block, such as a caption of two lines, one after another."""

import numpy as np
from jaxtyping import Int

from layoutlm_jax.document import Page, merged_boxes

# In line heights: the widest gap within a line, and between two lines of a block.
_WORD_GAP, _LINE_GAP = 1.6, 0.3
# How far apart the left edges, or the middles, of two lines of a block may be.
_ALIGNMENT = 1.0
# A line is looked for among so many that follow the one above it, which keeps the time linear.
_REACH = 64


def block_order(page: Page) -> list[int]:
    """The indices of the words of a level page that is in reading order."""
    if not page.words:
        return []
    boxes = page.boxes * np.tile([page.width / page.height, 1], 2)
    starts = _line_starts(boxes)
    lines, ends = merged_boxes(boxes, starts), [*starts[1:], len(boxes)]
    blocks: list[list[int]] = []
    continued: dict[int, list[int]] = {}
    for line, (start, end) in enumerate(zip(starts, ends, strict=True)):
        if line not in continued:
            blocks.append([])
        block = continued.pop(line, blocks[-1])
        block += range(start, end)
        for below in np.flatnonzero(_lies_under(lines[line], lines[line + 1 : line + _REACH]))[:1]:
            continued.setdefault(line + 1 + int(below), block)
    return [word for block in blocks for word in block]


def _line_starts(boxes: np.ndarray) -> Int[np.ndarray, " lines"]:
    left, top, right, bottom = boxes.T
    height = np.maximum((bottom - top)[1:], (bottom - top)[:-1])
    level = (top[1:] < bottom[:-1]) & (top[:-1] < bottom[1:])
    close = (left[1:] >= left[:-1]) & (left[1:] - right[:-1] <= _WORD_GAP * height)
    return np.flatnonzero(np.append(True, ~(level & close)))


def _lies_under(line: np.ndarray, others: np.ndarray) -> np.ndarray:
    (left, top, right, bottom), (lefts, tops, rights, bottoms) = line, others.T
    height = np.minimum(bottom - top, bottoms - tops)
    offset = np.minimum(np.abs(lefts - left), np.abs(lefts + rights - left - right) / 2)
    is_next = (tops > top + height / 2) & (tops - bottom <= _LINE_GAP * height)
    return is_next & (offset <= _ALIGNMENT * height)
