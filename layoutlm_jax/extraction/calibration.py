"""Platt scaling: from the model's probability to the share of such fields that are right."""

import math
from collections.abc import Sequence

import numpy as np

MIN_FIELDS = 20
_MARGIN = 1e-6
_SPREADS = (0.3, 0.4)  # Of the slope's logarithm and of the offset, around the usual ones.


def calibrated(probability: float, curve: Sequence[float]) -> float:
    """`curve` is a slope and an offset in log-odds, or empty to leave the probability as it is."""
    if not curve:
        return probability
    return 0.5 + 0.5 * math.tanh((curve[0] * _log_odds(probability) + curve[1]) / 2)


def fit(probabilities: Sequence[float], right: Sequence[bool]) -> tuple[float, ...]:
    """The curve that best explains which fields were right; none from too few fields."""
    if len(right) < MIN_FIELDS:
        return ()
    from scipy.optimize import minimize  # Slow to import, and only training needs it.

    odds = np.array([_log_odds(probability) for probability in probabilities])
    hits = sum(right)
    # Platt's soft targets: a small sample without a miss does not prove certainty.
    targets = np.where(right, (hits + 1) / (hits + 2), 1 / (len(right) - hits + 2))

    def loss(curve: np.ndarray) -> float:
        logits = curve[0] * odds + curve[1]
        # The prior on the slope keeps the model's ranking where the sample says nothing about it.
        return np.sum(np.logaddexp(0, logits) - targets * logits) + np.log(curve[0]) ** 2 / 2

    return tuple(minimize(loss, [1.0, 0.0], bounds=[(0.01, 100), (None, None)]).x.tolist())


def fit_near(usual: Sequence[float], outcomes: Sequence[tuple[float, bool]]) -> tuple[float, ...]:
    """The `usual` curve, moved as far as these probabilities and their outcomes bear out."""
    from scipy.optimize import minimize

    odds = np.array([_log_odds(probability) for probability, _ in outcomes])
    right = np.array([is_right for _, is_right in outcomes], float)

    def loss(curve: np.ndarray) -> float:
        logits = curve[0] * odds + curve[1]
        steps = np.array([np.log(curve[0] / usual[0]), curve[1] - usual[1]]) / _SPREADS
        return np.sum(np.logaddexp(0, logits) - right * logits) + steps @ steps / 2

    return tuple(minimize(loss, usual, bounds=[(0.01, 100), (None, None)]).x.tolist())


def _log_odds(probability: float) -> float:
    probability = min(max(probability, _MARGIN), 1 - _MARGIN)
    return math.log(probability / (1 - probability))
