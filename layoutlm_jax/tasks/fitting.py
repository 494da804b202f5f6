"""What every LayoutLM task shares: its feed, and the call to the loop."""

import dataclasses
import hashlib
import logging
from collections.abc import Callable, Mapping, Sequence

import jax
from ml_collections import ConfigDict

from layoutlm_jax import runtime
from layoutlm_jax.data_pipelines.batching import Batcher
from layoutlm_jax.data_pipelines.chunk import code_digest
from layoutlm_jax.data_pipelines.feed import Extra, page_feed
from layoutlm_jax.document import Document
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.training import loop
from layoutlm_jax.training.objectives import LayoutLMObjective
from layoutlm_jax.training.optimizer import Recipe
from layoutlm_jax.training.run_folder import RunFolder
from layoutlm_jax.training.task import Feed

log = logging.getLogger(__name__)


def feed(
    config: ConfigDict,
    training: Sequence[Document],
    batcher: Batcher,
    width: int,
    extras: Sequence[Extra] = (),
) -> Feed:
    pages = config.train.batch_size + sum(extra.per_update for extra in extras)
    pages_per_device = pages / jax.device_count()
    return page_feed(
        training,
        batcher,
        batch_size=config.train.batch_size,
        seed=config.seed,
        rows_per_device=config.runtime.rows_per_device or runtime.rows_per_device(pages_per_device),
        row_lengths=runtime.row_lengths(width),
        workers=config.runtime.workers,
        group_balance=config.data.group_balance,
        box_jitter=config.data.box_jitter,
        extras=extras,
    )


def check_data(run: RunFolder, model: SavedModel, digests: Mapping[str, str]) -> None:
    vocabulary = hashlib.sha256(model.tokenizer.definition.encode()).hexdigest()
    run.check_data({**digests, "vocabulary": vocabulary}, code_digest())


def fit(
    config: ConfigDict,
    run: RunFolder,
    model: SavedModel,
    objective: LayoutLMObjective,
    training: Sequence[Document],
    batcher: Batcher,
    validate: Callable[[SavedModel], dict[str, float]] | None,
    extras: Sequence[Extra] = (),
) -> SavedModel:
    """The model after training."""
    log.log(
        logging.INFO if run.is_writer else logging.DEBUG,
        "Training %d layers on %s pages, in %s, on %d x %s.",
        model.config.num_hidden_layers,
        f"{len(training):,}",
        model.config.dtype,
        jax.device_count(),
        jax.devices()[0].device_kind,
    )
    params = loop.train(
        model.params,
        objective,
        feed(config, training, batcher, model.config.hidden_size, extras),
        run,
        recipe=Recipe(**config.train),
        seed=config.seed,
        checkpoint_minutes=config.runtime.checkpoint_minutes,
        profile_step=config.runtime.profile_step,
        validate=validate and (lambda params: validate(dataclasses.replace(model, params=params))),
    )
    return dataclasses.replace(model, params=params)
