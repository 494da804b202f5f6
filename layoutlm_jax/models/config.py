"""The shape of a LayoutLM."""

import dataclasses

from layoutlm_jax.errors import LayoutLMError


@dataclasses.dataclass(frozen=True)
class LayoutLMConfig:
    """Sizes are named as in `transformers`, and default to LayoutLM base.

    Weights are always float32; `dtype` is what the matmuls' inputs are rounded to.
    """

    vocab_size: int = 30522
    hidden_size: int = 768
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    intermediate_size: int = 3072
    max_position_embeddings: int = 512
    max_2d_position_embeddings: int = 1024
    type_vocab_size: int = 2
    layer_norm_eps: float = 1e-12
    hidden_dropout_prob: float = 0.1
    attention_probs_dropout_prob: float = 0.1
    num_labels: int = 2
    # Our additions; see extensions/.
    relative_attention: bool = False
    captions: bool = False
    dtype: str = "float32"
    rematerialize: bool = False
    attention_kernel: str = "xla"
    spacing: bool = False  # Another addition.
    labels: tuple[str, ...] = ()  # The names of a head's classes, if it has any.

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", tuple(self.labels))
        if self.labels and len(self.labels) != self.num_labels:
            raise LayoutLMError(
                f"There are {len(self.labels)} labels, but num_labels is {self.num_labels}. "
                "Make the two agree."
            )
        if min(self.num_hidden_layers, self.num_attention_heads, self.hidden_size) < 1:
            raise LayoutLMError("model.num_layers, num_heads and hidden_size must be at least 1.")
        if self.hidden_size % self.num_attention_heads:
            raise LayoutLMError(
                f"model.hidden_size is {self.hidden_size}, which model.num_heads "
                f"({self.num_attention_heads}) does not divide. Change one of them."
            )
        if not (0 <= self.hidden_dropout_prob < 1 and 0 <= self.attention_probs_dropout_prob < 1):
            raise LayoutLMError("model.dropout must be at least 0 and less than 1.")
        if self.dtype not in ("float32", "bfloat16"):
            raise LayoutLMError(f"model.dtype is {self.dtype!r}. Choose float32 or bfloat16.")
