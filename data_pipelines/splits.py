"""Which pages a run trains on, validates on and is scored on."""

import collections
import hashlib
import logging
from collections.abc import Container

import numpy as np
from ml_collections import ConfigDict

from layoutlm_jax.data_pipelines import datasets, records
from layoutlm_jax.data_pipelines.records import Pages
from layoutlm_jax.errors import LayoutLMError

log = logging.getLogger(__name__)

VALIDATION = "validation"


def load(data: ConfigDict, split: str, workers: int = 0) -> Pages:
    """With `data.validation_share` or `validation_groups`, "validation" is cut out of training."""
    if not 0 <= data.validation_share < 1:
        raise LayoutLMError("data.validation_share must be at least 0 and less than 1.")
    if not validates(data) or split not in (data.train_split, VALIDATION):
        return records.pages(data, split, workers)
    whole = records.pages(data, data.train_split, workers)
    groups, named = whole.groups(), data.validation_groups
    if unknown := sorted({*named} - {*groups}):
        raise LayoutLMError(
            f"data.validation_groups names {', '.join(unknown)}, which no training page is in. "
            f"The groups have names such as {groups[0] if groups else 'their folders'}."
        )
    if named:
        held = np.isin(groups, named)
    elif stratum := getattr(datasets.of(data), "stratum", None):
        held = _held_out_of_each(groups, [*map(stratum, groups)], data.validation_share)
    else:
        held = held_out(groups, data.validation_share)
    return whole[held if split == VALIDATION else ~held]


def validates(data: ConfigDict) -> bool:
    return bool(data.validation_share or data.validation_groups)


def for_run(data: ConfigDict, workers: int = 0) -> dict[str, Pages]:
    """The splits that have pages, by name: training first, and last the one to be scored."""
    if not data.train_split:
        raise LayoutLMError("data.train_split is empty. Name the split to train on.")
    names = [data.train_split, VALIDATION if validates(data) else "", data.eval_split]
    splits = {name: load(data, name, workers) for name in dict.fromkeys(names) if name}
    if not splits[data.train_split]:
        raise LayoutLMError(f"The split {data.train_split} of {data.dir} has no readable pages.")
    return {name: pages for name, pages in splits.items() if pages}


def scored_split(data: ConfigDict, splits: Container[str]) -> str:
    """`data.eval_split`; if the data has none, the validation part; else nothing."""
    if not data.eval_split or data.eval_split in splits:
        return data.eval_split
    if VALIDATION in splits:
        log.warning("The data has no split %s, so the validation part is scored.", data.eval_split)
        return VALIDATION
    log.warning(
        "The data has no split %s, so nothing is scored. Add one, or set data.validation_share.",
        data.eval_split,
    )
    return ""


def held_out(groups: list[str], share: float) -> np.ndarray:
    """Whole groups that come close to `share` of the pages. The run's seed plays no part."""
    sizes = collections.Counter(groups)
    if len(sizes) < 2:
        log.warning("All pages are of one group, so none can be held out for validation.")
        return np.zeros(len(groups), bool)
    order = sorted(sizes, key=lambda group: hashlib.sha256(ascii(group).encode()).digest())
    chosen, room = set[str](), share * len(groups)
    for group in order:
        if sizes[group] < 2 * room and len(chosen) < len(sizes) - 1:
            chosen.add(group)
            room -= sizes[group]
    chosen = chosen or {min(order, key=sizes.__getitem__)}
    return np.array([group in chosen for group in groups])


def _held_out_of_each(groups: list[str], strata: list[str], share: float) -> np.ndarray:
    """A stratum of one group stays in training."""
    held = np.zeros(len(groups), bool)
    for stratum in set(strata):
        members = np.flatnonzero(np.array(strata) == stratum)
        if len({*(own := [groups[member] for member in members])}) > 1:
            held[members] = held_out(own, share)
    return held


def load_to_score(data: ConfigDict, split: str) -> Pages:
    if not (pages := load(data, split)):
        raise LayoutLMError(
            f"The data in {data.dir} has no split {split!r}. Choose another --split."
        )
    return pages
