"""Random weights and full rows of random tokens, so that nothing is read or downloaded."""

import dataclasses
import math
from typing import Any

import numpy as np

from benchmarks.speed.arithmetic import forward_flops
from layoutlm_jax.encoding.layout_features import COLUMNS
from layoutlm_jax.encoding.packing import Inputs
from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.models.heads import LayoutLMForMaskedLM, LayoutLMForTokenClassification
from layoutlm_jax.models.initialization import initial_params
from layoutlm_jax.training import objectives
from layoutlm_jax.training.optimizer import Recipe

RECIPE = Recipe(epochs=1, batch_size=80, learning_rate=5e-5)
SERVED_PAGES = 32
NETWORKS = {"masked_lm": LayoutLMForMaskedLM, "tagging": LayoutLMForTokenClassification}


@dataclasses.dataclass(frozen=True)
class Workload:
    """By default the paper's pre-training, with each page filling a row."""

    config: LayoutLMConfig = dataclasses.field(
        default_factory=lambda: LayoutLMConfig(num_labels=19, dtype="bfloat16")
    )
    task: str = "masked_lm"
    tokens: int = 512
    pages: int = 80  # In an update.
    depths: tuple[int, ...] = (1, 2, 6, 12)  # Those of the paper's latency table.

    def with_model(self, **fields: Any) -> "Workload":
        return dataclasses.replace(self, config=dataclasses.replace(self.config, **fields))

    @property
    def network(self) -> Any:
        return NETWORKS[self.task](self.config)

    @property
    def objective(self) -> objectives.LayoutLMObjective:
        kind = objectives.MaskedLM if self.task == "masked_lm" else objectives.Tagging
        return kind(self.config)

    def params(self) -> Any:
        return initial_params(self.network, seed=0)

    def batch(self, rows: int, seed: int = 0) -> Any:
        generator, shape = np.random.default_rng(seed), (rows, self.tokens)
        corners = np.sort(generator.integers(1001, size=(*shape, 2, 2), dtype=np.int32), axis=2)
        ids = generator.integers(1, self.config.vocab_size, size=shape, dtype=np.int32)
        places = np.tile(np.arange(self.tokens, dtype=np.int32), (rows, 1))
        features = np.zeros((*shape, COLUMNS), np.int32)
        inputs = Inputs(ids, corners.reshape(*shape, 4), np.ones_like(ids), places, features)
        if self.task == "tagging":
            return objectives.TaggedBatch(inputs, ids[..., None] % self.config.num_labels)
        positions = generator.permuted(places, axis=1)[:, : self._masked]
        return objectives.MaskedBatch(inputs, positions, np.take_along_axis(ids, positions, 1))

    def flops(self, rows: int) -> float:
        """Of training's matmuls. Nothing counts twice, and nothing that the last layer skips."""
        whole = forward_flops(self.config, [self.tokens], self._masked)
        if self._masked:
            width, inner = self.config.hidden_size, self.config.intermediate_size
            skipped = self.tokens - self._masked
            whole -= 2 * skipped * width * (width + 2 * inner + 2 * self.tokens)
        return 3 * rows * whole

    @property
    def _masked(self) -> int:
        return math.ceil(0.15 * self.tokens) + 3 if self.task == "masked_lm" else 0


def chosen(small: bool, task: str) -> Workload:
    if not small:
        return Workload(task=task, pages=80 if task == "masked_lm" else 16)
    sizes = {"vocab_size": 99, "hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
    tiny = Workload(task=task, tokens=24, pages=2, depths=(1,))
    return tiny.with_model(**sizes, num_hidden_layers=1, max_2d_position_embeddings=1001)
