"""Scores as functions of counts, for many resamples at once.

The last axis holds (correct, predicted, gold), and for titles also the number of blocks.
Where there is nothing to find and nothing is predicted, the answer is right and scores 1.
"""

from collections.abc import Callable

import numpy as np

Measure = Callable[[np.ndarray], np.ndarray]


def precision(counts: np.ndarray) -> np.ndarray:
    return _share(counts, counts[..., 1])


def recall(counts: np.ndarray) -> np.ndarray:
    return _share(counts, counts[..., 2])


def f1(counts: np.ndarray) -> np.ndarray:
    return _share(counts, (counts[..., 1] + counts[..., 2]) / 2)


def weighted_f1(counts: np.ndarray) -> np.ndarray:
    """The F1 of titles and of other blocks, weighted by how many of each there are."""
    correct, predicted, gold, blocks = np.moveaxis(counts, -1, 0)
    others = np.stack([blocks - predicted - gold + correct, blocks - predicted, blocks - gold], -1)
    return (gold * f1(counts) + (blocks - gold) * f1(others)) / blocks


def _share(counts: np.ndarray, whole: np.ndarray) -> np.ndarray:
    nothing = np.asarray(counts[..., 1] + counts[..., 2] == 0, dtype=float)
    return np.divide(counts[..., 0], whole, out=nothing, where=whole > 0)
