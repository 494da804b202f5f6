"""Which pictures on a page hold text. OCR takes a hundred times as long as a text layer does."""

import numpy as np
from scipy import ndimage

from layoutlm_jax.readers import geometry, scan_cleaning
from layoutlm_jax.readers.canvas import Canvas

# In points: how high a letter of running text is.
LETTER_HEIGHT = 3, 20
# A picture with this many letters is read. With fewer, they must be nearly all that it holds.
MANY_LETTERS, FEW_LETTERS = 30, 3
NEARLY_ALL = 0.85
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
    zoom = _ZOOM * canvas.scale
    ink = scan_cleaning.on_white(canvas.render((), area, zoom), stroke=13) < 170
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
    areas = np.bincount(labels.ravel())[1:]
    # Points, commas and rules say nothing either way.
    mostly = areas[letters].sum() >= NEARLY_ALL * areas[heights >= low].sum()
    return bool(count >= MANY_LETTERS or (count >= FEW_LETTERS and mostly))


def _boxes(labels: np.ndarray) -> np.ndarray:
    places = ndimage.find_objects(labels)
    return np.reshape([(x.start, y.start, x.stop, y.stop) for y, x in places], (-1, 4))
