"""Activations and their gradients kept in bf16 between kernels, and computed in float32.

An accelerator spends more time moving them than multiplying them. A CPU keeps float32.
"""

import functools

import jax
import jax.numpy as jnp
from jaxtyping import Array


def applies(dtype: str) -> bool:
    return dtype == "bfloat16" and jax.default_backend() != "cpu"


def _stored(values: Array) -> Array:
    """The barrier stops XLA from dropping the rounding, or computing the values twice."""
    return jax.lax.optimization_barrier(values.astype(jnp.bfloat16))


@jax.custom_vjp
def with_rounded_gradient(values: Array) -> Array:
    return values


with_rounded_gradient.defvjp(
    lambda values: (values, None), lambda _, gradient: (_stored(gradient).astype(gradient.dtype),)
)


@functools.partial(jax.custom_vjp, nondiff_argnums=(3,))
def layer_norm(values: Array, scale: Array, bias: Array, epsilon: float) -> Array:
    """Of a float32 matrix's rows."""
    return _forward(values, scale, bias, epsilon)[0]


def _forward(
    values: Array, scale: Array, bias: Array, epsilon: float
) -> tuple[Array, tuple[Array, ...]]:
    values = _stored(values)
    centred = values.astype(jnp.float32) - values.mean(-1, jnp.float32, keepdims=True)
    factor = jax.lax.rsqrt(jnp.mean(centred**2, axis=-1, keepdims=True) + epsilon)
    normed = centred * factor
    return _stored(normed * scale + bias).astype(jnp.float32), (_stored(normed), factor, scale)


def _backward(_: float, saved: tuple[Array, ...], gradient: Array) -> tuple[Array, ...]:
    normed, factor, scale = (array.astype(jnp.float32) for array in saved)
    gradient = _stored(gradient).astype(jnp.float32)
    of_normed = gradient * scale
    along = jnp.mean(of_normed * normed, axis=-1, keepdims=True)
    of_values = factor * (of_normed - of_normed.mean(axis=-1, keepdims=True) - normed * along)
    return _stored(of_values).astype(jnp.float32), (gradient * normed).sum(0), gradient.sum(0)


layer_norm.defvjp(_forward, _backward)
