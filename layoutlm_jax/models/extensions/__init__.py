"""Our additions to LayoutLM, as modules that the encoder is given."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp

from layoutlm_jax.encoding.layout_features import COLUMNS
from layoutlm_jax.models.arrays import Bias, Boxes, Hidden, LayoutFeatures, Segments, Slots
from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.models.extensions.captions import Captions
from layoutlm_jax.models.extensions.spacing import Spacing
from layoutlm_jax.models.extensions.spatial_bias import SpatialBias, pair_features

# The modules' names among the weights. No released checkpoint has them, and they start at zero.
NAMES = frozenset({"captions", "relative_bias", "spacing"})

AttentionBias = Callable[[Slots | None], Bias]


class Extensions(NamedTuple):
    """Where the encoder can be added to. The defaults give the published model.

    `after_embeddings` takes the embeddings and those of the words alone. Each layer calls
    `attention_bias` with its queries' positions. A module made in either belongs to the caller.
    """

    after_embeddings: Callable[[Hidden, Hidden], Hidden] = lambda hidden, words: hidden
    attention_bias: AttentionBias = lambda at: None


def from_config(
    config: LayoutLMConfig, bbox: Boxes, segments: Segments, features: LayoutFeatures | None
) -> Extensions:
    if features is None:
        features = jnp.zeros((*segments.shape, COLUMNS), int)

    def after_embeddings(hidden: Hidden, words: Hidden) -> Hidden:
        if config.captions:
            hidden += Captions(config.dtype, name="captions")(words, features, segments)
        if config.spacing:
            hidden += Spacing(config.hidden_size, config.dtype, name="spacing")(bbox, segments)
        return hidden

    added = Extensions(after_embeddings)
    if config.relative_attention:
        pairs = pair_features(bbox, features).astype(config.dtype)

        def spatial_bias(at: Slots | None) -> Bias:
            module = SpatialBias(config.num_attention_heads, config.dtype, name="relative_bias")
            return module(pairs if at is None else jax.vmap(lambda row, at: row[:, at])(pairs, at))

        added = added._replace(attention_bias=spatial_bias)
    return added
