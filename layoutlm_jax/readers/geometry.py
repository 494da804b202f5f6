"""Boxes of left, top, right and bottom: turned, tilted, and tested against each other."""

import math
from typing import TypeVar

import numpy as np

from layoutlm_jax.errors import LayoutLMError

MAX_PAIRS = 20_000_000
Angles = TypeVar("Angles", float, np.ndarray)


def turned(boxes: np.ndarray, quarters: int, width: float, height: float) -> np.ndarray:
    """Where boxes lie once their page is turned clockwise by so many quarter turns."""
    x0, y0, x1, y1 = boxes.T
    for _ in range(quarters % 4):
        x0, y0, x1, y1, width, height = height - y0, x0, height - y1, x1, height, width
    # Each edge is contiguous, which makes arithmetic on many boxes several times as quick.
    return np.array(
        [np.minimum(x0, x1), np.minimum(y0, y1), np.maximum(x0, x1), np.maximum(y0, y1)]
    ).T


def middles(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def tilted(boxes: np.ndarray, degrees: float) -> np.ndarray:
    """The box around each box, once it is turned clockwise about the origin."""
    rotation = _rotation(degrees)
    centres, sizes = middles(boxes) @ rotation, (boxes[:, 2:] - boxes[:, :2]) @ np.abs(rotation)
    return np.hstack([centres - sizes / 2, centres + sizes / 2])


def levelled(boxes: np.ndarray, degrees: float) -> np.ndarray:
    """Undoes `tilted`. Near 45 degrees a box says nothing of its word's shape, so that is rough."""
    spread = np.abs(_rotation(min(abs(degrees), 40)))
    given = boxes[:, 2:] - boxes[:, :2]
    sizes = np.maximum(given @ np.linalg.inv(spread), given.min(axis=1, keepdims=True) / 5)
    centres = middles(boxes) @ _rotation(-degrees)
    return np.hstack([centres - sizes / 2, centres + sizes / 2])


def off_square(degrees: Angles) -> Angles:
    """How far each angle is from the nearest quarter turn, from -45 to 45."""
    return degrees - 90 * np.floor(degrees / 90 + 0.5)


def inside(points: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Whether each point lies in its box. The two broadcast."""
    x, y = points[..., 0], points[..., 1]
    return (boxes[..., 0] <= x) & (x <= boxes[..., 2]) & (boxes[..., 1] <= y) & (y <= boxes[..., 3])


def overlapping(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of boxes that overlap, each in both orders. Sweeps along bands of the page."""
    if not len(boxes):
        return np.zeros(0, int), np.zeros(0, int)
    left, top, right, bottom = np.ascontiguousarray(boxes.T)
    height = 3 * (bottom - top).mean() + 1e-6
    first_band = (top // height).astype(int)
    box, band = ranges(first_band, (bottom // height).astype(int) + 1)
    offsets = band * (right.max() - left.min() + 1)
    order = np.argsort(offsets + left[box])
    box, band, offsets = box[order], band[order], offsets[order]
    after = np.arange(1, len(box) + 1)
    ends = np.searchsorted(offsets + left[box], offsets + right[box])
    one, other = ranges(after, np.maximum(ends, after))
    first, second = box[one], box[other]
    meet = (top[first] < bottom[second]) & (top[second] < bottom[first])
    meet &= band[one] == np.maximum(first_band[first], first_band[second])
    first, second = first[meet], second[meet]
    return np.concatenate([first, second]), np.concatenate([second, first])


def ranges(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every number from each start up to its end: which range it is in, and the number."""
    counts = ends - starts
    if counts.sum() > MAX_PAIRS:
        raise LayoutLMError("thousands of words lie on top of each other. Save it as a picture.")
    which = np.repeat(np.arange(len(counts)), counts)
    return which, np.arange(len(which)) + (starts - counts.cumsum() + counts)[which]


def window(pixels: np.ndarray, box: np.ndarray | list[float]) -> np.ndarray:
    """The pixels that a box touches."""
    left, top, right, bottom = (max(edge, 0) for edge in box)
    return pixels[int(top) : math.ceil(bottom), int(left) : math.ceil(right)]


def _rotation(degrees: float) -> np.ndarray:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.array([[cos, sin], [-sin, cos]])
