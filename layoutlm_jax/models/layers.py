"""Flax's basic layers, in the forms that BERT's weights and our kernels need."""

import jax
import jax.numpy as jnp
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


class _Norm(nn.Module):
    config: LayoutLMConfig

    @nn.compact
    def __call__(self, values: Array) -> Array:
        scale = self.param("scale", nn.initializers.ones, values.shape[1:])
        bias = self.param("bias", nn.initializers.zeros, values.shape[1:])
        norm = rounding.layer_norm if rounding.applies(self.config.dtype) else normalized
        return norm(values, scale, bias, self.config.layer_norm_eps)


def layer_norm(values: Array, config: LayoutLMConfig, name: str) -> Array:
    return _Norm(config, name=name)(as_matrix(values)).reshape(values.shape)


# These two are jitted so that they are traced once, and keep their names for the ONNX export.
@jax.jit
def normalized(values: Array, scale: Array, bias: Array, epsilon: float) -> Array:
    centred = values - values.mean(axis=-1, keepdims=True)
    variance = jnp.square(centred).mean(axis=-1, keepdims=True)
    return centred * (jax.lax.rsqrt(variance + epsilon) * scale) + bias


@jax.jit
def gelu(values: Array) -> Array:
    # Flax defaults to the tanh form; the released weights need erf.
    return values * 0.5 * (1 + jax.lax.erf(values * 0.5**0.5))
