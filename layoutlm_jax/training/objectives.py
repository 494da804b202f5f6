"""The losses that LayoutLM is trained on."""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Float, Int

from layoutlm_jax.encoding.packing import Inputs, half_with
from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.models.heads import (
    LayoutLMForMaskedLM,
    LayoutLMForSequenceClassification,
    LayoutLMForTokenClassification,
)
from layoutlm_jax.models.kernels.matmul import with_rounded_kernels
from layoutlm_jax.training.task import Objective, Params, WeightedSum

IGNORED = -1
# Softening both sides lets a student see which wrong tags its teachers think less wrong.
TEMPERATURE = 2.0


class TaggedBatch(NamedTuple):
    """A tag on each track; in distillation, a probability for each of the track's tags."""

    inputs: Inputs
    tags: Int[np.ndarray, "rows tokens tracks"] | Float[np.ndarray, "rows tokens tracks tags"]
    at: Int[np.ndarray, "rows slots"] | None = None  # If the tags are of these tokens alone.

    def cut(self, length: int) -> "TaggedBatch":
        inputs = self.inputs.cut(length)
        shape = inputs.input_ids.shape
        tags = self.tags.take(range(length), axis=len(shape) - 1)
        by_token = tags.reshape(*shape, -1).max(axis=-1)
        is_tagged = by_token > (0 if tags.dtype.kind == "f" else IGNORED)
        # Short rows are too rare to repay compiling a second program for them.
        is_long = length >= 0.75 * self.inputs.input_ids.shape[-1]
        at = half_with(is_tagged) if is_long else None
        if at is not None:
            tags = tags[*np.indices(at.shape)[:-1], at]
        return TaggedBatch(inputs, tags, at)


class MaskedBatch(NamedTuple):
    """Each row has the same number of slots for a chosen token's position and its true class."""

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
        return with_rounded_kernels(params, self.config.dtype)


@dataclasses.dataclass(frozen=True)
class Tagging(LayoutLMObjective):
    def loss(self, params: Params, batch: TaggedBatch, key: jax.Array) -> WeightedSum:
        """Cross-entropy at the first piece of each word, added up over the tracks."""
        total, weight = _cross_entropy(self._logits(params, batch, key), batch.tags)
        return WeightedSum(total, weight / batch.tags.shape[-1])

    def _logits(self, params: Params, batch: TaggedBatch, key: jax.Array) -> jax.Array:
        logits: Any = LayoutLMForTokenClassification(self.config).apply(
            {"params": params}, *batch.inputs, at=batch.at, train=True, rngs={"dropout": key}
        )
        return logits.reshape(*batch.tags.shape[:3], -1)


@dataclasses.dataclass(frozen=True)
class Distillation(Tagging):
    def loss(self, params: Params, batch: TaggedBatch, key: jax.Array) -> WeightedSum:
        """Cross-entropy against the teachers' probabilities, all 0 where no word starts."""
        logits = self._logits(params, batch, key) / TEMPERATURE
        total = jnp.sum(optax.softmax_cross_entropy(logits, batch.tags))
        return WeightedSum(total, jnp.sum(batch.tags) / batch.tags.shape[2])


@dataclasses.dataclass(frozen=True)
class MaskedLM(LayoutLMObjective):
    def loss(self, params: Params, batch: MaskedBatch, key: jax.Array) -> WeightedSum:
        return _cross_entropy(self._logits(params, batch, key), batch.targets)

    @jax.jit(static_argnums=0)
    def measure(self, params: Params, batch: MaskedBatch) -> jax.Array:
        """Without dropout: the summed loss, the number of chosen tokens, and how many are right."""
        logits, targets = self._logits(params, batch, None), batch.targets
        return jnp.stack([*_cross_entropy(logits, targets), jnp.sum(logits.argmax(-1) == targets)])

    def _logits(self, params: Params, batch: MaskedBatch, key: jax.Array | None) -> Any:
        rngs = {} if key is None else {"dropout": key}
        return LayoutLMForMaskedLM(self.config).apply(
            {"params": params}, *batch.inputs, at=batch.positions, train=bool(rngs), rngs=rngs
        )


@dataclasses.dataclass(frozen=True)
class Classification(LayoutLMObjective):
    def loss(self, params: Params, batch: MaskedBatch, key: jax.Array) -> WeightedSum:
        """Cross-entropy at the first token of each window."""
        logits: Any = LayoutLMForSequenceClassification(self.config).apply(
            {"params": params}, *batch.inputs, at=batch.positions, train=True, rngs={"dropout": key}
        )
        return _cross_entropy(logits, batch.targets)


def _cross_entropy(logits: jax.Array, targets: Any) -> WeightedSum:
    counted = targets != IGNORED
    losses = optax.softmax_cross_entropy_with_integer_labels(logits, jnp.maximum(targets, 0))
    return WeightedSum(jnp.sum(losses, where=counted), jnp.sum(counted, dtype=jnp.float32))
