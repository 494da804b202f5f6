"""What is compared and reported: a run, the seeds of a sweep, or a file of scores."""

import dataclasses
import functools
import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from etils import epath
from jaxtyping import Float

from layoutlm_jax import files
from layoutlm_jax.analysis.score_file import read_scores
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation import predictions
from layoutlm_jax.evaluation.scores import count
from layoutlm_jax.training.run_folder import RunFolder

# The first of these that a run has is the one that it is judged by.
MAIN_METRICS = ("f1", "weighted_f1", "loss")
_SEED_FOLDER = re.compile(r"seed-([0-9]+)")


class Items(NamedTuple):
    """The pages, documents or blocks that a system was scored on, in the order of their ids."""

    unit: str
    ids: list[str]
    groups: list[str]
    counts: Float[np.ndarray, "items counts"]  # As `measures` takes them.


@dataclasses.dataclass(frozen=True)
class System:
    """`kind` is "run", "sweep" or "file". `runs` holds the finished runs, by seed."""

    name: str
    path: epath.Path
    kind: str
    runs: Mapping[int, RunFolder] = dataclasses.field(default_factory=dict)
    unfinished: int = 0

    @functools.cached_property
    def scores(self) -> list[dict[str, Any]]:
        """Each run's scores.json."""
        scores = [files.read_json(run.scores) for run in self.runs.values()]
        if not all(isinstance(each, dict) for each in scores):
            raise LayoutLMError(f"A scores.json in {self.path} was not written by `train`.")
        return scores

    def has(self, metric: str) -> bool:
        return bool(self.scores) and all(_is_number(each.get(metric)) for each in self.scores)

    def main_metric(self) -> str:
        """Empty if nothing was scored."""
        return next(filter(self.has, MAIN_METRICS), "")

    def values(self, metric: str) -> np.ndarray:
        """One score a seed, or a line of the file."""
        if self.kind == "file":
            return np.array(read_scores(self.path))
        if not self.has(metric):
            known = ", ".join(filter(self.has, self.scores[0])) or "none; set data.eval_split"
            raise LayoutLMError(f"{self.name} has no score {metric}. Its scores: {known}.")
        return np.array([each[metric] for each in self.scores], dtype=float)

    @functools.cached_property
    def items(self) -> Items:
        """The counts of a sweep are averaged over its seeds."""
        runs = iter(self.runs.values())
        first = read_items(first_run := next(runs))
        total = first.counts.copy()
        for run in runs:
            items = read_items(run)
            check_same_items(str(first_run.path), first, str(run.path), items)
            total += items.counts
        return first._replace(counts=total / len(self.runs))


def seed_folder(sweep: epath.Path, seed: int) -> RunFolder:
    return RunFolder(sweep / f"seed-{seed}")


def seed_folders(sweep: epath.Path) -> dict[int, RunFolder]:
    """Finished or not."""
    matches = [_SEED_FOLDER.fullmatch(path.name) for path in sweep.glob("seed-*")]
    return {seed: seed_folder(sweep, seed) for seed in sorted(int(m[1]) for m in matches if m)}


def is_sweep(path: epath.Path) -> bool:
    """With or without variations, finished or not."""
    return path.is_dir() and any(seed_folders(f) for f in (path, *path.iterdir()) if f.is_dir())


def find_systems(location: files.PathLike) -> list[System]:
    """One system, or one for each variation of a sweep. Of these, some may have no runs yet."""
    path, name = files.absolute(location), str(location)
    if not path.exists():
        raise LayoutLMError(f"There is no {name}. Give a run, a sweep, or a file of scores.")
    if path in (RunFolder(path.parent).scores, RunFolder(path.parent).predictions):
        raise LayoutLMError(f"{name} is part of a run. Give the run's folder, {path.parent}.")
    if not path.is_dir():
        return [System(name, path, "file")]
    if RunFolder(path).scores.exists():
        return [System(name, path, "run", {0: RunFolder(path)})]
    if seed_folders(path):
        sweeps = [_sweep(name, path)]
    else:
        folders = sorted((folder for folder in path.iterdir() if folder.is_dir()), key=_by_numbers)
        sweeps = [_sweep(f"{name.rstrip('/')}/{folder.name}", folder) for folder in folders]
    sweeps = [sweep for sweep in sweeps if sweep.runs or sweep.unfinished]
    if not any(sweep.runs for sweep in sweeps):
        raise LayoutLMError(
            f"{name} holds no finished run: there is no scores.json. "
            "Give a folder made by `train` or `sweep`, or run that command again to finish it."
        )
    return sweeps


