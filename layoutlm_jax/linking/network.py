"""The network that scores pairs. It runs on `jax.numpy` in training, and on NumPy after that."""

from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from layoutlm_jax.linking.graph import NODE_FEATURES, PAIR_FEATURES, Graph

_WIDTH, _ROUNDS = 48, 3
_RULED_OUT = -1e9
# Before any training, entities of one printed line are one row, and nothing else is related.
_PRIOR = 3.0

Weights = dict[str, Any]


class Logits(NamedTuple):
    """A node picks one earlier partner to `join` and one to `follow`, or in the last place none.

    `link` is for each partner on its own: that it is the node's key.
    """

    join: Any
    follow: Any
    link: Any


def initial_weights(labels: int, seed: int) -> Weights:
    shapes = {"labels": (labels, _WIDTH), "nodes": (NODE_FEATURES, _WIDTH)}
    shapes |= {"pairs": (PAIR_FEATURES, _WIDTH), "ends": (_WIDTH, 2 * _WIDTH)}
    for step in range(_ROUNDS):
        shapes |= {f"{step}.nodes": (3 * _WIDTH, _WIDTH), f"{step}.ends": (_WIDTH, 2 * _WIDTH)}
        shapes |= {f"{step}.pairs": (_WIDTH, _WIDTH)}
    random = np.random.default_rng(seed)
    weights = {name: random.normal(0, shape[0] ** -0.5, shape) for name, shape in shapes.items()}
    weights["labels"] *= labels**0.5 / 2
    weights |= {"pair_scores": np.zeros((_WIDTH, 3)), "alone_scores": np.zeros((_WIDTH, 2))}
    return {name: weight.astype(np.float32) for name, weight in weights.items()}


def logits(weights: Weights, graph: Graph, xp: ModuleType = np) -> Logits:
    """Pairs inform their nodes and nodes their pairs, so a key knows if it has a better value."""
    is_pair = graph.is_pair[..., None].astype(np.float32)

    def normalized(states: Any) -> Any:
        return states / xp.sqrt((states * states).mean(axis=-1, keepdims=True) + 1e-3)

    def told(pairs: Any, nodes: Any, step: str) -> Any:
        ends = nodes @ weights[f"{step}ends"]
        flat = pairs.reshape(-1, pairs.shape[-1]) @ weights[f"{step}pairs"]
        inputs = flat.reshape(*graph.partners.shape, -1) + ends[:, None, :_WIDTH]
        return xp.maximum(inputs + ends[:, _WIDTH:][graph.partners], 0) * is_pair

    nodes = normalized(graph.nodes @ weights["nodes"] + weights["labels"][graph.labels])
    pairs = told(graph.pairs, nodes / 2, "")
    for step in range(_ROUNDS):
        seen = xp.concatenate([nodes, pairs.max(axis=1), pairs.mean(axis=1)], axis=-1)
        nodes = normalized(nodes + xp.maximum(seen @ weights[f"{step}.nodes"], 0))
        pairs = pairs + told(pairs, nodes / 2, f"{step}.") / 2
    scores, alone = pairs @ weights["pair_scores"] - _PRIOR, nodes @ weights["alone_scores"]

    def choice(index: int, allowed: Any, prior: Any) -> Any:
        options = xp.where(allowed, scores[..., index] + prior, _RULED_OUT)
        return xp.concatenate([options, alone[:, index, None]], axis=1)

    return Logits(
        choice(0, graph.may_join, 0),
        choice(1, graph.may_follow, 2 * _PRIOR * graph.same_line),
        xp.where(graph.is_pair, scores[..., 2], _RULED_OUT),
    )
