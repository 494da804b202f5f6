"""Training only the word embeddings that the training pages use.

A multilingual vocabulary has 250,000 pieces, of which a data set uses a few thousand. Their
gradients and AdamW's moments would cost more than the layers do.
"""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from layoutlm_jax.data_pipelines.batching import Batcher, Ordered
from layoutlm_jax.data_pipelines.records import Pages
from layoutlm_jax.document import Document
from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.models import hf
from layoutlm_jax.tasks import fitting
from layoutlm_jax.training.objectives import LayoutLMObjective
from layoutlm_jax.training.run_folder import RunFolder

_LARGE_VOCABULARY = 200_000

Validate = Callable[[SavedModel], dict[str, float]] | None


def fit_used_words(
    config: ConfigDict,
    run: RunFolder,
    model: SavedModel,
    training: Pages,
    parts: Callable[[SavedModel], tuple[LayoutLMObjective, Batcher]],
    validate: Validate,
) -> SavedModel:
    """The model after training. `parts` gives the loss and the batcher of the smaller model."""
    fitting.check_data(run, model, {"pages": training.digest()})
    words = UsedWords(config, model, training)
    objective, batcher = parts(words.model)
    pages, validate = Ordered(training, model.pipeline), words.validating(validate)
    return words.restored(
        fitting.fit(config, run, words.model, objective, pages, batcher, validate)
    )


class _Renumbered(Tokenizer):
    """Gives each piece's place in `used`, which is sorted. Any other piece is unknown."""

    def __init__(self, whole: Tokenizer, used: Sequence[int]) -> None:
        self._whole, self._places = whole, {piece: place for place, piece in enumerate(used)}
        self.special_ids = [self._places[piece] for piece in whole.special_ids]
        self.pad, self.unknown, self.cls, self.sep, self.mask = self.special_ids
        self.size, self.definition = len(used), whole.definition

    def __reduce__(self) -> tuple[Any, ...]:
        return _Renumbered, (self._whole, list(self._places))

    def pieces(self, words: Sequence[str]) -> list[list[int]]:
        place = self._places.get
        return [[place(piece, self.unknown) for piece in x] for x in self._whole.pieces(words)]


class UsedWords:
    """`model` is the one to train, and `restored` gives it the whole vocabulary again.

    With no `documents`, or unless the config or the vocabulary's size asks for it, both do nothing.
    """

    def __init__(
        self, config: ConfigDict, whole: SavedModel, documents: Iterable[Document]
    ) -> None:
        self.model = self._whole = whole
        if not config.model.get("used_words_only", whole.config.vocab_size > _LARGE_VOCABULARY):
            return
        words: set[str] = set()
        for page in (page for document in documents for page in document.pages):
            # Both, since moving the boxes in training can change which words form a date.
            words.update(page.words, whole.pipeline.input_words(page))
        if words:
            pieces = (piece for word in whole.tokenizer.pieces(list(words)) for piece in word)
            self._used = sorted({*whole.tokenizer.special_ids, *pieces})
            self.model = dataclasses.replace(
                whole,
                config=dataclasses.replace(whole.config, vocab_size=len(self._used)),
                params=_with_table(whole.params, _table(whole.params)[self._used]),
                tokenizer=_Renumbered(whole.tokenizer, self._used),
            )

    def validating(self, validate: Validate) -> Validate:
        return validate and (lambda trained: validate(self.restored(trained)))

    def restored(self, trained: SavedModel) -> SavedModel:
        if self.model is self._whole:
            return trained
        table = _table(self._whole.params).copy()
        table[self._used] = _table(trained.params)
        return dataclasses.replace(self._whole, params=_with_table(trained.params, table))


def _table(params: hf.Params) -> np.ndarray:
    return np.asarray(params["layoutlm"]["embeddings"]["word"]["embedding"])


def _with_table(params: hf.Params, table: np.ndarray) -> hf.Params:
    embeddings = params["layoutlm"]["embeddings"] | {"word": {"embedding": table}}
    return params | {"layoutlm": params["layoutlm"] | {"embeddings": embeddings}}
