"""Precision, recall and F1 as functions of counts, for one system or many resamples at once.

The last axis holds (correct, predicted, gold), and for titles also the number of blocks.
`empty` is the score where there is nothing to find and nothing is predicted.
"""

import dataclasses
from collections.abc import Callable

import numpy as np

Measure = Callable[[np.ndarray], np.ndarray]


def precision(counts: np.ndarray, empty: float = 1.0) -> np.ndarray:
    return _share(counts, counts[..., 1], empty)


def recall(counts: np.ndarray, empty: float = 1.0) -> np.ndarray:
    return _share(counts, counts[..., 2], empty)


def f1(counts: np.ndarray, empty: float = 1.0) -> np.ndarray:
    return _share(counts, (counts[..., 1] + counts[..., 2]) / 2, empty)


def weighted_f1(counts: np.ndarray) -> np.ndarray:
    """The F1 of titles and of other blocks, weighted by how many of each there are."""
    correct, predicted, gold, blocks = np.moveaxis(counts, -1, 0)
    others = np.stack([blocks - predicted - gold + correct, blocks - predicted, blocks - gold], -1)
    return (gold * f1(counts) + (blocks - gold) * f1(others)) / blocks


def _share(counts: np.ndarray, whole: np.ndarray, empty: float) -> np.ndarray:
    otherwise = np.where(counts[..., 1] + counts[..., 2] == 0, empty, 0.0)
    return np.divide(counts[..., 0], whole, out=otherwise, where=whole > 0)


@dataclasses.dataclass(frozen=True)
class Counts:
    """Counts add up over pages and labels."""

    correct: int = 0
    predicted: int = 0
    gold: int = 0

    @classmethod
    def of(cls, gold: set, predicted: set) -> "Counts":
        return cls(len(gold & predicted), len(predicted), len(gold))

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.correct + other.correct, self.predicted + other.predicted, self.gold + other.gold
        )

    def ratios(self) -> dict[str, float]:
        """As seqeval and scikit-learn report them: 0 where there is nothing to count."""
        row = np.array([self.correct, self.predicted, self.gold])
        scores = {each.__name__: float(each(row, 0.0)) for each in (precision, recall, f1)}
        return scores | {"support": self.gold}
