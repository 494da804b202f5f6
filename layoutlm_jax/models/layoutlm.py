"""The LayoutLM encoder: BERT, with each token's box added to its embedding."""

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Int, UInt32

from layoutlm_jax.cues import COLUMNS
from layoutlm_jax.models.attention import Segments, attend
from layoutlm_jax.models.captions import Captions, Cues, Hidden
from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.models.dropout import dropout
from layoutlm_jax.models.matmul import Dense, as_matrix, normal
from layoutlm_jax.models.relations import Relations, RelativeBias, relations

Ids = Int[Array, "rows tokens"]
Boxes = Int[Array, "rows tokens 4"]
Slots = Int[Array, "rows slots"]


class LayoutLM(nn.Module):
    """Hidden states of tokens with boxes on the 0-1000 grid.

    Tokens attend to those with the same `segment_ids`, so an attention mask of ones and zeros
    serves as it is. With `train`, pass `rngs={"dropout": key}`. Only our additions read
    `cues`. With `at`, the result has only those tokens of each row, and the last layer
    spends next to nothing on the others.
    """

    config: LayoutLMConfig

    @nn.compact
    def __call__(
        self,
        input_ids: Ids,
        bbox: Boxes,
        segment_ids: Segments | None = None,
        position_ids: Ids | None = None,
        cues: Cues | None = None,
        *,
        at: Slots | None = None,
        train: bool = False,
    ) -> Hidden:
        config = self.config
        if segment_ids is None:
            segment_ids = jnp.ones_like(input_ids)
        if position_ids is None:
            position_ids = jnp.arange(input_ids.shape[-1])[None]
        if cues is None:
            cues = jnp.zeros((*input_ids.shape, COLUMNS), int)
        shape = (1 + config.num_hidden_layers, 3, 2)
        seeds = jax.random.bits(self.make_rng("dropout"), shape) if train else jnp.zeros(shape)

        hidden, words = Embeddings(config, name="embeddings")(input_ids, bbox, position_ids)
        if config.captions:
            hidden += Captions(config.dtype, name="captions")(words, cues, segment_ids)
        hidden = dropout(hidden, seeds[0, 0], config.hidden_dropout_prob * train)
        related = relations(bbox, cues).astype(config.dtype) if config.relative_attention else None
        layer = nn.remat(Layer) if config.rematerialize else Layer
        for index in range(config.num_hidden_layers):
            wanted = at if index == config.num_hidden_layers - 1 else None
            hidden = layer(config, train, name=f"layer_{index}")(
                hidden, segment_ids, related, wanted, seeds[1 + index]
            )
        return hidden


class Embeddings(nn.Module):
    config: LayoutLMConfig

    @nn.compact
    def __call__(self, input_ids: Ids, bbox: Boxes, position_ids: Ids) -> tuple[Hidden, Hidden]:
        """The whole embeddings, and those of the words alone."""
        config = self.config

        def table(name: str, rows: int) -> nn.Embed:
            return nn.Embed(rows, config.hidden_size, embedding_init=normal, name=name)

        x, y, height, width = (table(name, config.max_2d_position_embeddings) for name in "xyhw")
        left, top, right, bottom = jnp.unstack(jnp.asarray(bbox), axis=-1)
        words = table("word", config.vocab_size)(input_ids)
        text = (
            words
            + table("position", config.max_position_embeddings)(position_ids)
            + table("token_type", config.type_vocab_size).embedding[0]
        )
        layout = (
            x(left) + y(top) + x(right) + y(bottom) + height(bottom - top) + width(right - left)
        )
        return layer_norm(text + layout, config, "norm"), words


class Layer(nn.Module):
    config: LayoutLMConfig
    train: bool

    @nn.compact
    def __call__(
        self,
        hidden: Hidden,
        segments: Segments,
        related: Relations | None,
        at: Slots | None,
        seeds: UInt32[Array, "3 2"],
    ) -> Hidden:
        config = self.config
        width, heads = config.hidden_size, config.num_attention_heads
        rate = config.hidden_dropout_prob * self.train
        attention_rate = config.attention_probs_dropout_prob * self.train

        def wanted(tokens: Array) -> Array:
            return tokens if at is None else tokens[jnp.arange(len(at))[:, None], at]

        def by_head(part: Array) -> Array:
            return part.reshape(*part.shape[:2], heads, -1).swapaxes(1, 2)

        projected = Dense(3 * width, config.dtype, name="query_key_value")(hidden)
        query, key, value = jnp.split(projected, 3, axis=-1)
        hidden, query = wanted(hidden), wanted(query) * (width // heads) ** -0.5
        bias = None
        if related is not None:
            related = wanted(related.swapaxes(1, 2)).swapaxes(1, 2)
            bias = RelativeBias(heads, config.dtype, name="relative_bias")(related)
        both = wanted(jnp.asarray(segments)), segments
        query, key, value = by_head(query), by_head(key), by_head(value)
        attended = attend(query, key, value, bias, both, seeds[0], attention_rate, config.dtype)
        attended = attended.swapaxes(1, 2).reshape(hidden.shape)
        attended = Dense(width, config.dtype, name="attention_output")(attended)
        hidden = layer_norm(hidden + dropout(attended, seeds[1], rate), config, "attention_norm")

        inner = gelu(Dense(config.intermediate_size, config.dtype, name="intermediate")(hidden))
        output = Dense(width, config.dtype, name="output")(inner)
        return layer_norm(hidden + dropout(output, seeds[2], rate), config, "output_norm")


def layer_norm(values: Array, config: LayoutLMConfig, name: str) -> Array:
    norm = nn.LayerNorm(epsilon=config.layer_norm_eps, use_fast_variance=False, name=name)
    return norm(as_matrix(values)).reshape(values.shape)


def gelu(values: Array) -> Array:
    # Flax defaults to the tanh form; the released weights need erf.
    return values * 0.5 * (1 + jax.lax.erf(values * 0.5**0.5))
