"""Matrix products with bf16 inputs and float32 sums, in the backward pass too."""

import functools

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float

normal = nn.initializers.normal(0.02)


class Dense(nn.Module):
    features: int
    dtype: str

    @nn.compact
    def __call__(self, inputs: Float[Array, "... width"]) -> Float[Array, "... features"]:
        kernel = self.param("kernel", normal, (inputs.shape[-1], self.features))
        bias = self.param("bias", nn.initializers.zeros, (self.features,))
        outputs = matmul(inputs.reshape(-1, inputs.shape[-1]), kernel, self.dtype) + bias
        return outputs.reshape(*inputs.shape[:-1], self.features)


def product(a: Array, b: Array, dtype: str, subscripts: str = "...mk,...kn->...mn") -> Array:
    """a · b"""
    # Accelerators round float32 inputs unless told not to, which would break parity.
    precision = "highest" if dtype == "float32" else None
    a, b = a.astype(dtype), b.astype(dtype)
    return jnp.einsum(subscripts, a, b, precision=precision, preferred_element_type=jnp.float32)


def product_right_transposed(a: Array, b: Array, dtype: str) -> Array:
    """a · bᵀ. Given `b.T`, XLA's CPU backend would widen both sides to float32."""
    return product(a, b, dtype, "...mk,...nk->...mn")


def product_left_transposed(a: Array, b: Array, dtype: str) -> Array:
    """aᵀ · b, a form for which XLA's CPU backend has no bf16 kernel."""
    return product(transposed(a.astype(dtype)), b, dtype)


def transposed(a: Array) -> Array:
    """On a CPU, a real copy, which XLA cannot fold into the product that follows."""
    if jax.default_backend() != "cpu":
        return a.mT
    # Unless it is flattened, the copy has a layout that again rules out the bf16 kernel.
    return jax.lax.optimization_barrier(a.mT.ravel()).reshape(a.mT.shape)


@functools.partial(jax.custom_vjp, nondiff_argnums=(2,))
def matmul(a: Float[Array, "m k"], b: Float[Array, "k n"], dtype: str) -> Float[Array, "m n"]:
    """`product`, whose gradients are also computed from `dtype` inputs. `a` is float32."""
    return product(a, b, dtype)


def _forward(a: Array, b: Array, dtype: str) -> tuple[Array, tuple[Array, Array]]:
    return product(a, b, dtype), (a.astype(dtype), b)


def _backward(dtype: str, saved: tuple[Array, Array], gradient: Array) -> tuple[Array, Array]:
    a, b = saved
    of_a = product_right_transposed(gradient, b, dtype)
    return of_a, product_left_transposed(a, gradient, dtype).astype(b.dtype)


matmul.defvjp(_forward, _backward)
