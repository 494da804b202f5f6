"""A bias on attention from how two tokens relate, in place and in value.

LayoutLM is given only absolute positions. From a few layouts it can hardly learn that a caption is
on the same row, or that the amount to the right is the larger one.
"""

import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float

from layoutlm_jax.encoding.layout_features import CAPTION, HEADING, PHRASE, RANK
from layoutlm_jax.models.arrays import Boxes, LayoutFeatures
from layoutlm_jax.models.extensions.captions import in_phrase
from layoutlm_jax.models.kernels.matmul import linear

PairFeatures = Float[Array, "rows features tokens tokens"]

# Adam moves a weight by about the learning rate a step, too slowly to reach the size of a logit.
_GAIN = 200
# On the 0-1000 grid: about a column's width, and a few lines.
_NEAR_ACROSS, _NEAR_DOWN = 150, 50


def pair_features(bbox: Boxes, features: LayoutFeatures) -> PairFeatures:
    """From 0 to 1 for each query and key."""
    boxes = jnp.asarray(bbox, jnp.float32)
    left, top, right, bottom = jnp.unstack(boxes[:, :, None], axis=-1)
    key_left, key_top, key_right, key_bottom = jnp.unstack(boxes[:, None], axis=-1)
    down = (key_top + key_bottom - top - bottom) / 2
    gap = jnp.maximum(key_left - right, left - key_right)
    height = jnp.maximum(bottom - top + key_bottom - key_top, 2) / 2

    # Soft, since a scan's rows are seldom level.
    row = jnp.exp(-2 * (down / height) ** 2)
    column = (gap < 0) * (1 - row)
    before, after = row * (key_right <= left), row * (key_left >= right)
    above, below = column * (down < 0), column * (down > 0)
    near_across = jnp.exp(-jnp.maximum(gap, 0) / _NEAR_ACROSS)
    near_down = jnp.exp(-jnp.abs(down) / _NEAR_DOWN)

    rank, key_rank = features[:, :, None, RANK], features[:, None, :, RANK]
    comparable, is_text = rank * key_rank > 0, key_rank == 0
    excess = jnp.abs(key_rank) - jnp.abs(rank)
    equal, larger, smaller = (comparable & test for test in (excess == 0, excess > 0, excess < 0))
    each = (
        *(before, after, before * near_across, after * near_across, before * is_text),
        *(above, below, above * near_down, below * near_down, above * is_text),
        *(near_down, near_down * near_across, near_down * (down < 0) * is_text),
        *(equal & (gap + jnp.abs(down) > 0), larger, smaller),
        *(in_phrase(features, column) for column in (PHRASE, CAPTION, HEADING)),
    )
    return jnp.stack(each, axis=1, dtype=jnp.float32)


class SpatialBias(nn.Module):
    """Each head's own mix of the pair features. It starts at zero, as released weights need."""

    heads: int
    dtype: str

    @nn.compact
    def __call__(self, pairs: PairFeatures) -> Float[Array, "rows heads tokens tokens"]:
        rows, count, *tokens = pairs.shape
        weights = self.param("weight", nn.initializers.zeros, (self.heads, count))
        flat = pairs.swapaxes(0, 1).reshape(count, -1)
        bias = linear(_GAIN * weights, flat, self.dtype)
        return bias.reshape(self.heads, rows, *tokens).swapaxes(0, 1)
