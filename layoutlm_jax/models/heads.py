"""LayoutLM with a head that gives logits. The arguments are those of `LayoutLM`."""

import jax
from flax import linen as nn
from jaxtyping import Array, Float

from layoutlm_jax.models.arrays import Boxes, Hidden, Ids, LayoutFeatures, Segments, Slots
from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.models.kernels.dropout import dropout
from layoutlm_jax.models.kernels.matmul import as_matrix, linear
from layoutlm_jax.models.layers import Dense, gelu, layer_norm
from layoutlm_jax.models.layoutlm import LayoutLM


class _WithHead(nn.Module):
    config: LayoutLMConfig

    @nn.compact
    def __call__(
        self,
        input_ids: Ids,
        bbox: Boxes,
        segment_ids: Segments | None = None,
        position_ids: Ids | None = None,
        cues: LayoutFeatures | None = None,
        *,
        at: Slots | None = None,
        train: bool = False,
    ) -> Float[Array, "rows tokens classes"]:
        encoder = LayoutLM(self.config, name="layoutlm")
        hidden = encoder(input_ids, bbox, segment_ids, position_ids, cues, at=at, train=train)
        return self._head(hidden, encoder, train)

    def _head(self, hidden: Hidden, encoder: LayoutLM, train: bool) -> Array:
        raise NotImplementedError


class LayoutLMForTokenClassification(_WithHead):
    def _head(self, hidden: Hidden, encoder: LayoutLM, train: bool) -> Array:
        if train:
            seed = jax.random.bits(self.make_rng("dropout"), (2,))
            hidden = dropout(hidden, seed, self.config.hidden_dropout_prob)
        return Dense(self.config.num_labels, "float32", name="classifier")(hidden)


class LayoutLMForMaskedLM(_WithHead):
    def _head(self, hidden: Hidden, encoder: LayoutLM, train: bool) -> Array:
        config, rows = self.config, len(hidden)
        hidden = gelu(Dense(config.hidden_size, config.dtype, name="transform")(as_matrix(hidden)))
        hidden = layer_norm(hidden, config.layer_norm_eps, "transform_norm")
        words = encoder.variables["params"]["embeddings"]["word"]["embedding"]
        bias = self.param("vocabulary_bias", nn.initializers.zeros, (config.vocab_size,))
        logits = linear(hidden, words, config.dtype, transposed=True) + bias
        return logits.reshape(rows, -1, config.vocab_size)
