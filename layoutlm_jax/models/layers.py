"""Flax's basic layers, in the forms that BERT's weights and our kernels need."""

import jax
from flax import linen as nn
from jaxtyping import Array, Float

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


class _Norm(nn.LayerNorm):
    """Flax's, or the rounded one if the `config` of the module that it is in calls for that."""

    @nn.compact
    def __call__(self, values: Array) -> Array:  # type: ignore[override]
        if not rounding.applies(getattr(getattr(self.parent, "config", None), "dtype", "")):
            return super().__call__(values)
        scale = self.param("scale", self.scale_init, values.shape[1:])
        bias = self.param("bias", self.bias_init, values.shape[1:])
        return rounding.layer_norm(values, scale, bias, self.epsilon)


def layer_norm(values: Array, epsilon: float, name: str) -> Array:
    norm = _Norm(epsilon=epsilon, use_fast_variance=False, name=name)
    return norm(as_matrix(values)).reshape(values.shape)


def gelu(values: Array) -> Array:
    # Flax defaults to the tanh form; the released weights need erf.
    return values * 0.5 * (1 + jax.lax.erf(values * 0.5**0.5))
