"""Flax's basic layers, in the forms that BERT's weights and our kernels need."""

import jax
from flax import linen as nn
from jaxtyping import Array, Float

from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.models.kernels import rounding
from layoutlm_jax.models.kernels.matmul import as_matrix, linear

normal = nn.initializers.normal(0.02)


class Dense(nn.Module):
    features: int
    dtype: str

    @nn.compact
    def __call__(self, inputs: Float[Array, "... width"]) -> Float[Array, "... features"]:
        kernel = self.param("kernel", normal, (inputs.shape[-1], self.features))
        bias = self.param("bias", nn.initializers.zeros, (self.features,))
        outputs = linear(as_matrix(inputs), kernel, self.dtype) + bias
        if rounding.applies(self.dtype):
            outputs = rounding.with_rounded_gradient(outputs)
        return outputs.reshape(*inputs.shape[:-1], self.features)


class _RoundedNorm(nn.Module):
    epsilon: float

    @nn.compact
    def __call__(self, values: Array) -> Array:
        scale = self.param("scale", nn.initializers.ones, values.shape[1:])
        bias = self.param("bias", nn.initializers.zeros, values.shape[1:])
        return rounding.layer_norm(values, scale, bias, self.epsilon)


def layer_norm(values: Array, config: LayoutLMConfig, name: str) -> Array:
    norm: nn.Module
    if rounding.applies(config.dtype):
        norm = _RoundedNorm(config.layer_norm_eps, name=name)
    else:
        norm = nn.LayerNorm(config.layer_norm_eps, use_fast_variance=False, name=name)
    return norm(as_matrix(values)).reshape(values.shape)


def gelu(values: Array) -> Array:
    # Flax defaults to the tanh form; the released weights need erf.
    return values * 0.5 * (1 + jax.lax.erf(values * 0.5**0.5))
