"""The losses that LayoutLM is trained on."""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Int

from layoutlm_jax.batch import Inputs
from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.models.heads import LayoutLMForMaskedLM, LayoutLMForTokenClassification
from layoutlm_jax.training.task import Objective, Params, WeightedSum

IGNORED = -1


class TaggedBatch(NamedTuple):
    inputs: Inputs
    tags: Int[np.ndarray, "rows tokens tracks"]

    def cut(self, length: int) -> "TaggedBatch":
        return TaggedBatch(self.inputs.cut(length), self.tags[..., :length, :])


class MaskedBatch(NamedTuple):
    """Each row has the same number of slots for a chosen token's position and its true id."""

    inputs: Inputs
    positions: Int[np.ndarray, "rows slots"]
    targets: Int[np.ndarray, "rows slots"]

    def cut(self, length: int) -> "MaskedBatch":
        # Only unused slots can point past the cut.
        return MaskedBatch(
            self.inputs.cut(length), self.positions.clip(0, length - 1), self.targets
        )


@dataclasses.dataclass(frozen=True)
class LayoutLMObjective(Objective):
    config: LayoutLMConfig

    def working_copy(self, params: Params) -> Params:
        def rounded(path: Any, weight: jax.Array) -> jax.Array:
            in_encoder_matmul = path[0].key == "layoutlm" and path[-1].key == "kernel"
            return weight.astype(self.config.dtype) if in_encoder_matmul else weight

        return jax.tree.map_with_path(rounded, params)


@dataclasses.dataclass(frozen=True)
class Tagging(LayoutLMObjective):
    def loss(self, params: Params, batch: TaggedBatch, key: jax.Array) -> WeightedSum:
        """Cross-entropy at the first piece of each word, added up over the tracks."""
        logits: Any = LayoutLMForTokenClassification(self.config).apply(
            {"params": params}, *batch.inputs, train=True, rngs={"dropout": key}
        )
        total, weight = _cross_entropy(logits.reshape(*batch.tags.shape, -1), batch.tags)
        return WeightedSum(total, weight / batch.tags.shape[-1])


@dataclasses.dataclass(frozen=True)
class MaskedLM(LayoutLMObjective):
    def loss(self, params: Params, batch: MaskedBatch, key: jax.Array) -> WeightedSum:
        return _cross_entropy(self._logits(params, batch, key), batch.targets.ravel())

    @jax.jit(static_argnums=0)
    def measure(self, params: Params, batch: MaskedBatch) -> jax.Array:
        """Without dropout: the summed loss, the number of chosen tokens, and how many are right."""
        logits, targets = self._logits(params, batch, None), batch.targets.ravel()
        return jnp.stack([*_cross_entropy(logits, targets), jnp.sum(logits.argmax(-1) == targets)])

    def _logits(self, params: Params, batch: MaskedBatch, key: jax.Array | None) -> Any:
        rows, tokens = batch.inputs.input_ids.shape
        masked = (batch.positions + tokens * jnp.arange(rows)[:, None]).ravel()
        rngs = {} if key is None else {"dropout": key}
        return LayoutLMForMaskedLM(self.config).apply(
            {"params": params}, *batch.inputs, masked=masked, train=bool(rngs), rngs=rngs
        )


def _cross_entropy(logits: jax.Array, targets: Any) -> WeightedSum:
    counted = targets != IGNORED
    losses = optax.softmax_cross_entropy_with_integer_labels(logits, jnp.maximum(targets, 0))
    return WeightedSum(jnp.sum(losses, where=counted), jnp.sum(counted, dtype=jnp.float32))
