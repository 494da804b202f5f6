"""What each command does, and one module for each `config.task`.

A task's module joins a data set and a model to the training loop, with four functions:

    train(config, run) -> scores            fills a RunFolder
    evaluate(config, run, split) -> scores  scores the run's saved model
    describe(config) -> str                 prepares the data and reports on it
    format_scores(scores) -> str            is what the commands print

A user's own module has these too, or else only those that own_head.py calls.
"""

import dataclasses
import importlib
import logging
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from layoutlm_jax.data_pipelines import user_code
from layoutlm_jax.errors import LayoutLMError

log = logging.getLogger(__name__)

_MODULES = {
    "classification": "classification",
    "masked_lm": "masked_lm",
    "tagging": "tagging",
    "titles": "title_detection",
    "values": "own_documents",
}
_FUNCTIONS = ("train", "evaluate", "describe", "format_scores")


@dataclasses.dataclass(frozen=True)
class Task:
    """A task's four functions. Scores of data that was trained on also get "warnings"."""

    module: ModuleType

    def train(self, config: Any, run: Any) -> dict[str, Any]:
        warnings = _same_split(config.data, config.data.eval_split)  # Before the wait, not after.
        scores = self.module.train(config, run)
        warnings = warnings or _same_pages(scores)
        return scores | {"warnings": warnings} if warnings else scores

    def evaluate(self, config: Any, run: Any, split: str) -> dict[str, Any]:
        warnings = _same_split(config.data, split)
        scores = self.module.evaluate(config, run, split)
        return scores | {"warnings": warnings} if warnings else scores

    def describe(self, config: Any) -> str:
        _same_split(config.data, config.data.eval_split)
        return self.module.describe(config)

    def format_scores(self, scores: Mapping[str, Any]) -> str:
        warnings = (f"Warning: {warning}" for warning in scores.get("warnings", ()))
        return "\n".join([self.module.format_scores(scores), *warnings])


def get_task(name: str) -> Task:
    if user_code.is_named_by(name):
        module = user_code.load(name, "task")
        if all(hasattr(module, function) for function in _FUNCTIONS):
            return Task(module)
        return Task(importlib.import_module(f"{__name__}.own_head"))
    if name not in _MODULES:
        raise LayoutLMError(
            f"The config's task is {name!r}. Choose from: {', '.join(_MODULES)}, or a .py file."
        )
    return Task(importlib.import_module(f"{__name__}.{_MODULES[name]}"))


def _same_split(data: Any, split: str) -> list[str]:
    if not split or split.casefold() != data.train_split.casefold():
        return []
    return _warned(f"The same split, {split}, is used for training and for evaluation")


def _same_pages(scores: Mapping[str, Any]) -> list[str]:
    sizes = scores.get("data", {}).get(scores.get("split"), {})
    if not sizes.get("repeated_pages") or sizes["repeated_pages"] < sizes["pages"] / 2:
        return []
    counts = f"{sizes['repeated_pages']:,} of the {sizes['pages']:,} pages of {scores['split']}"
    return _warned(f"{counts} are also in the training split")


def _warned(cause: str) -> list[str]:
    warning = f"{cause}, so the scores say little about new documents. Score a held-out split."
    log.warning("%s", warning)
    return [warning]
