"""From a config and labelled blocks to a trained title model."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from ml_collections import ConfigDict

from layoutlm_jax import files
from layoutlm_jax.configs import titles_cnn
from layoutlm_jax.data_pipelines.titles import splits
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.titles import forest, scores, svm
from layoutlm_jax.titles.blocks import Block
from layoutlm_jax.titles.saved import THRESHOLD, TitleModel
from layoutlm_jax.training.run_folder import RunFolder

# For each kind of model, a field that only its config has.
_OWN_FIELD = {"forest": "trees", "svm": "penalty", "bilstm": "units", "cnn": "filters"}
_SIZES = "trees penalty length min_count num_layers embedding_size units filters".split()


def fit(config: ConfigDict, blocks: Sequence[Block], run: RunFolder) -> TitleModel:
    """Trains on the blocks that are neither in doubt nor in the validation part."""
    _check(config.model)
    training, validation = (
        [block for block in part if not block.in_doubt]
        for part in splits.hold_out(blocks, config.data.validation_share)
    )
    titles = sum(bool(block.is_title) for block in training)
    if not 0 < titles < len(training):
        raise LayoutLMError(
            f"{titles} of {len(training)} training blocks in {config.data.dir} are titles. A model "
            "needs both titles and other blocks, also when a part is held out. Add labelled blocks."
        )
    if config.model.kind in ("bilstm", "cnn"):
        return _fit_network(config, training, validation, run)
    if config.model.kind == "svm":
        model = _fit_svm(config, training, run)
    else:
        model = forest.fit(
            training, splits.folds(training), trees=config.model.trees, seed=config.seed
        )
    if run.is_writer:
        files.write_json_lines(run.metrics, [{"step": 1, "loss": _loss(model, training)}])
    return model


def out_of_fold(config: ConfigDict, blocks: Sequence[Block], run: RunFolder) -> np.ndarray:
    """Each block's confidence, from a model that trained on the other folds only."""
    folds, confidence = splits.folds(blocks), np.empty(len(blocks))
    for fold in np.unique(folds):
        held = folds == fold
        model = fit(config, splits.select(blocks, ~held), _part(run, f"fold-{fold}"))
        confidence[held] = model.confidence(splits.select(blocks, held))
    return confidence


def _check(model: ConfigDict) -> None:
    if model.kind not in _OWN_FIELD or _OWN_FIELD[model.kind] not in model:
        raise LayoutLMError(
            f"model.kind is {model.kind!r}, which this config has no settings for. Choose the "
            "model with --config: titles, titles_svm, titles_bilstm or titles_cnn."
        )
    if model.init:
        raise LayoutLMError("Title models start from no saved weights. Leave model.init empty.")
    for name in _SIZES:
        if not model.get(name, 1) > 0:
            raise LayoutLMError(f"model.{name} is {model[name]}; it must be above 0.")
    if not 0 <= model.get("dropout", 0) < 1:
        raise LayoutLMError("model.dropout must be at least 0 and less than 1.")
    if model.get("length", 99) < model.num_layers + 4:
        raise LayoutLMError(f"model.length must be at least {model.num_layers + 4}.")


def _part(run: RunFolder, name: str) -> RunFolder:
    return dataclasses.replace(run, path=run.path / "parts" / name)


def _loss(model: TitleModel, blocks: Sequence[Block]) -> float:
    """Cross-entropy, on a sample."""
    sample = blocks[:: len(blocks) // 2000 + 1]
    confidence = model.confidence(sample).clip(1e-6, 1 - 1e-6)
    right = np.where([bool(block.is_title) for block in sample], confidence, 1 - confidence)
    return float(-np.log(right).mean())


def _fit_svm(config: ConfigDict, blocks: Sequence[Block], run: RunFolder) -> TitleModel:
    if not config.model.cnn_answer:
        return svm.fit(blocks, penalty=config.model.penalty)
    cnn = titles_cnn.get_config()
    cnn.seed, cnn.data.dir, cnn.train.epochs = config.seed, config.data.dir, config.train.epochs
    cnn.train.max_steps = config.train.max_steps
    return svm.fit(
        blocks,
        penalty=config.model.penalty,
        cnn=fit(cnn, blocks, _part(run, "cnn")),
        cnn_answers=out_of_fold(cnn, blocks, run) > THRESHOLD,
    )


def _fit_network(
    config: ConfigDict, training: Sequence[Block], validation: Sequence[Block], run: RunFolder
) -> TitleModel:
    # Imported late: Flax and Orbax take longer to load than the other models take to train.
    from layoutlm_jax.data_pipelines.titles.feed import block_feed
    from layoutlm_jax.titles import networks
    from layoutlm_jax.training import loop
    from layoutlm_jax.training.optimizer import Recipe

    shape = config.model.to_dict()
    del shape["init"]
    model = networks.untrained(blocks=training, seed=config.seed, **shape)
    network, held = networks.network(model), networks.encode(model, validation)
    gold = np.array([block.is_title for block in validation])

    def validate(params: object) -> dict[str, float]:
        confidence = networks.probabilities(network, params, held)
        measured = scores.score(gold, confidence > THRESHOLD)
        return {name: measured[name] for name in ("weighted_f1", "title_f1")}

    is_title = np.array([block.is_title for block in training])
    params = loop.train(
        networks.params(model),
        networks.TitleObjective(network),
        block_feed(
            networks.encode(model, training),
            is_title,
            batch_size=config.train.batch_size,
            seed=config.seed,
        ),
        run,
        recipe=Recipe.from_config(config.train),
        seed=config.seed,
        checkpoint_minutes=config.runtime.checkpoint_minutes,
        profile_step=config.runtime.profile_step,
        validate=validate if validation else None,
    )
    return networks.with_params(model, params)
