"""Our side of the inference benchmark. Like `extract`, it imports JAX only if that runs."""

from collections.abc import Sequence

from benchmarks.speed.turns import Work
from layoutlm_jax.document import Document, Page
from layoutlm_jax.inference.loading import open_model


def tagger(folder: str, dtype: str = "float32", in_bulk: bool = False) -> Work:
    model = open_model(folder, dtype, in_bulk).tagger(dtype)

    def tag(pages: Sequence[Page]) -> object:
        return list(model.log_probabilities([Document("", pages)]))

    return tag
