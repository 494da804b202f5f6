"""Our side of the benchmark: the code that `train` and `export` run."""

from collections.abc import Sequence
from pathlib import Path

from benchmarks.speed.turns import Work
from layoutlm_jax import runtime
from layoutlm_jax.data_pipelines.batching import Batcher, Example
from layoutlm_jax.data_pipelines.feed import micro_batches
from layoutlm_jax.inference import exporting
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.training import parallel
from layoutlm_jax.training.objectives import LayoutLMObjective
from layoutlm_jax.training.optimizer import Recipe
from layoutlm_jax.training.task import Update


def trainer(folder: str, objective: LayoutLMObjective, batcher: Batcher, recipe: Recipe) -> Work:
    runtime.keep_freed_memory()
    state = parallel.initial_state(SavedModel.load(folder).params, recipe)
    trainer = parallel.Trainer(state, objective, recipe, seed=0)
    rows = runtime.rows_per_device(recipe.batch_size) * parallel.local_devices()
    lengths = runtime.row_lengths(objective.config.hidden_size)

    def step(examples: Sequence[Example]) -> object:
        parts = micro_batches(batcher.rows(examples, rows), rows, lengths)
        return trainer.step(Update(parts, recipe.batch_size), 1, recipe.learning_rate)

    return step


def export(folder: str, precision: str) -> None:
    (target := Path(folder, precision)).mkdir()
    exporting.write_model(SavedModel.load(folder), target, precision)
