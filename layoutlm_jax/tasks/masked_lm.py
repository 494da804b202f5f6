"""Pre-training LayoutLM to restore hidden tokens."""

import math
from collections.abc import Mapping
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from layoutlm_jax import runtime
from layoutlm_jax.data_pipelines import splits
from layoutlm_jax.data_pipelines.batching import MaskingBatcher
from layoutlm_jax.data_pipelines.statistics import format_statistics, measure
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.inference.tagger import PAGES_AT_ONCE
from layoutlm_jax.tasks import fitting, starting_model
from layoutlm_jax.training import cluster, parallel
from layoutlm_jax.training.objectives import IGNORED, MaskedLM
from layoutlm_jax.training.run_folder import RunFolder


def train(config: ConfigDict, run: RunFolder) -> dict[str, Any]:
    if not 0 < config.data.mask_share <= 1:
        raise LayoutLMError("data.mask_share must be above 0 and at most 1.")
    data = splits.for_run(config.data, config.runtime.workers)
    training, scored = data[config.data.train_split], splits.scored_split(config.data, data)
    watched = data.get(splits.VALIDATION) or data.get(scored)

    def validate(model: SavedModel) -> dict[str, float]:
        scores = _score(config, model, watched)
        return {name: scores[name] for name in ("loss", "perplexity", "accuracy")}

    tokenizer = starting_model.tokenizer(config, training)
    model = starting_model.initial_model(
        config, tokenizer, starting_model.pipeline(config, "masked_lm")
    )
    batcher = MaskingBatcher(tokenizer, model.pipeline, config.data.mask_share)
    objective = MaskedLM(model.config)
    fitting.check_data(run, model, {"pages": training.digest()})
    model = fitting.fit(
        config, run, model, objective, training, batcher, validate if watched else None
    )
    if run.is_writer:
        model.save(run.model)
    return _score(config, model, data[scored]) | {"split": scored} if scored else {}


def evaluate(config: ConfigDict, run: RunFolder, split: str) -> dict[str, Any]:
    pages = splits.load_to_score(config.data, split)
    return _score(config, SavedModel.load(run.model), pages) | {"split": split}


def describe(config: ConfigDict) -> str:
    data = splits.for_run(config.data, config.runtime.workers)
    tokenizer = starting_model.tokenizer(config, data[config.data.train_split])
    sizes = measure(data, tokenizer, starting_model.pipeline(config, "masked_lm"))
    return format_statistics(sizes, labelled=False)


def format_scores(scores: Mapping[str, Any]) -> str:
    if not scores:
        return "No split was scored."
    return (
        f"{scores['split']}: {scores['pages']:,} pages, {scores['masked_tokens']:,} masked tokens\n"
        f"loss {scores['loss']:.3f} (unigram entropy {scores['unigram_entropy']:.3f}), "
        f"perplexity {scores['perplexity']:.1f}, accuracy {scores['accuracy']:.1%}"
    )


def _score(config: ConfigDict, model: SavedModel, pages: Any) -> dict[str, Any]:
    """A page gets the same masks in every run and epoch, so that losses compare."""
    batcher = MaskingBatcher(model.tokenizer, model.pipeline, config.data.mask_share)
    objective, rows = MaskedLM(model.config), runtime.rows_per_device(PAGES_AT_ONCE)
    params = jax.device_put(model.params, jax.local_devices()[0])
    index, hosts = parallel.host()
    share = range(index, len(pages), hosts)
    sums, frequencies = np.zeros(3), np.zeros(model.tokenizer.size)
    for start in range(0, len(share), PAGES_AT_ONCE):
        examples = [
            example
            for place in share[start : start + PAGES_AT_ONCE]
            for example in batcher.examples(pages[place].pages[0], np.random.default_rng(place))
        ]
        for window, targets in examples:
            np.add.at(frequencies, np.where(targets == IGNORED, window.tokens, targets)[1:-1], 1)
        batch = batcher.rows(examples, rows)
        for row in range(0, len(batch.targets), rows):
            part = jax.tree.map(lambda array, row=row: array[row : row + rows], batch)
            sums += np.asarray(objective.measure(params, part))

    total, masked, right = np.sum(cluster.gather(sums.tolist()), axis=0).tolist()
    frequencies = np.sum(cluster.gather(frequencies.tolist()), axis=0)
    shares = frequencies[frequencies > 0] / frequencies.sum()
    loss = total / max(masked, 1)
    return {
        "loss": loss,
        "perplexity": math.exp(min(loss, 700)),
        "accuracy": right / max(masked, 1),
        "unigram_entropy": float(-(shares * np.log(shares)).sum()),
        "masked_tokens": int(masked),
        "pages": len(pages),
    }
