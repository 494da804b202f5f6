"""Moves a field's weights from those that need no training towards what the examples show."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

# How far a weight is expected to move. Those of traits bear on every document, so they are held
# tighter in a field that mostly comes out right already.
_PARTICULAR_SPREAD, _TRAIT_SPREAD, _TIGHT_SPREAD = 1.3, 1.5, 0.6
_MOSTLY = 0.6
_RIVALS, _ROUNDS = 40, 3


class Problem(NamedTuple):
    """One field in one document: a row a candidate, and the rows that are right, if any are."""

    features: sparse.csr_array
    right: Sequence[int]


def spreads(
    problems: Sequence[Problem], prior: np.ndarray, is_particular: np.ndarray
) -> np.ndarray:
    def is_solved(problem: Problem) -> bool:
        scores = np.append(problem.features @ prior, 0)
        return scores.argmax() in (problem.right or [len(scores) - 1])

    is_good = sum(map(is_solved, problems)) >= _MOSTLY * len(problems)
    return np.where(is_particular, _PARTICULAR_SPREAD, _TIGHT_SPREAD if is_good else _TRAIT_SPREAD)


def rivals(problems: Sequence[Problem], prior: np.ndarray, spread: np.ndarray) -> list[Problem]:
    """Each problem cut down to its right rows and those that come near to being chosen."""
    kept = [np.array(problem.right, int) for problem in problems]
    weights = prior
    for round_ in range(_ROUNDS):
        kept = [
            np.union1d(rows, np.argsort(-(problem.features @ weights), kind="stable")[:_RIVALS])
            for rows, problem in zip(kept, problems, strict=True)
        ]
        small = [
            Problem(problem.features[rows], np.searchsorted(rows, problem.right).tolist())
            for rows, problem in zip(kept, problems, strict=True)
        ]
        if round_ < _ROUNDS - 1:
            weights = fit(small, prior, spread)
    return small


def fit(problems: Sequence[Problem], prior: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """The likeliest weights, if each is normal around `prior` and a softmax makes the choice.

    A value may be chosen at any of its places. "Not on the page" is a row with no features.
    """
    if not problems:
        return prior
    none = sparse.csr_array((1, len(prior)), dtype=np.float32)
    features = sparse.vstack([x for each in problems for x in (each.features, none)], format="csr")
    sizes = np.array([each.features.shape[0] + 1 for each in problems])
    starts = np.cumsum(sizes) - sizes
    mask = np.full(features.shape[0], -np.inf)
    for start, size, problem in zip(starts, sizes, problems, strict=True):
        mask[start + np.array(problem.right or [size - 1])] = 0
    base, used = features @ prior, np.unique(features.indices)
    scaled = (features[:, used] * spread[used]).tocsr().astype(np.float64)

    def softmax(scores: np.ndarray) -> tuple[float, np.ndarray]:
        top = np.maximum.reduceat(scores, starts)
        shares = np.exp(scores - np.repeat(top, sizes))
        sums = np.add.reduceat(shares, starts)
        return np.sum(top + np.log(sums)), shares / np.repeat(sums, sizes)

    def loss(step: np.ndarray) -> tuple[float, np.ndarray]:
        scores = base + scaled @ step
        (whole, chosen), (right, wanted) = softmax(scores), softmax(scores + mask)
        return whole - right + step @ step / 2, (chosen - wanted) @ scaled + step

    weights = prior.copy()
    if len(used):
        options = {"maxiter": 80, "ftol": 1e-5}
        found = optimize.minimize(
            loss, np.zeros(len(used)), jac=True, method="L-BFGS-B", options=options
        )
        weights[used] += found.x * spread[used]
    return weights
