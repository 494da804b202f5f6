"""The arrays that the networks take and give."""

import jax.numpy as jnp
from jaxtyping import Array, Float, Int

Ids = Int[Array, "rows tokens"]
Boxes = Int[Array, "rows tokens 4"]
Segments = Int[Array, "rows tokens"]
LayoutFeatures = Int[Array, "rows tokens columns"]
Hidden = Float[Array, "rows tokens width"]
Slots = Int[Array, "rows slots"]  # Positions of chosen tokens.
Bias = Float[Array, "rows heads tokens tokens"] | None


def select(tokens: Array, at: Slots | None) -> Array:
    """The chosen tokens of each row, or all of them."""
    return tokens if at is None else jnp.asarray(tokens)[jnp.arange(len(at))[:, None], at]
