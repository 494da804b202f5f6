"""What is drawn around a page's words: underlines, rules and shading.

They are read from a picture of the page, so it makes no difference whether the file draws a line
as a stroke, a thin box or an image.
"""

import numpy as np
from jaxtyping import Bool, Float, Int, UInt8

Boxes = Float[np.ndarray, "words 4"]
Pixels = UInt8[np.ndarray, "rows columns"]

# In pixels, of about a point each: the thickest and the shortest rule.
THICKEST, SHORTEST = 3, 10
CONTRAST = 24  # Of 255.
# A page with more rules is a photo or a fine grid, where they say nothing. The longest are kept.
MAX_RULES = 600
# A rule is an underline if words take this share of its length.
COVERED = 0.75


def shades(pixels: Pixels, boxes: Boxes) -> Int[np.ndarray, " words"]:
    """The grey behind each word, from 0 for black to 255. Boxes are in pixels."""
    height, width = pixels.shape
    across = (boxes[:, :1] + (boxes[:, 2:3] - boxes[:, :1]) * [0.2, 0.5, 0.8]).clip(0, width - 1)
    down = (boxes[:, 1:2] + (boxes[:, 3:] - boxes[:, 1:2]) * [0.3, 0.45, 0.6]).clip(0, height - 1)
    return np.sort(pixels[down.astype(int), across.astype(int)])[:, 1]


def lines_below(
    pixels: Pixels, boxes: Boxes
) -> tuple[Bool[np.ndarray, " words"], Bool[np.ndarray, " words"]]:
    """Whether each word is underlined, and whether a rule that is longer than its text follows."""
    row, start, end = _rules(pixels)
    left, top, right, bottom = (edge[:, None] for edge in boxes.T.astype(np.float32))
    depth = (row - bottom) / np.maximum(bottom - top, 1)
    word, rule = np.nonzero((depth > -0.4) & (depth < 0.8))
    shared = np.minimum(right[word, 0], end[rule]) - np.maximum(left[word, 0], start[rule])
    beneath = shared > 0.6 * (right - left)[word, 0]
    word, rule, shared = word[beneath], rule[beneath], shared[beneath]
    close = depth[word, rule] < 0.2
    spaces = 0.3 * (bottom - top)[word, 0]
    taken = np.bincount(rule, (shared + spaces) * close, len(row))
    underline = (taken >= COVERED * (end - start))[rule]
    underlined, ruled = np.zeros((2, len(boxes)), bool)
    underlined[word[underline & close]] = True
    ruled[word[~underline]] = True
    return underlined, ruled


def _rules(pixels: Pixels) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, first column and end of each level line that is darker than both of its sides."""
    sides = np.minimum(pixels[: -2 * THICKEST], pixels[2 * THICKEST :])
    dark = pixels[THICKEST:-THICKEST] < np.maximum(sides, CONTRAST) - CONTRAST
    rows = np.flatnonzero(np.count_nonzero(dark, axis=1) >= SHORTEST)
    row, column = np.nonzero(np.diff(dark[rows], prepend=False, append=False))
    middle, start, end = rows[row[::2]] + THICKEST + 0.5, column[::2], column[1::2]
    longest = np.argsort(start - end, kind="stable")[:MAX_RULES]
    longest = longest[(end - start)[longest] >= SHORTEST]
    return middle[longest].astype(np.float32), start[longest], end[longest]
