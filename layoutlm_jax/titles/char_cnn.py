"""A convolutional network over characters that spots titles."""

import jax.numpy as jnp
from flax import linen as nn
from jaxtyping import Array, Float, Int


class CharCNN(nn.Module):
    """The logit that each row of character ids is a title.

    The convolutions lie side by side. They span 2, 3, 4... characters and the whole embedding.
    """

    vocabulary_size: int
    embedding_size: int = 175
    num_layers: int = 4
    filters: int = 32
    dense_size: int = 64
    dropout: float = 0.5

    @nn.compact
    def __call__(
        self, ids: Int[Array, "blocks characters"], *, train: bool = False
    ) -> Float[Array, " blocks"]:
        drop = nn.Dropout(self.dropout, deterministic=not train)
        embedding = self.param(
            "embedding", nn.initializers.normal(1.0), (self.vocabulary_size, self.embedding_size)
        )
        pooled = []
        for span in range(2, 2 + self.num_layers):
            shape = (span, self.embedding_size, self.filters)
            kernel = self.param(f"kernel_{span}", nn.initializers.lecun_normal(), shape)
            bias = self.param(f"bias_{span}", nn.initializers.zeros, (self.filters,))
            pooled.append(nn.relu(convolve(ids, embedding, kernel).max(axis=1) + bias))
        hidden = nn.relu(nn.Dense(self.dense_size)(drop(jnp.concatenate(pooled, axis=-1))))
        return nn.Dense(1)(drop(hidden))[:, 0]


def convolve(
    ids: Int[Array, "blocks characters"],
    embedding: Float[Array, "alphabet width"],
    kernel: Float[Array, "span width filters"],
) -> Float[Array, "blocks places filters"]:
    """The 2D convolution of the embedded characters.

    The alphabet is far smaller than a batch, so each letter is multiplied once and then looked up.
    """
    tables = jnp.einsum("aw,swf->saf", embedding, kernel)
    places = ids.shape[1] - len(kernel) + 1
    return jnp.asarray(
        sum(table[ids[:, offset : offset + places]] for offset, table in enumerate(tables))
    )
