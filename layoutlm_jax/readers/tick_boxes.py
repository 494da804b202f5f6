"""Small squares in a page's picture, and whether each has a mark in it."""

import numpy as np
from PIL import Image
from scipy import ndimage

from layoutlm_jax.document import GRID
from layoutlm_jax.readers.widgets import Widget

WIDTH = 1300  # Pixels across the page, at which a box of 6 points is 13.
_SIDES = 12, 44
_INK = 200
_EMPTY, _MARKED = 0.02, 0.08  # Shares of the inside that have ink.


def find(picture: Image.Image) -> list[Widget]:
    """Round buttons, and boxes that touch a rule or each other, are not found."""
    ink = np.asarray(picture.convert("L")) < _INK
    least = _SIDES[0] - 3
    # Only straight strokes are kept, since a tick may leave its box.
    strokes = _runs(ink, least, 0) | _runs(ink, least, 1)
    found = []
    for around in ndimage.find_objects(ndimage.label(strokes)[0]):
        if not all(_SIDES[0] <= side <= 2 * _SIDES[1] for side in strokes[around].shape):
            continue
        rows, columns = (_between_sides(strokes[around], 1 - i, around[i].start) for i in (0, 1))
        height, width = rows.stop - rows.start, columns.stop - columns.start
        fits = _SIDES[0] <= min(height, width) and max(height, width) <= _SIDES[1]
        if not (fits and 0.8 <= width / height <= 1.25 and _is_outline(ink[rows, columns])):
            continue
        margin = max(round(min(height, width) * 0.22), 3)
        share = ink[rows, columns][margin:-margin, margin:-margin].mean()
        box = np.array([columns.start, rows.start, columns.stop, rows.stop]) / (picture.size * 2)
        sure = 0.9 if share < _EMPTY or share > _MARKED * 2 else 0.6
        ticked = bool(share > _MARKED)
        if share < 0.97:  # A solid square is a bullet.
            found.append(Widget([round(x * GRID) for x in box], ticked=ticked, confidence=sure))
    return found


def _between_sides(strokes: np.ndarray, axis: int, start: int) -> slice:
    """From the first of the longest strokes to the last."""
    lengths = strokes.sum(axis)
    long = np.flatnonzero(lengths >= 0.75 * lengths.max())
    return slice(start + long[0], start + long[-1] + 1)


def _runs(ink: np.ndarray, length: int, axis: int) -> np.ndarray:
    kept = ndimage.minimum_filter1d(ink.view(np.uint8), length, axis)
    return ndimage.maximum_filter1d(kept, length, axis).view(bool)


def _is_outline(ink: np.ndarray) -> bool:
    """Four whole sides that meet in corners, which the letters O and D lack."""
    sides = (ink[:2].any(0), ink[-2:].any(0), ink[:, :2].any(1), ink[:, -2:].any(1))
    return all(side.mean() > 0.9 for side in sides)
