"""LayoutLM with a head that gives logits. The arguments are those of `LayoutLM`."""

import jax
from flax import linen as nn
from jaxtyping import Array, Float

from layoutlm_jax.models.attention import Segments
from layoutlm_jax.models.captions import Cues
from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.models.dropout import dropout
from layoutlm_jax.models.layoutlm import Boxes, Ids, LayoutLM, Slots, gelu, layer_norm
from layoutlm_jax.models.matmul import Dense, as_matrix, linear


class LayoutLMForTokenClassification(nn.Module):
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
    ) -> Float[Array, "rows tokens labels"]:
        encoder = LayoutLM(self.config, name="layoutlm")
        hidden = encoder(input_ids, bbox, segment_ids, position_ids, cues, at=at, train=train)
        if train:
            seed = jax.random.bits(self.make_rng("dropout"), (2,))
            hidden = dropout(hidden, seed, self.config.hidden_dropout_prob)
        return Dense(self.config.num_labels, "float32", name="classifier")(hidden)


class LayoutLMForMaskedLM(nn.Module):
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
    ) -> Float[Array, "rows tokens vocabulary"]:
        config = self.config
        encoder = LayoutLM(config, name="layoutlm")
        hidden = encoder(input_ids, bbox, segment_ids, position_ids, cues, at=at, train=train)
        hidden = gelu(Dense(config.hidden_size, config.dtype, name="transform")(as_matrix(hidden)))
        hidden = layer_norm(hidden, config, "transform_norm")
        words = encoder.variables["params"]["embeddings"]["word"]["embedding"]
        bias = self.param("vocabulary_bias", nn.initializers.zeros, (config.vocab_size,))
        logits = linear(hidden, words, config.dtype, transposed=True) + bias
        return logits.reshape(len(input_ids), -1, config.vocab_size)
