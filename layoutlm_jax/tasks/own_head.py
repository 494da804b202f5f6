"""Training with the head, the loss or the targets of the user's module that is `config.task`.

docs/extending.md describes its functions. Without `targets`, it is a tagger and scored as one.
"""

import dataclasses
import functools
import json
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np
import optax
from ml_collections import ConfigDict

from layoutlm_jax import runtime
from layoutlm_jax.data_pipelines import splits, user_code
from layoutlm_jax.data_pipelines.batching import TargetBatcher
from layoutlm_jax.data_pipelines.records import Pages
from layoutlm_jax.data_pipelines.statistics import format_statistics, measure
from layoutlm_jax.document import Page
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.inference.any_head import outputs
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.inference.saved_model import OWN_HEAD, OwnNetwork, SavedModel
from layoutlm_jax.inference.tagger import PAGES_AT_ONCE
from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.models.heads import LayoutLMWithHead
from layoutlm_jax.tasks import starting_model, tagging
from layoutlm_jax.tasks.used_words import Validate, fit_used_words
from layoutlm_jax.training.own_objective import OwnObjective, counted_sum
from layoutlm_jax.training.run_folder import RunFolder


@dataclasses.dataclass(frozen=True)
class _Function:
    """One of the user's functions, with the config as its first argument.

    It holds only text, so that it can be hashed, and sent to a worker process.
    """

    task: str
    name: str
    config: str

    def __call__(self, *arguments: Any) -> Any:
        function = getattr(user_code.load(self.task, "task"), self.name)
        return function(ConfigDict(json.loads(self.config)), *arguments)


def train(config: ConfigDict, run: RunFolder) -> dict[str, Any]:
    _check(config)
    if not _function(config, "targets"):
        return tagging.train(config, run, _network(config), _fit)
    data = splits.for_run(config.data, config.runtime.workers)
    training, validation = data[config.data.train_split], data.get(splits.VALIDATION)
    scored = splits.scored_split(config.data, data)
    tokenizer = starting_model.tokenizer(config, training)
    pipeline = starting_model.pipeline(config, OWN_HEAD)
    model = starting_model.initial_model(config, tokenizer, pipeline, _network(config))
    validate = functools.partial(_score, config, validation) if validation else None
    model = _fit(config, run, model, training, validate)
    if run.is_writer:
        model.save(run.model)
    return _score(config, data[scored], model) | {"split": scored} if scored else {}


def evaluate(config: ConfigDict, run: RunFolder, split: str) -> dict[str, Any]:
    if not _function(config, "targets"):
        return tagging.evaluate(config, run, split, _network(config))
    model = SavedModel.load(run.model, _network(config))
    return _score(config, splits.load_to_score(config.data, split), model) | {"split": split}


def describe(config: ConfigDict) -> str:
    _check(config)
    data = splits.for_run(config.data, config.runtime.workers)
    tokenizer = starting_model.tokenizer(config, data[config.data.train_split])
    sizes = measure(data, tokenizer, starting_model.pipeline(config, OWN_HEAD))
    return format_statistics(sizes, labelled=not _function(config, "targets"))


def format_scores(scores: Mapping[str, Any]) -> str:
    if "loss" not in scores:
        return tagging.format_scores(scores)
    means = [f"{name} {value:.4g}" for name, value in scores.items() if isinstance(value, float)]
    return f"{scores['split']}: {', '.join(means)}"


def _function(config: ConfigDict, name: str) -> _Function | None:
    is_there = hasattr(user_code.load(config.task, "task"), name)
    return _Function(config.task, name, json.dumps(config.to_dict())) if is_there else None


def _check(config: ConfigDict) -> None:
    has = {name for name in ("network", "loss", "targets") if _function(config, name)}
    if not has or ("targets" in has and len(has) < 3):
        raise LayoutLMError(
            f"task: {config.task} must define network() or loss(), and both if it defines "
            "targets(). See docs/extending.md."
        )
    for field in ("model.teachers", "data.generated_payslips", "data.unlabelled_dir"):
        section, name = field.split(".")
        if config[section].get(name):
            raise LayoutLMError(f"{field} works only with our own head and loss. Turn it off.")


def _network(config: ConfigDict) -> OwnNetwork:
    if not (make := _function(config, "network")):
        return None

    def network(shape: LayoutLMConfig) -> LayoutLMWithHead:
        if not isinstance(result := make(shape), LayoutLMWithHead):
            raise LayoutLMError(
                f"{config.task}: network() gave a {type(result).__name__}. "
                "Return an instance of a subclass of layoutlm_jax.LayoutLMWithHead."
            )
        return result

    return network


def _fit(
    config: ConfigDict, run: RunFolder, model: SavedModel, training: Pages, validate: Validate
) -> SavedModel:
    losses = _function(config, "loss") or _cross_entropy

    def parts(model: SavedModel) -> tuple[OwnObjective, TargetBatcher]:
        return OwnObjective(model.config, model.network, losses), _batcher(config, model, training)

    return fit_used_words(config, run, model, training, parts, validate)


def _batcher(config: ConfigDict, model: SavedModel, pages: Pages) -> TargetBatcher:
    targets = _function(config, "targets") or functools.partial(_tags, model.pipeline)
    page = next((x.pages[0] for x in pages if x.pages[0].words), pages[0].pages[0])
    blank = np.zeros_like(np.asarray(targets(page))[:0])
    return TargetBatcher(model.tokenizer, model.pipeline, targets, blank)


def _tags(pipeline: PipelineConfig, page: Page) -> np.ndarray:
    tags = pipeline.scheme.encode(page.gold, len(page.words))
    return tags if pipeline.overlapping else tags[:, 0]


def _cross_entropy(logits: jax.Array, tags: jax.Array) -> Any:
    tags = tags.reshape(*tags.shape[:2], -1)
    by_track = logits.reshape(*tags.shape, -1)
    return optax.softmax_cross_entropy_with_integer_labels(by_track, tags).sum(axis=-1)


def _score(config: ConfigDict, pages: Pages, model: SavedModel) -> dict[str, float]:
    """The means over words of the loss and of the user's `metrics`."""
    loss, metrics = _function(config, "loss"), _function(config, "metrics")
    assert loss
    batcher, rows = _batcher(config, model, pages), runtime.rows_per_device(PAGES_AT_ONCE)
    params, generator = (
        jax.device_put(model.params, jax.local_devices()[0]),
        np.random.default_rng(0),
    )
    totals: dict[str, float] = {}
    words = 0
    for start in range(0, len(pages), PAGES_AT_ONCE):
        part = (model.pipeline.ordered(x).pages[0] for x in pages[start : start + PAGES_AT_ONCE])
        batch = batcher.rows([x for page in part for x in batcher.examples(page, generator)], rows)
        given = outputs(model.network, params, batch.inputs, rows), batch.targets
        for name, values in ({"loss": loss(*given)} | (metrics(*given) if metrics else {})).items():
            totals[name] = totals.get(name, 0.0) + float(counted_sum(values, batch, name))
        words += int(batch.counted.sum())
    return {name: total / max(words, 1) for name, total in totals.items()}
