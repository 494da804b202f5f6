"""A scan as Tesseract reads best: level, and dark on evenly white paper."""

import math

import numpy as np
from PIL import Image
from scipy import ndimage

from layoutlm_jax.readers import geometry

# Degrees. Turning blurs a little, which a smaller tilt is not worth.
LEAST_TILT = 0.5
# In pixels, at the sizes that OCR works on: wider than a letter's stroke, and lower than its line.
STROKE = 27
_DARK = 110
_TILT_PIXELS, _TILT_POINTS = 1_500_000, 20_000


def prepared(picture: Image.Image) -> tuple[Image.Image, float]:
    """The cleaned picture, turned about its middle, and the degrees clockwise that it sloped by."""
    tilt = _tilt(picture)
    if tilt:
        paper = int(np.median(np.asarray(picture)[::8, ::8]))
        picture = picture.rotate(tilt, Image.Resampling.BICUBIC, expand=True, fillcolor=paper)
    return Image.fromarray(on_white(np.asarray(picture), STROKE)), tilt


def on_white(pixels: np.ndarray, stroke: int) -> np.ndarray:
    """Takes out shadows and fills: each pixel is measured against the paper around it."""
    pixels = _dark_panels_inverted(pixels, stroke)
    paper = ndimage.grey_closing(pixels, size=stroke)
    return (pixels.astype(np.uint16) * 255 // np.maximum(paper, _DARK // 2)).astype(np.uint8)


def mark_boxes(labels: np.ndarray) -> np.ndarray:
    places = ndimage.find_objects(labels)
    return np.array([(x.start, y.start, x.stop, y.stop) for y, x in places], int).reshape(-1, 4)


def letters(ink: np.ndarray, low: float, high: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ink's marks, labelled; their boxes; and those that stand in a row as letters do."""
    labels, _ = ndimage.label(ink, np.ones((3, 3)))
    boxes = mark_boxes(labels)
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    # Letters may touch, so a mark can be a whole word.
    sized = np.flatnonzero((low <= heights) & (heights <= high) & (widths < 10 * heights))
    reach = boxes[sized] + heights[sized, None] * [-0.3, 0, 0.3, 0]
    first, second = (sized[side] for side in geometry.overlapping(reach))
    aligned = np.abs(boxes[first, 3] - boxes[second, 3]) < 0.25 * heights[first]
    return labels, boxes, np.unique(first[aligned & (heights[first] < 2 * heights[second])])


def unread(picture: Image.Image, read: np.ndarray) -> Image.Image | None:
    """The picture with only the rows of letters that are outside these boxes, if it has any."""
    pixels, height = np.array(picture), np.median(read[:, 3] - read[:, 1])
    for box in read + height * np.array([-0.15, -0.15, 0.15, 0.15]):
        geometry.window(pixels, box)[:] = 255
    _, boxes, found = letters(pixels[::2, ::2] < 150, 0.25 * height, height)
    if len(found) < 3:
        return None
    result = np.full_like(pixels, 255)
    for box in 2 * boxes[found] + height * np.array([-1, -0.35, 1, 0.35]):
        geometry.window(result, box)[:] = geometry.window(pixels, box)
    return Image.fromarray(result)


def _dark_panels_inverted(pixels: np.ndarray, stroke: int) -> np.ndarray:
    """A dark box with many small light holes is a band of light text."""
    step = max(stroke // 12, 1)
    labels, _ = ndimage.label(pixels[::step, ::step] < _DARK)
    result = pixels.copy()
    for label, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        height, width = rows.stop - rows.start, columns.stop - columns.start
        if height * step < stroke or width * step < 4 * stroke:
            continue
        panel = labels[rows, columns] == label
        if panel.mean() < 0.6:
            continue
        whole = ndimage.binary_fill_holes(panel)
        holes, count = ndimage.label(whole & ~panel)
        areas = np.bincount(holes.ravel())[1:]
        if count >= 3 and 4 * stroke < areas.max() * step**2 < 0.1 * panel.size * step**2:
            place = tuple(slice(side.start * step, side.stop * step) for side in (rows, columns))
            part = result[place]
            # Its blurred edge goes too, or it would be left as a dark frame.
            core = ndimage.binary_erosion(whole, iterations=2)
            inner, outer = (
                mask.repeat(step, 0).repeat(step, 1)[: len(part), : part.shape[1]]
                for mask in (core, ndimage.binary_dilation(whole))
            )
            fill = 255 - int(np.median(part[inner])) if inner.any() else 255
            part[outer] = np.where(inner, 255 - part, fill)[outer]
    return result


def _tilt(picture: Image.Image) -> float:
    """The angle at which the ink falls into the sharpest lines, across the page or down it."""
    factor = math.ceil(math.sqrt(math.prod(picture.size) / _TILT_PIXELS))
    small = np.asarray(picture.reduce(factor))
    rows, columns = np.nonzero(small < 0.7 * ndimage.grey_closing(small, size=7))
    if len(rows) < 200:
        return 0.0
    random = np.random.default_rng(0)
    chosen = random.permutation(len(rows))[:_TILT_POINTS]
    # Points on the pixel grid would line up at 0 and 45 degrees by themselves.
    x, y = (values[chosen] + random.random(len(chosen)) for values in (columns, rows))

    def sharpness(degrees: float) -> float:
        angle = math.radians(degrees)
        levels = (y * math.cos(angle) - x * math.sin(angle)) / 2
        steps = np.diff(np.bincount((levels - levels.min()).astype(int)), prepend=0, append=0)
        return float(steps @ steps)

    rough = max(np.arange(-45, 135, 0.5), key=sharpness)
    best = max(rough + np.arange(-0.5, 0.5, 0.05), key=sharpness)
    tilt = round(float((best + 45) % 90 - 45), 2)
    clear = sharpness(best) > 1.2 * max(sharpness(0), sharpness(90))
    return tilt if clear and abs(tilt) >= LEAST_TILT else 0.0
