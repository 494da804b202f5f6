"""LayoutLM with a head that gives logits. The arguments are those of `LayoutLM`."""

from typing import ClassVar

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float

from layoutlm_jax.models.arrays import Boxes, Hidden, Ids, LayoutFeatures, Segments, Slots
from layoutlm_jax.models.kernels.dropout import dropout
from layoutlm_jax.models.kernels.matmul import as_matrix, linear
from layoutlm_jax.models.layers import Dense, gelu, layer_norm
from layoutlm_jax.models.layoutlm import LayoutLM
from layoutlm_jax.models.pretrained import Pretrained


class LayoutLMWithHead(Pretrained):
    """The base of every head. A subclass defines `head`, and may add fields."""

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
    ) -> Array:
        hidden = LayoutLM(self.config, name="layoutlm")(
            *(input_ids, bbox, segment_ids, position_ids, cues),
            attention_mask=attention_mask,
            token_type_ids=token_type_ids,
            at=at,
            train=train,
        )
        return self._outputs(hidden, at, train)

    def head(self, hidden: Hidden, train: bool) -> Array:
        """The outputs for the encoder's hidden states. Modules may be made here."""
        raise NotImplementedError

    def _outputs(self, hidden: Hidden, at: Slots | None, train: bool) -> Array:
        return self.head(hidden, train)

    def _classify(self, hidden: Hidden, train: bool) -> Array:
        if train:
            seed = jax.random.bits(self.make_rng("dropout"), (2,))
            hidden = dropout(hidden, seed, self.config.hidden_dropout_prob)
        return Dense(self.config.num_labels, "float32", name="classifier")(hidden)


class LayoutLMForTokenClassification(LayoutLMWithHead):
    def head(self, hidden: Hidden, train: bool) -> Float[Array, "rows tokens labels"]:
        return self._classify(hidden, train)


class LayoutLMForMaskedLM(LayoutLMWithHead):
    has_labels: ClassVar[bool] = False

    def head(self, hidden: Hidden, train: bool) -> Float[Array, "rows tokens vocabulary"]:
        config, rows = self.config, len(hidden)
        hidden = gelu(Dense(config.hidden_size, config.dtype, name="transform")(as_matrix(hidden)))
        hidden = layer_norm(hidden, config, "transform_norm")
        words = self.variables["params"]["layoutlm"]["embeddings"]["word"]["embedding"]
        bias = self.param("vocabulary_bias", nn.initializers.zeros, (config.vocab_size,))
        logits = linear(hidden, words, config.dtype, transposed=True) + bias
        return logits.reshape(rows, -1, config.vocab_size)


class LayoutLMForSequenceClassification(LayoutLMWithHead):
    """Logits for each row, from its first token. With `at`, for each of those tokens."""

    def head(self, hidden: Hidden, train: bool) -> Float[Array, "rows ... labels"]:
        pooled = jnp.tanh(Dense(self.config.hidden_size, "float32", name="pooler")(hidden))
        return self._classify(pooled, train)

    def _outputs(self, hidden: Hidden, at: Slots | None, train: bool) -> Array:
        return self.head(hidden[:, 0] if at is None else hidden, train)


class LayoutLMForQuestionAnswering(LayoutLMWithHead):
    """Logits that the answer starts, and that it ends, at each token."""

    has_labels: ClassVar[bool] = False

    def head(self, hidden: Hidden, train: bool) -> Float[Array, "rows tokens 2"]:
        return Dense(2, "float32", name="qa_outputs")(hidden)
