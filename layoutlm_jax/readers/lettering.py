"""Which pictures on a page hold text. OCR takes a hundred times as long as a text layer does."""

import numpy as np
from scipy import ndimage

from layoutlm_jax.readers import geometry, scan_cleaning
from layoutlm_jax.readers.canvas import Canvas
from layoutlm_jax.readers.visibility import letter_marks

# In points: how high a letter of running text is.
LETTER_HEIGHT = 3, 20
# A few letters that are higher than this are a logo, unless the picture is shaped like a line.
DISPLAY_HEIGHT = 9
# A picture with this many letters is read. With fewer it is a logo, unless they are of one size
# and nearly all that it holds, or it is wider than logos are (in points).
MANY_LETTERS, SOME_LETTERS, FEW_LETTERS = 40, 12, 3
NEARLY_ALL = 0.9
LOGO_WIDTH = 280
_ZOOM = 2
_PAPER = 1200  # The long side of A3.


def picture_areas(canvas: Canvas) -> list[np.ndarray]:
    """The box around each group of touching pictures, as scans are often stored in strips."""
    boxes = canvas.pictures
    if len(boxes) > 1:
        covered = np.zeros(canvas.background.shape, bool)
        for box in (boxes + np.array([-1, -1, 1, 1])) * canvas.scale:
            geometry.window(covered, box)[:] = True
        boxes = scan_cleaning.mark_boxes(ndimage.label(covered)[0]) / canvas.scale
    return [box for box in boxes if (box[2:] - box[:2] > 2 * LETTER_HEIGHT[0]).all()]


def holds_text(canvas: Canvas, area: np.ndarray) -> bool:
    """Whether the area, without its typed text, has rows of marks that are sized like letters."""
    # Some scanners take a pixel for a point, which makes the page and its letters huge.
    point = max(1, canvas.width / _PAPER, canvas.height / _PAPER)
    wide = (area[2:] - area[:2]).max() > LOGO_WIDTH * point
    if not wide and _is_emblem(
        geometry.window(canvas.background, area * canvas.scale), canvas.scale * point
    ):
        return False
    zoom = _ZOOM / point
    pixels = canvas.render((), area, zoom)
    ink = scan_cleaning.on_white(pixels, stroke=13) < 170
    low, high = np.multiply(LETTER_HEIGHT, _ZOOM)
    labels, boxes, letters = scan_cleaning.letters(ink, low, high)
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    count = np.maximum(widths[letters] // heights[letters], 1).sum()
    if count >= (SOME_LETTERS if wide else MANY_LETTERS):
        return True
    if count < FEW_LETTERS:
        return False
    usual = np.median(heights[letters])
    long_side, short_side = sorted(pixels.shape, reverse=True)
    if not wide and usual > DISPLAY_HEIGHT * _ZOOM and long_side < 3 * short_side:
        return False
    # Points, commas and rules say nothing either way.
    plain = (heights < 1.7 * usual) & (heights <= high)
    tone = np.abs(pixels - np.median(pixels)) > 50
    near_plain = ndimage.binary_dilation(np.append(False, plain)[labels])
    return bool(near_plain[tone].sum() > NEARLY_ALL * tone.sum())


def shapes_hold_text(canvas: Canvas) -> bool:
    """Whether the page has letters that are drawn as shapes, outside its pictures."""
    marks = letter_marks(canvas.background)
    for box in canvas.pictures * canvas.scale:
        geometry.window(marks, box)[:] = False
    return int(marks.sum()) > 8 * MANY_LETTERS and holds_text(canvas, canvas.box)


def _is_emblem(pixels: np.ndarray, scale: float) -> bool:
    """A quick look: whether most of the ink is in solid shapes that are taller than letters."""
    labels, _ = ndimage.label(
        np.abs(pixels.astype(np.int16) - np.bincount(pixels.ravel()).argmax()) > 60
    )
    boxes, areas = scan_cleaning.mark_boxes(labels), np.bincount(labels.ravel())[1:]
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    # A frame is not solid, and a band with text on it is wide.
    solid = (
        (heights > LETTER_HEIGHT[1] * scale)
        & (areas > 0.25 * widths * heights)
        & (widths < 3 * heights)
    )
    return bool(areas[solid].sum() >= 0.7 * areas.sum())
