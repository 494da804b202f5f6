"""A bidirectional LSTM over words, pooled by attention (Zhou et al., 2016), that spots titles."""

import jax
import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float, Int


class BiLSTM(nn.Module):
    """The logit that each row of word ids is a title. Rows end in padding, which is 0."""

    vocabulary_size: int
    embedding_size: int = 64
    units: int = 32
    num_layers: int = 1
    dense_size: int = 64
    dropout: float = 0.5

    @nn.compact
    def __call__(
        self, ids: Int[Array, "blocks words"], *, train: bool = False
    ) -> Float[Array, " blocks"]:
        drop = nn.Dropout(self.dropout, deterministic=not train)
        present = ids > 0
        states = nn.Embed(self.vocabulary_size, self.embedding_size)(ids)
        for _ in range(self.num_layers):
            forward, backward = (nn.RNN(nn.OptimizedLSTMCell(self.units)) for _ in range(2))
            states = nn.Bidirectional(forward, backward, merge_fn=jnp.add)(
                states, seq_lengths=present.sum(axis=1)
            )

        relevance = nn.Dense(1, use_bias=False, name="attention")(jnp.tanh(states))[..., 0]
        attention = jax.nn.softmax(jnp.where(present, relevance, -1e9))
        hidden = jnp.tanh(jnp.einsum("bw,bwu->bu", attention, states))
        for _ in range(2):
            hidden = nn.relu(nn.Dense(self.dense_size)(drop(hidden)))
        return nn.Dense(1)(hidden)[:, 0]
