"""The LayoutLM encoder: BERT, with each token's box added to its embedding."""

from collections.abc import Callable
from typing import ClassVar

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, UInt32

from layoutlm_jax.models import extensions
from layoutlm_jax.models.arrays import Boxes, Hidden, Ids, LayoutFeatures, Segments, Slots, select
from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.models.input_checks import check_inputs
from layoutlm_jax.models.kernels.attention import attend
from layoutlm_jax.models.kernels.dropout import dropout
from layoutlm_jax.models.layers import Dense, gelu, layer_norm, normal
from layoutlm_jax.models.pretrained import Pretrained


class LayoutLM(Pretrained):
    """Hidden states of tokens with boxes on the 0-1000 grid.

    `attention_mask` and `token_type_ids` are as in transformers. For packed rows, tokens attend
    only to those with the same `segment_ids`. With `train`, pass `rngs={"dropout": key}`. With
    `at`, the result has only those tokens of each row, which spares the last layer the others.

    A box or an id that has no embedding is a LayoutLMError. Under `jax.jit`, where values cannot
    be seen, it gets the nearest one that there is.

    `extend` supplies any additions to the published model. Only they read `cues`, the layout
    features.
    """

    extend: Callable[..., extensions.Extensions] = extensions.from_config

    is_encoder: ClassVar[bool] = True
    has_labels: ClassVar[bool] = False

    @nn.compact
    def __call__(
        self,
        input_ids: Ids,
        bbox: Boxes,
        segment_ids: Segments | None = None,
        position_ids: Ids | None = None,
        cues: LayoutFeatures | None = None,
        *,
        attention_mask: Segments | None = None,
        token_type_ids: Ids | None = None,
        at: Slots | None = None,
        train: bool = False,
    ) -> Hidden:
        config = self.config
        check_inputs(config, input_ids, bbox, position_ids, token_type_ids)
        if segment_ids is None:
            segment_ids = jnp.ones(input_ids.shape, int)
        # A hidden token is in no query's segment.
        keys = segment_ids if attention_mask is None else jnp.where(attention_mask, segment_ids, -1)
        if position_ids is None:
            position_ids = jnp.arange(input_ids.shape[-1])[None]
        shape = (1 + config.num_hidden_layers, 3, 2)
        seeds = jax.random.bits(self.make_rng("dropout"), shape) if train else jnp.zeros(shape)
        added = self.extend(config, bbox, keys, cues)

        embeddings = Embeddings(config, name="embeddings")
        hidden, words = embeddings(input_ids, bbox, position_ids, token_type_ids)
        hidden = added.after_embeddings(hidden, words)
        hidden = dropout(hidden, seeds[0, 0], config.hidden_dropout_prob * train)
        layer = nn.remat(Layer) if config.rematerialize else Layer
        for index in range(config.num_hidden_layers):
            is_last = index == config.num_hidden_layers - 1
            hidden = layer(config, train, added.attention_bias, name=f"layer_{index}")(
                hidden, (segment_ids, keys), at if is_last else None, seeds[1 + index]
            )
        return hidden


class Embeddings(nn.Module):
    config: LayoutLMConfig

    @nn.compact
    def __call__(
        self, input_ids: Ids, bbox: Boxes, position_ids: Ids, type_ids: Ids | None
    ) -> tuple[Hidden, Hidden]:
        """The whole embeddings, and those of the words alone."""
        config = self.config

        def table(name: str, rows: int) -> Callable[[Ids], Hidden]:
            embed = nn.Embed(rows, config.hidden_size, embedding_init=normal, name=name)
            return lambda ids: embed(jnp.clip(ids, 0, rows - 1))

        x, y, height, width = (table(name, config.max_2d_position_embeddings) for name in "xyhw")
        left, top, right, bottom = jnp.unstack(jnp.asarray(bbox), axis=-1)
        type_ids = jnp.zeros((1, 1), int) if type_ids is None else type_ids
        words = table("word", config.vocab_size)(input_ids)
        text = (
            words
            + table("position", config.max_position_embeddings)(position_ids)
            + table("token_type", config.type_vocab_size)(type_ids)
        )
        layout = (
            x(left) + y(top) + x(right) + y(bottom) + height(bottom - top) + width(right - left)
        )
        return layer_norm(text + layout, config, "norm"), words


class Layer(nn.Module):
    """Self-attention, then a feed-forward block, each with a residual and a norm after it."""

    config: LayoutLMConfig
    train: bool
    attention_bias: extensions.AttentionBias

    @nn.compact
    def __call__(
        self,
        hidden: Hidden,
        segments: tuple[Segments, Segments],
        at: Slots | None,
        seeds: UInt32[Array, "3 2"],
    ) -> Hidden:
        config = self.config
        rate = config.hidden_dropout_prob * self.train

        attended = dropout(self._self_attention(hidden, segments, at, seeds[0]), seeds[1], rate)
        hidden = layer_norm(select(hidden, at) + attended, config, "attention_norm")

        inner = gelu(Dense(config.intermediate_size, config.dtype, name="intermediate")(hidden))
        output = Dense(config.hidden_size, config.dtype, name="output")(inner)
        return layer_norm(hidden + dropout(output, seeds[2], rate), config, "output_norm")

    @nn.nowrap
    def _self_attention(
        self, hidden: Hidden, segments: tuple[Segments, Segments], at: Slots | None, seed: Array
    ) -> Hidden:
        config = self.config
        width, heads = config.hidden_size, config.num_attention_heads

        def by_head(part: Array) -> Array:
            return part.reshape(*part.shape[:2], heads, -1).swapaxes(1, 2)

        projected = Dense(3 * width, config.dtype, name="query_key_value")(hidden)
        query, key, value = jnp.split(projected, 3, axis=-1)
        query = select(query, at) * (width // heads) ** -0.5
        attended = attend(
            by_head(query),
            by_head(key),
            by_head(value),
            self.attention_bias(at),
            (select(segments[0], at), segments[1]),
            seed,
            config.attention_probs_dropout_prob * self.train,
            config.dtype,
            config.attention_kernel,
        )
        attended = attended.swapaxes(1, 2).reshape(query.shape)
        return Dense(width, config.dtype, name="attention_output")(attended)
