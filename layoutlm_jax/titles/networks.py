"""The paper's two networks, which read text alone: their vocabularies, loss and answers."""

import collections
import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import linen as nn
from flax.traverse_util import flatten_dict, unflatten_dict
from jaxtyping import Array, Float, Int

from layoutlm_jax.titles.bilstm import BiLSTM
from layoutlm_jax.titles.blocks import Block
from layoutlm_jax.titles.char_cnn import CharCNN
from layoutlm_jax.titles.features import TOKEN
from layoutlm_jax.titles.saved import TitleModel
from layoutlm_jax.training.task import Objective, Params, WeightedSum

BATCH = 256  # When answering.
# Id 0 is padding. A symbol outside the vocabulary is known by its shape alone.
_SHAPES = ("<start>", "<end>", "<cut>", "<digits>", "<CAPITALS>", "<Capital>", "<lower>", "<sign>")


class Batch(NamedTuple):
    ids: Int[Array, "blocks length"]
    is_title: Float[Array, " blocks"]
    weights: Float[Array, " blocks"]


@dataclasses.dataclass(frozen=True)
class TitleObjective(Objective):
    network: nn.Module

    def loss(self, params: Params, batch: Batch, key: jax.Array) -> WeightedSum:
        logits = self.network.apply(
            {"params": params}, batch.ids, train=True, rngs={"dropout": key}
        )
        losses = optax.sigmoid_binary_cross_entropy(logits, batch.is_title)
        return WeightedSum(total=jnp.sum(losses * batch.weights), weight=jnp.sum(batch.weights))


def untrained(
    kind: str, blocks: Sequence[Block], *, length: int, min_count: int, seed: int, **sizes: Any
) -> TitleModel:
    """Random weights, and the symbols that occur at least `min_count` times in these blocks."""
    counts = collections.Counter(
        symbol for block in blocks for symbol in _symbols(kind, block.text, length)
    )
    known = sorted(
        symbol for symbol, count in counts.items() if count >= min_count and symbol not in _SHAPES
    )
    model = TitleModel(kind, {"length": length, "symbols": [*_SHAPES, *known], "sizes": sizes}, {})
    variables = _initial(network(model), jax.random.key(seed), np.ones((1, length), np.int32))
    return with_params(model, variables["params"])


def network(model: TitleModel) -> nn.Module:
    # Rounded up, so that seeds and folds, whose vocabularies differ a little, compile once.
    rows = -(-(len(model.settings["symbols"]) + 1) // 128) * 128
    return {"bilstm": BiLSTM, "cnn": CharCNN}[model.kind](rows, **model.settings["sizes"])


def params(model: TitleModel) -> Params:
    return unflatten_dict(model.arrays, sep=".")


def with_params(model: TitleModel, weights: Params) -> TitleModel:
    arrays = {name: np.array(array) for name, array in flatten_dict(weights, sep=".").items()}
    return dataclasses.replace(model, arrays=arrays)


def encode(model: TitleModel, blocks: Sequence[Block]) -> Int[np.ndarray, "blocks length"]:
    length = model.settings["length"]
    index = {symbol: number for number, symbol in enumerate(model.settings["symbols"], 1)}
    ids = np.zeros((len(blocks), length), np.int32)
    for row, block in zip(ids, blocks, strict=True):
        symbols = _symbols(model.kind, block.text, length)
        row[: len(symbols)] = [index.get(symbol) or index[_shape(symbol)] for symbol in symbols]
    return ids


def probabilities(module: nn.Module, weights: Params, ids: np.ndarray) -> np.ndarray:
    padded = np.pad(ids, ((0, -len(ids) % BATCH), (0, 0)), mode="edge")
    batches = [_answer(module, weights, batch) for batch in padded.reshape(-1, BATCH, ids.shape[1])]
    return np.concatenate(batches)[: len(ids)]


def confidence(model: TitleModel, blocks: Sequence[Block]) -> np.ndarray:
    return probabilities(network(model), jax.device_put(params(model)), encode(model, blocks))


@functools.partial(jax.jit, static_argnums=0)
def _initial(module: nn.Module, key: jax.Array, ids: jax.Array) -> Any:
    return module.init(key, ids)


@functools.partial(jax.jit, static_argnums=0)
def _answer(module: nn.Module, weights: Params, ids: jax.Array) -> jax.Array:
    return jax.nn.sigmoid(jnp.asarray(module.apply({"params": weights}, ids)))


def _symbols(kind: str, text: str, length: int) -> list[str]:
    """Words or characters. A long block loses its middle, because its last mark tells much."""
    symbols = ["<start>", *(text if kind == "cnn" else TOKEN.findall(text)), "<end>"]
    if len(symbols) <= length:
        return symbols
    tail = length // 4
    return [*symbols[: length - tail - 1], "<cut>", *symbols[len(symbols) - tail :]]


def _shape(symbol: str) -> str:
    if symbol[0].isdigit():
        return "<digits>"
    if symbol[0].isupper():
        return "<CAPITALS>" if symbol.isupper() else "<Capital>"
    return "<lower>" if symbol[0].isalpha() else "<sign>"
