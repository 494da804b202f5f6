"""Attention within segments, with dropout, and a backward pass written to touch memory little."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from layoutlm_jax.models.arrays import Bias, Segments
from layoutlm_jax.models.kernels.dropout import Seed, dropout
from layoutlm_jax.models.kernels.matmul import (
    as_matrix,
    operand,
    product,
    product_left_transposed,
    product_right_transposed,
)

Heads = Float[Array, "rows heads tokens width"]
# Of the queries and of the keys.
BothSegments = tuple[Segments, Segments]


def attend(
    query: Heads,
    key: Heads,
    value: Heads,
    bias: Bias,
    segments: BothSegments,
    seed: Seed,
    rate: float,
    dtype: str,
    kernel: str = "xla",
) -> Heads:
    """softmax(query · key + bias) · value, where a token sees only those of its own segment."""
    if kernel == "xla":
        return plain_attention(query, key, value, bias, segments, seed, rate, dtype)
    from layoutlm_jax.models.kernels import flash_attention  # Pallas is slow to import.

    return flash_attention.attend(query, key, value, bias, segments, seed, rate, dtype)


@functools.partial(jax.custom_vjp, nondiff_argnums=(6, 7))
def plain_attention(*arguments: Any) -> Heads:
    return _forward(*arguments)[0]


def _forward(
    query: Heads,
    key: Heads,
    value: Heads,
    bias: Bias,
    segments: BothSegments,
    seed: Seed,
    rate: float,
    dtype: str,
) -> tuple[Heads, tuple[Any, ...]]:
    query, key, value = (operand(part, dtype) for part in (query, key, value))
    visible = segments[0][:, None, :, None] == segments[1][:, None, None, :]
    scores = product_right_transposed(query, key, dtype)
    scores = jnp.where(visible, scores if bias is None else scores + bias, -1e30)
    weights = jnp.exp(scores - scores.max(axis=-1, keepdims=True))
    # Dividing the output, not the weights, saves a pass over the tokens x tokens array.
    scale = 1 / weights.sum(axis=-1, keepdims=True)
    kept = dropout(weights, seed, rate).astype(dtype)
    output = product(kept, value, dtype) * scale
    return output, (query, key, value, bias, weights, kept, scale, output)


def _backward(
    rate: float, dtype: str, saved: tuple[Any, ...], gradient: Heads
) -> tuple[Array | None, ...]:
    query, key, value, bias, weights, kept, scale, output = saved
    gradient = gradient * scale
    # Softmax's derivative needs a sum over the keys. This sum over the width is equal, and cheaper.
    mean = jnp.sum(as_matrix(gradient) * as_matrix(output), axis=-1).reshape(scale.shape)
    gradient = operand(gradient, dtype)
    of_scores = kept * product_right_transposed(gradient, value, dtype) - weights * mean
    of_query = product(of_scores, key, dtype)
    of_key = product_left_transposed(query, of_scores, dtype).mT
    of_value = product_left_transposed(gradient, kept, dtype).mT
    return of_query, of_key, of_value, None if bias is None else of_scores, None, None


plain_attention.defvjp(_forward, _backward)
