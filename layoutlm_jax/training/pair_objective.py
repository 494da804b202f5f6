"""The loss that the linker is trained on."""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Bool, Float

from layoutlm_jax.linking import network
from layoutlm_jax.linking.graph import Graph
from layoutlm_jax.training.task import Objective, Params, WeightedSum


class PairBatch(NamedTuple):
    """A graph with the right answers, and for each node the weights of the three losses."""

    graph: Graph
    joins: Bool[np.ndarray, "nodes partners"]
    follows: Bool[np.ndarray, "nodes partners"]
    links: Bool[np.ndarray, "nodes partners"]
    weights: Float[np.ndarray, "nodes 3"]


@dataclasses.dataclass(frozen=True)
class Linking(Objective):
    def loss(self, params: Params, batch: PairBatch, key: jax.Array) -> WeightedSum:
        logits = jax.vmap(lambda graph: network.logits(params, graph, jnp))(batch.graph)
        links = optax.sigmoid_binary_cross_entropy(logits.link, batch.links).sum(axis=-1)
        losses = [_missing(logits.join, batch.joins), _missing(logits.follow, batch.follows), links]
        total = jnp.sum(jnp.stack(losses, axis=-1) * batch.weights)
        return WeightedSum(total, jnp.sum(batch.weights.max(axis=-1)))


def _missing(logits: jax.Array, right: Any) -> jax.Array:
    """Cross-entropy of picking any right partner or, where there is none, no partner."""
    right = jnp.concatenate([right, ~right.any(axis=-1, keepdims=True)], axis=-1)
    return jax.nn.logsumexp(logits, axis=-1) - jax.nn.logsumexp(jnp.where(right, logits, -1e9), -1)
