"""From candidates' scores to one value a field, or none, with its probability."""

import collections
import functools
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from layoutlm_jax.extraction.checks import Rule
from layoutlm_jax.extraction.zero_shot.candidates import Candidate

Odds = Callable[[Mapping[str, Candidate]], float]

_OPTIONS = 4
# How many times likelier values are if they make a sum hold, break an order, or are shared.
_SUM_HOLDS, _ORDER_BROKEN, _SAME_NAME, _SAME_PLACE = 12.0, 0.05, 0.02, 0.1


class Option(NamedTuple):
    """A value, at the best of its places. With no candidate, it is "not on the page"."""

    candidate: Candidate | None
    probability: float


def options(candidates: Sequence[Candidate], scores: np.ndarray) -> list[Option]:
    """The likeliest values, best first, and then none, which scores 0. Places of a value add up."""
    top = max(scores.max(initial=0), 0)
    shares = np.exp(scores - top)
    whole = shares.sum() + math.exp(-top)
    values: dict[Decimal | str, Option] = {}
    for index in np.argsort(-scores, kind="stable")[:200].tolist():
        best, share = values.get(candidates[index].key, (candidates[index], 0.0))
        values[candidates[index].key] = Option(best, share + float(shares[index] / whole))
    likeliest = sorted(values.values(), key=lambda option: -option.probability)[:_OPTIONS]
    return [*likeliest, Option(None, float(math.exp(-top) / whole))]


def reconciled(
    choices: Mapping[str, list[Option]], rules: Sequence[Rule], parties: Sequence[str] = ()
) -> dict[str, Option]:
    """Each field's best option, given that rules tend to hold and that `parties` differ."""
    choices = dict(choices)
    for rule in rules:
        labels = list(dict.fromkeys(label for _, label in (*rule.left, *rule.right)))
        if len(labels) <= 4 and {*labels} <= {*choices}:
            _reweigh(choices, labels, functools.partial(_odds, rule))
    for pair in itertools.combinations(parties, 2):
        _reweigh(choices, pair, _odds_of_parties)
    for pair in itertools.combinations(choices, 2):
        first, second = (choices[label][0].candidate for label in pair)
        # One amount may well be both the total and what is due.
        if first and first is second and isinstance(first.key, str):
            _reweigh(choices, pair, _odds_of_one_place)
    return {label: max(each, key=lambda x: x.probability) for label, each in choices.items()}


def _odds(rule: Rule, values: Mapping[str, Candidate]) -> float:
    passed = rule.apply({label: [str(each.key)] for label, each in values.items()}).passed
    if rule.relation != "=":
        return _ORDER_BROKEN if passed is False else 1.0
    # That an amount equals itself is no evidence.
    return _SUM_HOLDS if passed and len({each.key for each in values.values()} - {0}) > 1 else 1.0


def _odds_of_parties(values: Mapping[str, Candidate]) -> float:
    keys = [str(each.key) for each in values.values()]
    return _SAME_NAME if len(keys) == 2 and (keys[0] in keys[1] or keys[1] in keys[0]) else 1.0


def _odds_of_one_place(values: Mapping[str, Candidate]) -> float:
    return _SAME_PLACE if len({*values.values()}) < len(values) else 1.0


def _reweigh(choices: dict[str, list[Option]], labels: Sequence[str], odds: Odds) -> None:
    """Replaces the options' probabilities by their marginals under `odds`."""
    masses: dict[tuple[str, int], float] = collections.defaultdict(float)
    for picks in itertools.product(*(enumerate(choices[label]) for label in labels)):
        mass = math.prod(option.probability for _, option in picks)
        if mass > 1e-9:
            chosen = zip(labels, picks, strict=True)
            mass *= odds({label: x.candidate for label, (_, x) in chosen if x.candidate})
        for label, (index, _) in zip(labels, picks, strict=True):
            masses[label, index] += mass
    for label in labels:
        listed = sum(option.probability for option in choices[label])
        whole = sum(masses[label, index] for index in range(len(choices[label]))) or 1.0
        choices[label] = [
            option._replace(probability=listed * masses[label, index] / whole)
            for index, option in enumerate(choices[label])
        ]
