"""A user's own loss, on the outputs of any network."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Int, Shaped

from layoutlm_jax.encoding.packing import Inputs
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.models.heads import LayoutLMWithHead
from layoutlm_jax.training.objectives import LayoutLMObjective
from layoutlm_jax.training.task import Params, WeightedSum


class TargetBatch(NamedTuple):
    """Each word's target is at its first token, where `counted` is 1. Other targets are 0."""

    inputs: Inputs
    targets: Shaped[np.ndarray, "rows tokens ..."]
    counted: Int[np.ndarray, "rows tokens"]

    def cut(self, length: int) -> "TargetBatch":
        tokens = (slice(None),) * (self.counted.ndim - 1) + (slice(length),)
        return TargetBatch(self.inputs.cut(length), self.targets[tokens], self.counted[tokens])


@dataclasses.dataclass(frozen=True)
class OwnObjective(LayoutLMObjective):
    """`token_losses` takes outputs and targets. Like the network, it must be hashable."""

    network: LayoutLMWithHead
    token_losses: Callable[[Any, Any], Any]

    def loss(self, params: Params, batch: TargetBatch, key: jax.Array) -> WeightedSum:
        network, rngs = self.network.clone(config=self.config), {"dropout": key}
        outputs = network.apply({"params": params}, *batch.inputs, train=True, rngs=rngs)
        total = counted_sum(self.token_losses(outputs, batch.targets), batch, "loss")
        return WeightedSum(total, jnp.sum(batch.counted, dtype=jnp.float32))


def counted_sum(values: Any, batch: TargetBatch, name: str) -> jax.Array:
    if jnp.shape(values) != batch.counted.shape:
        raise LayoutLMError(
            f"The task's {name} has the shape {jnp.shape(values)}. Give one value a token, "
            f"{batch.counted.shape}; the mean over words is taken for you."
        )
    return jnp.sum(values, where=batch.counted > 0, dtype=jnp.float32)
