"""Chooses the test that suits some systems, runs it on every pair, and says what it means."""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np

from layoutlm_jax.analysis import significance
from layoutlm_jax.analysis.systems import System, check_same_items, read_items
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation import metrics

METHODS = {
    "paper": "Unpaired approximate randomization (the paper's form)",
    "paired": "Paired approximate randomization",
    "pooled": "Pooled approximate randomization (the MUC form)",
}
OVER = ("seeds", "pages", "groups")
LEVEL = 0.05
MAX_SYSTEMS = 50
# The first is the default.
_MEASURES: dict[str, dict[str, metrics.Measure]] = {
    "pages": {"f1": metrics.f1, "precision": metrics.precision, "recall": metrics.recall},
    "documents": {"accuracy": metrics.recall},
    "blocks": {"weighted_f1": metrics.weighted_f1, "title_f1": metrics.f1},
}


@dataclasses.dataclass(frozen=True)
class Pair:
    """`difference` is a less b. `adjusted_p_value` allows for the other pairs that were tested."""

    a: str
    b: str
    score_a: float
    score_b: float
    items_a: int
    items_b: int
    difference: float
    interval: tuple[float, float]
    p_value: float
    adjusted_p_value: float
    smallest_p: float
    trials: int
    exact: bool


@dataclasses.dataclass(frozen=True)
class Comparison:
    """`tested` is a sentence on what was done, and `notes` say what it cannot show."""

    metric: str
    method: str
    over: str
    tested: str
    notes: list[str]
    pairs: list[Pair]


@dataclasses.dataclass(frozen=True)
class _Sample:
    """A row an item for each system, and the function that scores a system's mean row."""

    metric: str
    unit: str
    rows: list[np.ndarray]
    notes: list[str]
    measure: metrics.Measure = lambda rows: rows[..., 0]


def compare(
    systems: Sequence[System], *, method: str = "", over: str = "", metric: str = ""
) -> Comparison:
    """By default, runs get the pooled form over pages, and the rest the paper's over scores."""
    if not 2 <= len(systems) <= MAX_SYSTEMS:
        raise LayoutLMError(f"Give from 2 to {MAX_SYSTEMS} systems to compare, not {len(systems)}.")
    for system in systems:
        if system.kind == "sweep" and not system.runs:
            raise LayoutLMError(f"{system.name} has no finished run. Run its sweep again.")
    has_run = any(system.kind == "run" for system in systems)
    over = over or ("pages" if has_run or method == "pooled" else "seeds")
    method = method or ("paper" if over == "seeds" else "pooled")
    if over == "seeds":
        sample = _over_seeds(systems, method, metric)
    else:
        sample = _over_items(systems, method, metric, by_group=over == "groups")

    sides = list(zip((system.name for system in systems), sample.rows, strict=True))
    pairs = [_test(*a, *b, sample, method) for a, b in itertools.combinations(sides, 2)]
    adjusted = significance.holm([pair.p_value for pair in pairs])
    pairs = [
        dataclasses.replace(pair, adjusted_p_value=p_value)
        for pair, p_value in zip(pairs, adjusted, strict=True)
    ]
    notes = [*_limits(systems, pairs, sample.unit), *sample.notes]
    return Comparison(sample.metric, method, over, _sentence(method, sample, pairs), notes, pairs)


def _over_seeds(systems: Sequence[System], method: str, metric: str) -> _Sample:
    if method == "pooled":
        raise LayoutLMError(
            "The pooled form swaps pages. Drop --over=seeds, or use another method."
        )
    for system in systems:
        if system.kind == "run":
            raise LayoutLMError(
                f"{system.name} is one run, so it has one seed. Use `sweep`, or --over=pages."
            )
    sweeps = [system for system in systems if system.kind == "sweep"]
    _check_same_pages(sweeps)
    for a, b in itertools.pairwise(sweeps if method == "paired" else []):
        if odd := sorted(a.runs.keys() ^ b.runs.keys()):
            raise LayoutLMError(
                f"Only one of {a.name} and {b.name} has finished seed {odd[0]}, so their seeds "
                "cannot be paired. Run the same seeds in both, or use --method=paper."
            )
    metric = metric or ((sweeps[0].main_metric() or "f1") if sweeps else "score")
    rows = [system.values(metric)[:, None] for system in systems]
    notes = []
    if len({bool(np.abs(each).max() > 10) for each in rows}) > 1 and any(
        np.abs(each).max() <= 1 for each in rows
    ):
        notes.append("One system scores at most 1 and another over 10. Is one in per cent?")
    if sweeps:
        notes.append("This tells whether other seeds would agree, on these same test items.")
    return _Sample(metric, "seeds" if sweeps else "scores", rows, notes)


def _check_same_pages(sweeps: Sequence[System]) -> None:
    """A sweep's seeds share their config, so its first run speaks for all."""
    firsts = [(sweep.name, next(iter(sweep.runs.values()))) for sweep in sweeps]
    scored = [(name, read_items(run)) for name, run in firsts if run.predictions.exists()]
    for a, b in itertools.pairwise(scored):
        check_same_items(*a, *b)