def read_items(run: RunFolder) -> Items:
    if not run.predictions.exists():
        raise LayoutLMError(
            f"{run.path} has no predictions.jsonl, so there are no pages to test over. "
            "Compare sweeps of several seeds, or set data.eval_split."
        )
    first = next(files.read_json_lines(run.predictions), None)
    if first is None:
        raise LayoutLMError(f"{run.predictions} is empty. Run `train` again to write it.")
    gold = first.get("gold") if isinstance(first, dict) else None
    unit = "blocks" if isinstance(gold, int) else "documents" if isinstance(gold, str) else "pages"
    read = {"blocks": _block_rows, "documents": _document_rows, "pages": _page_rows}[unit]
    ids, groups, counts = zip(*sorted(read(run.predictions), key=lambda row: row[0]), strict=True)
    return Items(unit, list(ids), list(groups), np.array(counts, dtype=float))


def check_same_items(name_a: str, a: Items, name_b: str, b: Items) -> None:
    if a.unit != b.unit:
        cause = f"one has {a.unit} and the other {b.unit}"
    elif a.ids != b.ids:
        odd = min(set(a.ids) ^ set(b.ids), default="a repeated id")
        cause = f"they have {len(a.ids):,} and {len(b.ids):,}, and only one has {odd}"
    elif (changed := a.counts[:, 2] != b.counts[:, 2]).any():
        cause = f"the gold labels of {a.ids[changed.argmax()]} differ"
    else:
        return
    raise LayoutLMError(
        f"{name_a} and {name_b} were scored on different {a.unit}: {cause}. "
        "Score both on the same split of the same data."
    )


def _page_rows(path: epath.Path) -> list[tuple[str, str, tuple[int, ...]]]:
    return [
        (document.page_id(page), document.group, (counts.correct, counts.predicted, counts.gold))
        for document in predictions.read(path)
        for page in document.pages
        for counts in [count(document)]
    ]


def _document_rows(path: epath.Path) -> list[tuple[str, str, tuple[int, ...]]]:
    try:
        return [
            (line["id"], line.get("group", ""), (int(line["gold"] == line["predicted"]), 1, 1))
            for line in files.read_json_lines(path)
        ]
    except (KeyError, TypeError) as error:
        raise LayoutLMError(f'{path}: give each line "id", "gold" and "predicted".') from error


def _block_rows(path: epath.Path) -> list[tuple[str, str, tuple[int, ...]]]:
    rows: list[tuple[str, str, tuple[int, ...]]] = []
    for number, line in enumerate(files.read_json_lines(path), 1):
        match line:
            case {"id": name, "gold": 0 | 1 as gold, "predicted": 0 | 1 as predicted}:
                counts = (gold * predicted, predicted, gold, 1)
                rows.append((str(name), str(line.get("group") or ""), counts))
            case _:
                raise LayoutLMError(
                    f'{path}, block {number}: give "id", and "gold" and "predicted" as 0 or 1.'
                )
    return rows


def _sweep(name: str, path: epath.Path) -> System:
    started = seed_folders(path)
    finished = {seed: run for seed, run in started.items() if run.scores.exists()}
    return System(name, path, "sweep", finished, len(started) - len(finished))


def _by_numbers(path: epath.Path) -> list[str | int]:
    """Puts 2 before 12."""
    parts = re.split(r"([0-9]+)", path.name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)
