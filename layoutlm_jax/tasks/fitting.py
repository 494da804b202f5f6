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
from layoutlm_jax.data_pipelines.feed import Extra, PageStream
from layoutlm_jax.document import Document
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.models.kernels.choice import with_best_attention
from layoutlm_jax.training import loop, memory
from layoutlm_jax.training.objectives import LayoutLMObjective
from layoutlm_jax.training.optimizer import Recipe
from layoutlm_jax.training.run_folder import RunFolder

log = logging.getLogger(__name__)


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
    shape = with_best_attention(model.config, config.data.window, config.runtime.attention)
    if isinstance(objective, LayoutLMObjective):
        chosen = dataclasses.replace(objective.config, attention_kernel=shape.attention_kernel)
        objective = dataclasses.replace(objective, config=chosen)
    augmentation = config.data.group_balance, config.data.box_jitter, extras
    stream = PageStream(training, batcher, config.train.batch_size, config.seed, 1, *augmentation)
    rows, last_rows = _micro_batch_rows(config, dataclasses.replace(model, config=shape), stream)
    feed = dataclasses.replace(stream, rows_per_device=rows).feed(
        runtime.row_lengths(model.config.hidden_size), config.runtime.workers, last_rows
    )
    params = loop.train(
        model.params,
        objective,
        feed,
        run,
        recipe=Recipe.from_config(config.train),
        seed=config.seed,
        checkpoint_minutes=config.runtime.checkpoint_minutes,
        profile_step=config.runtime.profile_step,
        validate=validate and (lambda params: validate(dataclasses.replace(model, params=params))),
    )
    return dataclasses.replace(model, params=params)


def _micro_batch_rows(config: ConfigDict, model: SavedModel, stream: PageStream) -> tuple[int, int]:
    """A device's rows in a full micro-batch, and in the small one that may end an update."""
    if rows := config.runtime.rows_per_device:
        return rows, rows
    most = memory.most_rows(model.config, model.params, config.data.window)
    if most == 1:
        return 1, 1
    full, small = runtime.micro_batch_rows(stream.needed_rows(), most)
    log.info("Each device takes %d rows at a time.", full)
    return full, small
