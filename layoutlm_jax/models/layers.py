"""Flax's basic layers, in the forms that BERT's weights and our kernels need."""

import jax
from flax import linen as nn
from jaxtyping import Array, Float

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
        return outputs.reshape(*inputs.shape[:-1], self.features)


def layer_norm(values: Array, epsilon: float, name: str) -> Array:
    norm = nn.LayerNorm(epsilon=epsilon, use_fast_variance=False, name=name)
    return norm(as_matrix(values)).reshape(values.shape)


def gelu(values: Array) -> Array:
    # Flax defaults to the tanh form; the released weights need erf.
    return values * 0.5 * (1 + jax.lax.erf(values * 0.5**0.5))
