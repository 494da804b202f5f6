"""Matrix products with bf16 inputs and float32 sums, in the backward pass too.

XLA's CPU backend has bf16 kernels only for a · b and a · bᵀ in the usual layout. It likes to fold
transposes into products, and the forms that result run at half speed or not at all. Barriers here
keep the two apart; they cost nothing at run time.
"""

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array

from layoutlm_jax.models.kernels import rounding


def as_matrix(a: Array) -> Array:
    """All axes but the last as one. On a CPU, sums are far slower over an array of one row."""
    return a.reshape(-1, a.shape[-1])


def with_rounded_kernels(params: Any, dtype: str) -> Any:
    """The encoder's matrices in `dtype`, so that no product has to round them again."""

    def rounded(path: Any, weight: Array) -> Array:
        in_encoder_matmul = path[0].key == "layoutlm" and path[-1].key == "kernel"
        return weight.astype(dtype) if in_encoder_matmul else weight

    return jax.tree.map_with_path(rounded, params)


def product(a: Array, b: Array, dtype: str, subscripts: str = "...mk,...kn->...mn") -> Array:
    """a · b"""
    # Accelerators round float32 inputs unless told not to, which would break parity.
    precision = "highest" if dtype == "float32" else None
    a, b = a.astype(dtype), b.astype(dtype)
    return _barrier(
        jnp.einsum(subscripts, a, b, precision=precision, preferred_element_type=jnp.float32)
    )


def product_right_transposed(a: Array, b: Array, dtype: str) -> Array:
    """a · bᵀ"""
    return product(a, b, dtype, "...mk,...nk->...mn")


def product_left_transposed(a: Array, b: Array, dtype: str) -> Array:
    """aᵀ · b"""
    return product(operand(a.mT, dtype), b, dtype)


def operand(a: Array, dtype: str) -> Array:
    """`a` in `dtype` and the usual layout. Flattening is what makes a transpose a real copy."""
    return _barrier(a.astype(dtype).ravel()).reshape(a.shape)


def _barrier(a: Array) -> Array:
    return jax.lax.optimization_barrier(a) if jax.default_backend() == "cpu" else a


@functools.partial(jax.custom_vjp, nondiff_argnums=(2, 3))
def linear(inputs: Array, weights: Array, dtype: str, transposed: bool = False) -> Array:
    """inputs · weights, or inputs · weightsᵀ, with gradients that are computed in `dtype` too."""
    if rounding.applies(dtype):
        weights = weights.astype(dtype)
        outputs = inputs.astype(dtype) @ (weights.mT if transposed else weights)
        return jax.lax.optimization_barrier(outputs).astype(jnp.float32)
    return (product_right_transposed if transposed else product)(inputs, weights, dtype)


def _forward(
    inputs: Array, weights: Array, dtype: str, transposed: bool
) -> tuple[Array, tuple[Array, Array]]:
    return linear(inputs, weights, dtype, transposed), (inputs.astype(dtype), weights)


def _backward(
    dtype: str, transposed: bool, saved: tuple[Array, Array], gradient: Array
) -> tuple[Array, Array]:
    inputs, weights = saved
    left, right = (gradient, inputs) if transposed else (inputs, gradient)
    of_weights = product_left_transposed(left, right, dtype).astype(weights.dtype)
    return linear(gradient, weights, dtype, not transposed), of_weights


linear.defvjp(_forward, _backward)
