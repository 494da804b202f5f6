"""Tells each token the words of its caption and heading, before the first layer.

Attention could find them, but has to learn how from many more layouts than a firm has.
"""

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Bool, Float, Int

from layoutlm_jax.cues import CAPTION, FIRST_TRAIT, HEADING, OVER_TITLE, PHRASE, TITLE, TRAIT_VALUES
from layoutlm_jax.models.attention import Segments
from layoutlm_jax.models.matmul import linear

Cues = Int[Array, "rows tokens columns"]
Hidden = Float[Array, "rows tokens width"]

# Adam moves every weight at about one rate. These make a few traits count like a whole embedding.
_WORD_GAIN, _TRAIT_GAIN = 0.5, 20


class Captions(nn.Module):
    """What to add to the embeddings. It starts at zero, so released weights still fit."""

    dtype: str

    @nn.compact
    def __call__(self, words: Hidden, cues: Cues, segments: Segments) -> Hidden:
        words = _WORD_GAIN * jax.nn.standardize(jax.lax.stop_gradient(words))
        together = segments[:, :, None] == segments[:, None]

        def words_of(*columns: int) -> Hidden:
            members = together & jnp.stack([in_phrase(cues, c) for c in columns]).any(axis=0)
            count = jnp.maximum(members.sum(axis=-1, keepdims=True), 1)
            return jnp.matmul(members / jnp.sqrt(count), words, precision="highest")

        traits = _TRAIT_GAIN * jax.nn.one_hot(cues[..., FIRST_TRAIT:], TRAIT_VALUES)
        bags = (words_of(CAPTION), words_of(HEADING), words_of(TITLE, OVER_TITLE))
        seen = jnp.hstack([part.reshape(segments.size, -1) for part in (*bags, traits)])
        kernel = self.param("kernel", nn.initializers.zeros, (seen.shape[-1], words.shape[-1]))
        return linear(seen, kernel, self.dtype).reshape(words.shape)


def in_phrase(cues: Cues, column: int) -> Bool[Array, "rows tokens tokens"]:
    """Whether each key is part of the phrase that a query's cue names."""
    phrase = cues[:, :, None, column]
    return (phrase > 0) & (phrase == cues[:, None, :, PHRASE])
