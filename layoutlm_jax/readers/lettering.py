"""Which pictures on a page hold text. OCR takes a hundred times as long as a text layer does."""

import numpy as np
from scipy import ndimage

from layoutlm_jax.readers import geometry, scan_cleaning
from layoutlm_jax.readers.canvas import Canvas
from layoutlm_jax.readers.visibility import letter_marks

# In points: how high a letter of running text is.
LETTER_HEIGHT = 3, 20
# A picture with this many letters is read. With fewer it is a logo, unless they are of one size
# and nearly all that it holds, or it is wider than logos are (in points).
MANY_LETTERS, SOME_LETTERS, FEW_LETTERS = 40, 12, 3
NEARLY_ALL = 0.9
LOGO_WIDTH = 280
_ZOOM = 2


def picture_areas(canvas: Canvas) -> list[np.ndarray]:
    """The box around each group of touching pictures, as scans are often stored in strips."""
    boxes = canvas.pictures
    if len(boxes) > 1:
        covered = np.zeros(canvas.background.shape, bool)
        for box in (boxes + np.array([-1, -1, 1, 1])) * canvas.scale:
            geometry.window(covered, box)[:] = True
        boxes = _boxes(ndimage.label(covered)[0]) / canvas.scale
    return [box for box in boxes if (box[2:] - box[:2] > 2 * LETTER_HEIGHT[0]).all()]


def holds_text(canvas: Canvas, area: np.ndarray) -> bool:
    """Whether the area, without its typed text, has rows of marks that are sized like letters."""
    wide = (area[2:] - area[:2]).max() > LOGO_WIDTH
    if not wide and _is_emblem(geometry.window(canvas.background, area * canvas.scale)):
        return False
    zoom = _ZOOM * canvas.scale
    pixels = canvas.render((), area, zoom)
    ink = scan_cleaning.on_white(pixels, stroke=13) < 170
    labels, _ = ndimage.label(ink, np.ones((3, 3)))
    boxes = _boxes(labels)
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    low, high = np.multiply(LETTER_HEIGHT, _ZOOM)
    # Letters may touch, so a mark can be a whole word.
    sized = np.flatnonzero((low <= heights) & (heights <= high) & (widths < 10 * heights))
    first, second = (
        sized[side]
        for side in geometry.overlapping(boxes[sized] + heights[sized, None] * [-0.3, 0, 0.3, 0])
    )
    aligned = np.abs(boxes[first, 3] - boxes[second, 3]) < 0.25 * heights[first]
    letters = np.unique(first[aligned & (heights[first] < 2 * heights[second])])
    count = np.maximum(widths[letters] // heights[letters], 1).sum()
    if count >= (SOME_LETTERS if wide else MANY_LETTERS):
        return True
    if count < FEW_LETTERS:
        return False
    usual = np.median(heights[letters])
    # Points, commas and rules say nothing either way.
    plain = (heights < 1.7 * usual) & (heights <= high)
    tone = np.abs(pixels - np.median(pixels)) > 100
    return bool(np.append(False, plain)[labels[tone]].sum() > NEARLY_ALL * tone.sum())


def shapes_hold_text(canvas: Canvas) -> bool:
    """Whether the page has letters that are drawn as shapes, outside its pictures."""
    marks = letter_marks(canvas.background)
    for box in canvas.pictures * canvas.scale:
        geometry.window(marks, box)[:] = False
    return np.count_nonzero(marks) > 8 * MANY_LETTERS and holds_text(canvas, canvas.box)


def _is_emblem(pixels: np.ndarray) -> bool:
    """A quick look: whether most of the ink is in solid shapes that are taller than letters."""
    labels, _ = ndimage.label(
        np.abs(pixels.astype(np.int16) - np.bincount(pixels.ravel()).argmax()) > 60
    )
    boxes, areas = _boxes(labels), np.bincount(labels.ravel())[1:]
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    # A frame is not solid, and a band with text on it is wide.
    solid = (
        (heights > LETTER_HEIGHT[1]) & (areas > 0.25 * widths * heights) & (widths < 3 * heights)
    )
    return bool(areas[solid].sum() >= 0.7 * areas.sum())


def _boxes(labels: np.ndarray) -> np.ndarray:
    places = ndimage.find_objects(labels)
    return np.reshape([(x.start, y.start, x.stop, y.stop) for y, x in places], (-1, 4))
