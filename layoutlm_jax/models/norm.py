"""Layer norm with a written-out backward pass.

XLA's CPU backend fuses the automatic one's products into its sums, which then run ten times slower.
"""

import functools

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float

from layoutlm_jax.models.matmul import barrier


class LayerNorm(nn.Module):
    epsilon: float

    @nn.compact
    def __call__(self, inputs: Float[Array, "... width"]) -> Float[Array, "... width"]:
        width = inputs.shape[-1]
        scale = self.param("scale", nn.initializers.ones, (width,))
        bias = self.param("bias", nn.initializers.zeros, (width,))
        return _norm(inputs.reshape(-1, width), scale, bias, self.epsilon).reshape(inputs.shape)


@functools.partial(jax.custom_vjp, nondiff_argnums=(3,))
def _norm(inputs: Array, scale: Array, bias: Array, epsilon: float) -> Array:
    return _forward(inputs, scale, bias, epsilon)[0]


def _forward(
    inputs: Array, scale: Array, bias: Array, epsilon: float
) -> tuple[Array, tuple[Array, ...]]:
    centred = inputs - _mean(inputs)
    shrink = jax.lax.rsqrt(_mean(centred**2) + epsilon)
    normal = centred * shrink
    return normal * scale + bias, (normal, shrink, scale)


def _backward(_: float, saved: tuple[Array, ...], gradient: Array) -> tuple[Array, ...]:
    normal, shrink, scale = saved
    scaled = gradient * scale
    of_inputs = shrink * (scaled - _mean(scaled) - normal * _mean(scaled * normal))
    return of_inputs, _sum(gradient * normal, 0), _sum(gradient, 0)


def _mean(values: Array) -> Array:
    return _sum(values, 1)[:, None] / values.shape[1]


def _sum(values: Array, axis: int) -> Array:
    return jnp.sum(barrier(values), axis)


_norm.defvjp(_forward, _backward)
