"""Approximate randomization: is a difference larger than chance would make it?"""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float
from numpy.typing import ArrayLike

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation import metrics

TRIALS = 9_999
MAX_TRIALS = 1_000_000
MAX_ITEMS = 5_000_000  # Twice this is still a whole number in single precision.
RESAMPLES = 1_999
_BITS = 32
_UNROLLED = 8
_RESAMPLED_AT_ONCE = 2**20
# Differences this close, relative to the scores, are ties that rounding has split.
_TIE = 1e-12

Rows = Float[np.ndarray, "items counts"]


@dataclasses.dataclass(frozen=True)
class Significance:
    """The outcome of a two-sided test."""

    p_value: float
    difference: float  # The score of a less the score of b.
    trials: int
    exact: bool  # Every arrangement was tried, so `p_value` has no sampling error.
    smallest_p: float  # No scores at all could give less, with this many items and trials.


def approximate_randomization(
    a: ArrayLike, b: ArrayLike, *, paired: bool = False, trials: int = TRIALS, seed: int = 0
) -> Significance:
    """Tests whether two systems' mean scores differ.

    A trial pools the scores and deals them out again; if `paired`, it swaps each item's two
    scores with probability one half. p is (trials at least as extreme + 1) / (trials + 1), or
    the exact share if there are no more arrangements than trials.
    """
    (first, rounding_a), (second, rounding_b) = _checked(a, "a", 1), _checked(b, "b", 1)
    _check_trials(trials)
    tie = max(rounding_a, rounding_b)
    if not paired:
        return _shuffle_test(first, second, tie, trials, seed)
    return _swap_test(
        first[:, None], second[:, None], lambda sums: sums[..., 0] / len(first), tie, trials, seed
    )


def pooled_randomization(
    a: ArrayLike,
    b: ArrayLike,
    *,
    measure: metrics.Measure = metrics.f1,
    trials: int = TRIALS,
    seed: int = 0,
) -> Significance:
    """The MUC form: swaps the systems' counts item by item, and scores their sums again.

    Each system has a row of counts an item: for F1, (correct, predicted, gold).
    """
    _check_trials(trials)
    return _swap_test(_checked(a, "a", 2)[0], _checked(b, "b", 2)[0], measure, _TIE, trials, seed)


