"""Tells each token how its word and its line are spaced from their neighbours.

On a form, a gap or a change of size is often all that ends an entity. LayoutLM would have to find
that as the difference of two learned positions.
"""

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen as nn
from jaxtyping import Array, Bool, Float

from layoutlm_jax.models.arrays import Boxes, Hidden, Ids, Segments, select
from layoutlm_jax.models.kernels.matmul import as_matrix, linear

# As in captions.py, an input's size sets how fast it is learned.
_GAIN = 5
# Lengths are in the window's mean word height. A wider gap than this starts a new line.
_WORD_GAP = 1.2
# A measure is given as its shares of the two knots that it lies between.
_ACROSS = (-20, -5, -1, 0, 0.25, 0.5, 0.8, 1.2, 2, 4, 10)
_DOWN = (-2, -1, -0.4, -0.15, 0, 0.15, 0.4, 0.8, 1.2, 1.6, 2.5, 5)
_INDENT = (-20, -5, -1, 0, 1, 5, 20)
_RATIO = (0.5, 0.7, 0.85, 1, 1.2, 1.5, 2)
_LENGTH = (0, 1, 2, 4, 8, 16, 32, 64)
_PLACE = (0, 100, 200, 350, 500, 650, 800, 900, 1000)


class Spacing(nn.Module):
    """What to add to the embeddings. It starts at zero, so released weights still fit."""

    width: int
    dtype: str

    @nn.compact
    def __call__(self, bbox: Boxes, segments: Segments) -> Hidden:
        shares = [_shares(*measure) for measure in _measures(bbox, segments)]
        seen = _GAIN * as_matrix(jnp.concatenate(shares, axis=-1))
        kernel = self.param("kernel", nn.initializers.zeros, (seen.shape[-1], self.width))
        return linear(seen, kernel, self.dtype).reshape(*segments.shape, self.width)


def _measures(bbox: Boxes, segments: Segments) -> list[tuple[Array, tuple[float, ...]]]:
    boxes = jnp.asarray(bbox, jnp.float32)
    left, top, right, bottom = jnp.unstack(boxes, axis=-1)
    height, level = jnp.maximum(bottom - top, 1), (top + bottom) / 2
    together = segments[:, :, None] == segments[:, None]
    unit = (together * height[:, None]).sum(axis=-1) / together.sum(axis=-1)

    def previous(values: Array) -> Array:
        return jnp.roll(values, 1, axis=1)

    def beside(at: Ids) -> Ids:
        """Windows share rows, so a neighbour in another window is replaced by the token itself."""
        own = jnp.arange(at.shape[1])
        at = at.clip(0, own[-1])
        return jnp.where(select(segments, at) == segments, at, own)

    new_window = segments != previous(segments)
    new_word = new_window | (boxes != previous(boxes)).any(axis=-1)
    is_far = (left - previous(right) > _WORD_GAP * unit) | (left < previous(left))
    is_off_level = jnp.abs(level - previous(level)) > 0.6 * jnp.maximum(height, previous(height))
    word_first, word_last = _runs(new_word)
    line_first, line_last = _runs(new_window | new_word & (is_far | is_off_level))
    line_left, line_right = select(left, line_first), select(right, line_last)
    width = (line_right - line_left) / unit

    measures: list[tuple[Array, tuple[float, ...]]] = [
        (height / unit, _RATIO),
        (width, _LENGTH),
        ((left - line_left) / unit, _LENGTH),
        ((line_right - right) / unit, _LENGTH),
        *((place, _PLACE) for place in (line_left, line_right, level)),
    ]
    for sign, word, line in (
        (1, word_first - 1, line_first - 1),
        (-1, word_last + 1, line_last + 1),
    ):
        word, line = beside(word), beside(line)
        gap = left - select(right, word) if sign > 0 else select(left, word) - right
        measures += [
            (gap / unit, _ACROSS),
            (sign * (level - select(level, word)) / unit, _DOWN),
            (height / select(height, word), _RATIO),
            ((line_left - select(line_left, line)) / unit, _INDENT),
            (sign * (level - select(level, line)) / unit, _DOWN),
            (select(width, line), _LENGTH),
        ]
    return measures


def _runs(starts: Bool[Array, "rows tokens"]) -> tuple[Ids, Ids]:
    """The first and the last token of each token's run."""
    own = jnp.arange(starts.shape[1])
    ends = jnp.where(jnp.roll(starts, -1, axis=1), own, own[-1])
    return jax.lax.cummax(own * starts, axis=1), jax.lax.cummin(ends, axis=1, reverse=True)


def _shares(values: Array, knots: tuple[float, ...]) -> Float[Array, "rows tokens knots"]:
    passed = ((values[..., None] - np.array(knots[:-1])) / np.diff(knots)).clip(0, 1)
    return -jnp.diff(passed, prepend=1.0, append=0.0)
