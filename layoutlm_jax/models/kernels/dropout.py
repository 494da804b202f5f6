"""Dropout from an integer hash. On a CPU, JAX's own random bits would cost a third of a step."""

import math

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, UInt32

Seed = UInt32[Array, "2"]


def keep_mask(seed: Seed, shape: tuple[int, ...], rate: float) -> Bool[Array, "..."]:
    return is_kept(jnp.arange(math.prod(shape), dtype=jnp.uint32).reshape(shape), seed, rate)


def is_kept(index: UInt32[Array, "..."], seed: Seed, rate: float) -> Bool[Array, "..."]:
    """Of the elements at these places in the flattened array."""
    bits = index + seed[0]
    # Two rounds of shift, xor and multiply, with the constants of MurmurHash3's finalizer.
    bits = (bits ^ (bits >> 16)) * np.uint32(0x85EBCA6B) + seed[1]
    bits = (bits ^ (bits >> 13)) * np.uint32(0xC2B2AE35)
    return bits >= np.uint32(int(rate * 2**32))


def dropout(values: Array, seed: Seed, rate: float) -> Array:
    if not rate:
        return values
    return jnp.where(keep_mask(seed, values.shape, rate), values * (1 / (1 - rate)), 0)