def bootstrap_interval(
    a: Rows, b: Rows, measure: metrics.Measure, *, paired: bool, seed: int = 0
) -> tuple[float, float]:
    """The 95% percentile interval of measure(mean row of a) - measure(mean row of b)."""

    def resampled(rows: Rows, stream: int) -> np.ndarray:
        random = np.random.default_rng([seed, stream])
        step = max(1, _RESAMPLED_AT_ONCE // len(rows))
        means = []
        for start in range(0, RESAMPLES, step):
            drawn = random.integers(len(rows), size=(min(step, RESAMPLES - start), len(rows)))
            means.append(np.stack([column[drawn].mean(axis=1) for column in rows.T], axis=1))
        return measure(np.concatenate(means))

    low, high = np.quantile(resampled(a, 0) - resampled(b, 0 if paired else 1), [0.025, 0.975])
    return float(low), float(high)


def holm(p_values: Sequence[float]) -> list[float]:
    """Raises p-values so that a threshold bounds the chance of any false alarm among them."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1).tolist()


def _shuffle_test(a: np.ndarray, b: np.ndarray, tie: float, trials: int, seed: int) -> Significance:
    pool, fewer = np.concatenate([a, b]), min(len(a), len(b))
    pool -= pool.mean()  # Now one side's sum is the other's negative, and rounds least.
    # There are at least 2**fewer arrangements, and counting a huge number of them is slow.
    arrangements = math.comb(len(pool), fewer) if fewer < _BITS else math.inf
    if exact := arrangements <= trials:
        sums = np.fromiter(map(sum, itertools.combinations(pool.tolist(), fewer)), float)
    else:
        with jax.enable_x64(True):
            key = jax.random.key(seed)
            sums = np.asarray(_sums_of_samples(_padded(pool), len(pool), fewer, key, trials))
    differences = sums / fewer - (pool.sum() - sums) / (len(pool) - fewer)
    smallest_p = (2 if len(a) == len(b) else 1) / arrangements
    return _outcome(differences, a.mean() - b.mean(), tie, exact, smallest_p)


def _swap_test(
    a: Rows, b: Rows, measure: Callable, tie: float, trials: int, seed: int
) -> Significance:
    if a.shape != b.shape:
        raise LayoutLMError(
            f"A paired test needs the same items on both sides, not {len(a)} and {len(b)}."
        )
    gaps = (b - a)[(a != b).any(axis=1)]  # Swapping equal rows changes nothing.
    if exact := 2 ** len(gaps) <= trials:
        moved = np.zeros((1, a.shape[1]))
        for gap in gaps:
            moved = np.concatenate([moved, moved + gap])
    else:
        with jax.enable_x64(True):
            key = jax.random.key(seed)
            moved = np.asarray(_sums_of_subsets(_padded(gaps), len(gaps), key, trials))
    total_a, total_b = a.sum(axis=0), b.sum(axis=0)
    differences = measure(total_a + moved) - measure(total_b - moved)
    observed = measure(total_a) - measure(total_b)
    return _outcome(differences, observed, tie, exact, 0.5 ** (len(a) - 1))


def _outcome(
    differences: np.ndarray, observed: float, tie: float, exact: bool, smallest_p: float
) -> Significance:
    trials = len(differences)
    extreme = int(np.count_nonzero(np.abs(differences) >= abs(observed) - tie))
    if exact:
        return Significance(extreme / trials, float(observed), trials, True, smallest_p)
    p_value = (extreme + 1) / (trials + 1)
    return Significance(p_value, float(observed), trials, False, 1 / (trials + 1))


@functools.partial(jax.jit, static_argnames="trials")
def _sums_of_samples(
    pool: Float[Array, " padded"], size: int, sample: int, key: Array, trials: int
) -> Float[Array, " trials"]:
    """For each trial, the sum of `sample` of the pool's first `size` scores, drawn at random.

    Selection sampling takes each score with probability still needed / still left. Unlike a
    shuffle it needs no sort, and it keeps two numbers a trial.
    """
    lanes = _lanes(trials)
    salts, trial_salts = jnp.split(
        jax.random.bits(key, (len(pool) + lanes,), "uint32"), [len(pool)]
    )
    left = (size - jnp.arange(len(pool))).clip(0).astype(jnp.float32)
    blocks = [array.reshape(-1, _UNROLLED) for array in (pool, salts, left)]

    def offer(index: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        needed, sums = state
        for score, salt, still_left in zip(*(array[index] for array in blocks), strict=True):
            taken = (_uniform(trial_salts ^ salt) * still_left < needed).astype(jnp.float32)
            needed, sums = needed - taken, sums + taken * score
        return needed, sums

    start = jnp.full(lanes, sample, jnp.float32), jnp.zeros(lanes)
    return jax.lax.fori_loop(0, -(-size // _UNROLLED), offer, start)[1][:trials]


@functools.partial(jax.jit, static_argnames="trials")
def _sums_of_subsets(
    rows: Float[Array, "padded counts"], size: int, key: Array, trials: int
) -> Float[Array, "trials counts"]:
    """For each trial, the sum of the rows that a fair coin picks. A random word tosses 32."""
    lanes, blocks = _lanes(trials), rows.reshape(-1, _BITS, rows.shape[1])

    def toss(index: Array, sums: Array) -> Array:
        words = jax.random.bits(jax.random.fold_in(key, index), (lanes,), "uint32")
        coins = (words >> jnp.arange(_BITS, dtype=jnp.uint32)[:, None]) & 1
        return sums + blocks[index].T @ coins.astype(rows.dtype)

    start = jnp.zeros((rows.shape[1], lanes))
    return jax.lax.fori_loop(0, -(-size // _BITS), toss, start).T[:trials]


def _uniform(bits: Array) -> Array:
    """From 0 to below 1, by MurmurHash3's finalizer. Threefry would take most of the time."""
    bits = (bits ^ (bits >> 16)) * jnp.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> 13)) * jnp.uint32(0xC2B2AE35)
    # With 23 bits, no product with a count rounds up to that count.
    return (bits >> 9).astype(jnp.int32).astype(jnp.float32) * 2.0**-23


def _lanes(trials: int) -> int:
    """XLA's CPU loops are vectorized only if they split evenly among threads."""
    return -(-trials // 1024) * 1024


def _padded(rows: np.ndarray) -> np.ndarray:
    """With zeros up to a power of two, so that few sizes are compiled."""
    padded = np.zeros((max(4096, 1 << (len(rows) - 1).bit_length()), *rows.shape[1:]))
    padded[: len(rows)] = rows
    return padded


def _checked(scores: ArrayLike, name: str, dimensions: int) -> tuple[np.ndarray, float]:
    """The scores in double precision, and how far rounding may have moved a mean of them."""
    shape = "a list of numbers" if dimensions == 1 else "a list of rows of counts"
    try:
        given = np.asarray(scores)
        array = given.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise LayoutLMError(f"{name} must be {shape}: {error}.") from error
    if array.ndim != dimensions or not array.size:
        raise LayoutLMError(f"{name} must be {shape}, not empty, but has the shape {array.shape}.")
    if len(array) > MAX_ITEMS:
        raise LayoutLMError(f"{name} has {len(array):,} items; the limit is {MAX_ITEMS:,}.")
    if not np.isfinite(array).all():
        index = np.argwhere(~np.isfinite(array))[0, 0]
        raise LayoutLMError(f"{name}[{index}] is {array[index]}. Remove it or give it a score.")
    precision = float(np.finfo(np.float32).eps) if given.dtype == np.float32 else _TIE
    return array, precision * float(np.abs(array).max())


def _check_trials(trials: int) -> None:
    if not 1 <= trials <= MAX_TRIALS:
        raise LayoutLMError(f"trials must be from 1 to {MAX_TRIALS:,}, not {trials}.")