def _over_items(systems: Sequence[System], method: str, metric: str, by_group: bool) -> _Sample:
    for system in systems:
        if system.kind == "file":
            raise LayoutLMError(
                f"{system.name} is a file of scores, and a test over pages needs each page's "
                "counts. Give run or sweep folders; or compare it with another file or a sweep, "
                "by --method=paper or --method=paired, without --over."
            )
    for a, b in itertools.pairwise(systems):
        check_same_items(a.name, a.items, b.name, b.items)
    items, known = systems[0].items, _MEASURES[systems[0].items.unit]
    metric = metric or next(iter(known))
    if metric not in known:
        raise LayoutLMError(f"Over {items.unit}, --metric is one of: {', '.join(known)}.")

    rows, notes = [system.items.counts for system in systems], []
    groups = [group or f"id {name}" for name, group in zip(items.ids, items.groups, strict=True)]
    names, group_of = np.unique(groups, return_inverse=True)
    if by_group:
        if not any(items.groups):
            raise LayoutLMError(
                f"The {items.unit} of {systems[0].name} have no groups. "
                "Train with --config.data.group_pattern, or use --over=pages."
            )
        rows = [np.stack([np.bincount(group_of, each) for each in row.T], axis=1) for row in rows]
    elif len(names) < len(groups):
        notes.append(
            f"The {items.unit} fall into {len(names):,} groups. If a group's {items.unit} are "
            "alike, p is too small here; --over=groups allows for that."
        )
    unit = "groups" if by_group else items.unit
    averaged = any(len(system.runs) > 1 for system in systems)
    notes.append(
        f"This tells whether other {unit} would agree, not whether other seeds would."
        + (" A sweep's counts are averaged over its seeds." if averaged else "")
    )
    if items.unit == "pages" and any((row[:, 1:].sum(axis=1) == 0).any() for row in rows):
        rule = "add nothing to the counts" if method == "pooled" else "score 1"
        notes.append(f"{unit.capitalize()} with no gold and no predicted entity {rule}.")
    if method == "pooled":
        return _Sample(metric, unit, rows, notes, known[metric])
    notes.append(f"Each score is a mean over {unit}, so it is not the one in scores.json.")
    return _Sample(metric, unit, [known[metric](row)[:, None] for row in rows], notes)


def _test(
    name_a: str, a: np.ndarray, name_b: str, b: np.ndarray, sample: _Sample, method: str
) -> Pair:
    paired = method != "paper"
    if paired and len(a) != len(b):
        raise LayoutLMError(
            f"{name_a} has {len(a):,} scores and {name_b} {len(b):,}, so they cannot be paired. "
            "Give the same items in the same order, or use --method=paper."
        )
    if method == "pooled":
        result = significance.pooled_randomization(a, b, measure=sample.measure)
    else:
        result = significance.approximate_randomization(a[:, 0], b[:, 0], paired=paired)
    return Pair(
        a=name_a,
        b=name_b,
        score_a=float(sample.measure(a.mean(axis=0))),
        score_b=float(sample.measure(b.mean(axis=0))),
        items_a=len(a),
        items_b=len(b),
        interval=significance.bootstrap_interval(a, b, sample.measure, paired=paired),
        adjusted_p_value=result.p_value,
        **dataclasses.asdict(result),
    )


def _sentence(method: str, sample: _Sample, pairs: Sequence[Pair]) -> str:
    sizes = [f"{len(rows):,}" for rows in sample.rows]
    size = sizes[0] if len(set(sizes)) == 1 else f"{', '.join(sizes[:-1])} and {sizes[-1]}"
    exact = {pair.exact for pair in pairs}
    how = "every arrangement" if exact == {True} else f"{significance.TRIALS:,} random trials"
    return (
        f"{METHODS[method]}, two-sided, of {sample.metric} over {size} {sample.unit}, by {how}"
        + (", or every arrangement where there are fewer" if len(exact) > 1 else "")
        + (f"; Holm's method adjusts p for the {len(pairs)} pairs." if len(pairs) > 1 else ".")
    )


def _limits(systems: Sequence[System], pairs: Sequence[Pair], unit: str) -> list[str]:
    notes = [
        f"{system.name}: {system.unfinished} unfinished or failed runs are left out."
        for system in systems
        if system.unfinished
    ]
    floor = min(pair.smallest_p for pair in pairs)
    if floor * len(pairs) > LEVEL:
        adjusted = f" ({min(1, floor * len(pairs)):.4g} once adjusted)" if len(pairs) > 1 else ""
        notes.append(
            f"With so few {unit}, p cannot go below {floor:.4g}{adjusted}, however large the "
            f"difference. Reaching {LEVEL} takes more {unit}."
        )
    if min(min(pair.items_a, pair.items_b) for pair in pairs) < 10:
        notes.append(f"A bootstrap interval from fewer than 10 {unit} is too narrow; go by p.")
    return notes
