"""Tells each token the words of its caption and heading, before the first layer.

Attention could learn to find them, but only from far more layouts than a user has.
"""

import functools

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Bool

from layoutlm_jax.encoding.layout_features import (
    CAPTION,
    CATEGORIES,
    FIRST_CATEGORICAL,
    HEADING,
    OVER_TITLE,
    PHRASE,
    TITLE,
)
from layoutlm_jax.models.arrays import Hidden, LayoutFeatures, Segments
from layoutlm_jax.models.kernels.matmul import linear

# Adam moves all weights at about the same rate, so an input's size sets how fast it is learned.
# These let eight one-hot features be learned as fast as a whole embedding.
_WORD_GAIN, _ONE_HOT_GAIN = 0.5, 20


class Captions(nn.Module):
    """What to add to the embeddings. It starts at zero, so released weights still fit."""

    dtype: str

    @nn.compact
    def __call__(self, words: Hidden, features: LayoutFeatures, segments: Segments) -> Hidden:
        words = _WORD_GAIN * jax.nn.standardize(jax.lax.stop_gradient(words))
        together = segments[:, :, None] == segments[:, None]

        def words_of(*columns: int) -> Hidden:
            phrases = (in_phrase(features, column) for column in columns)
            members = together & functools.reduce(jnp.logical_or, phrases)
            count = jnp.maximum(members.sum(axis=-1, keepdims=True), 1)
            return jnp.matmul(members / jnp.sqrt(count), words, precision="highest")

        one_hot = _ONE_HOT_GAIN * jax.nn.one_hot(features[..., FIRST_CATEGORICAL:], CATEGORIES)
        bags = (words_of(CAPTION), words_of(HEADING), words_of(TITLE, OVER_TITLE))
        seen = jnp.hstack([part.reshape(segments.size, -1) for part in (*bags, one_hot)])
        kernel = self.param("kernel", nn.initializers.zeros, (seen.shape[-1], words.shape[-1]))
        return linear(seen, kernel, self.dtype).reshape(words.shape)


def in_phrase(features: LayoutFeatures, column: int) -> Bool[Array, "rows tokens tokens"]:
    """Whether each key is part of the phrase that a query's feature in `column` names."""
    phrase = features[:, :, None, column]
    return (phrase > 0) & (phrase == features[:, None, :, PHRASE])
