"""Approximate randomization against SciPy's vectorized permutation test: speed, memory, level.

Example: python -m benchmarks.significance
"""

import argparse
import functools
import resource
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.stats

from layoutlm_jax.analysis.significance import TRIALS, approximate_randomization

FORMS = {"unpaired": False, "paired": True}


def scores(items: int, seed: int = 0) -> np.ndarray:
    """Two systems that do not differ."""
    return np.random.default_rng(seed).beta(4, 2, size=(2, items))


def with_scipy(a: np.ndarray, b: np.ndarray, paired: bool, batch: int | None) -> float:
    def gap(a: np.ndarray, b: np.ndarray, axis: int) -> np.ndarray:
        return np.abs(a.mean(axis) - b.mean(axis))

    def size(differences: np.ndarray, axis: int) -> np.ndarray:
        return np.abs(differences.mean(axis))

    # Flipping the signs of one sample is SciPy's quickest way to a paired test.
    return scipy.stats.permutation_test(
        (a - b,) if paired else (a, b),
        size if paired else gap,
        permutation_type="samples" if paired else "independent",
        alternative="greater",
        vectorized=True,
        n_resamples=TRIALS,
        batch=batch,
        rng=0,
    ).pvalue


def timed(call: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The median milliseconds, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = call()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times), result


def print_memory(items: int) -> None:
    for form, paired in FORMS.items():
        took, _ = timed(functools.partial(approximate_randomization, *scores(items), paired=paired))
        unit = 1 if sys.platform == "darwin" else 1024
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
        print(f"{items:,} items, {form}: {took / 1000:.1f} s, process peak {peak:.0f} MB")


def print_speed(repeats: int) -> None:
    print("\n| Form | Items | First call, ms | Ours, ms | SciPy, ms | Ratio | Our p | SciPy's p |")
    print("|---|---|---|---|---|---|---|---|")
    for form, paired in FORMS.items():
        for items in (126, 1260):
            a, b = scores(items)
            test = functools.partial(approximate_randomization, a, b, paired=paired)
            first, _ = timed(test)
            ours, result = timed(test, repeats)
            theirs, their_p = min(
                timed(functools.partial(with_scipy, a, b, paired, batch), repeats)
                for batch in (None, 200)
            )
            print(
                f"| {form} | {items:,} | {first:.0f} | {ours:.1f} | {theirs:.0f} "
                f"| {theirs / ours:.1f} | {result.p_value:.4f} | {their_p:.4f} |"
            )
    print()


def print_level(tests: int) -> None:
    for form, paired in FORMS.items():
        rejected = sum(
            approximate_randomization(*scores(126, seed), paired=paired).p_value <= 0.05
            for seed in range(tests)
        )
        print(f"True null, {form}: {rejected / tests:.2%} of {tests:,} tests reject at 0.05")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--null-tests", type=int, default=2000)
    options = parser.parse_args()
    print_memory(100_000)  # First, because the peak would otherwise be SciPy's.
    print_speed(options.repeats)
    print_level(options.null_tests)


if __name__ == "__main__":
    main()
