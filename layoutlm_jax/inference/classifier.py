"""Telling the kind of a document, with a saved classification model."""

import dataclasses
import functools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from layoutlm_jax.document import Document
from layoutlm_jax.encoding.windows import Window
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike
from layoutlm_jax.inference.exported_model import ExportedModel
from layoutlm_jax.inference.loading import open_model
from layoutlm_jax.inference.tagger import grouped
from layoutlm_jax.readers import formats, prefetch

if TYPE_CHECKING:
    from layoutlm_jax.inference.saved_model import SavedModel


@dataclasses.dataclass(frozen=True)
class Classification:
    """A file that cannot be read, or has no text, has an `error` and no `kind`."""

    file: str
    kind: str = ""
    confidence: float = 0.0
    probabilities: Mapping[str, float] = dataclasses.field(default_factory=dict)
    error: str = ""


def load_classifier(folder: PathLike) -> "Classifier":
    """The classifier in a model's folder, or in a run's."""
    model = open_model(folder)
    if model.pipeline.task != "classification":
        raise LayoutLMError(
            f"{folder} was not trained to tell kinds of document. Train one that is with: "
            "layoutlm-jax train --config=own_kinds --config.data.dir=FOLDER"
        )
    return Classifier(model)


class Classifier:
    def __init__(self, model: "SavedModel | ExportedModel") -> None:
        self.kinds, self._model = model.pipeline.labels, model
        self._scores: Callable[[Sequence[Window]], np.ndarray]
        if isinstance(model, ExportedModel):
            self._scores = model.backend.first_token_scores
        else:
            from layoutlm_jax.inference.any_head import FirstTokenScores

            self._scores = FirstTokenScores(model.network, model.params, model.pipeline.window)

    def classify_all(
        self, paths: PathLike | Iterable[PathLike], *, language: str = "eng", workers: int = 0
    ) -> Iterator[Classification]:
        """Streams the kinds of files and folders, in order. `workers` processes read ahead."""
        files = formats.find_files([paths] if isinstance(paths, str | os.PathLike) else paths)
        word_order = self._model.pipeline.word_order
        read = functools.partial(formats.read, language=language, word_order=word_order)
        errors: dict[str, str] = {}

        def documents() -> Iterator[Document]:
            for result in prefetch.read_all(map(os.fspath, files), read, workers):
                if not isinstance(result, Document):
                    errors[result.file] = result.error
                yield result if isinstance(result, Document) else Document(result.file, [])

        for result in self.classify(documents()):
            yield dataclasses.replace(result, error=errors.pop(result.file, result.error))

    def classify(self, documents: Iterable[Document]) -> Iterator[Classification]:
        """Each of a document's first pages is read from its top, and their scores are averaged."""
        for group in grouped(documents):
            windows = [self._windows(document) for document in group]
            logits = self._scores([window for each in windows for window in each])
            ends = np.cumsum([len(each) for each in windows])
            for document, own in zip(group, np.split(logits, ends[:-1]), strict=False):
                yield self._result(document.id, own)

    def _windows(self, document: Document) -> list[Window]:
        pipeline = self._model.pipeline
        first = dataclasses.replace(document, pages=document.pages_with_text(pipeline.first_pages))
        pages = pipeline.model_input(pipeline.split_words(first)).pages
        return [pipeline.windows(page, self._model.tokenizer)[0] for page in pages]

    def _result(self, file: str, logits: np.ndarray) -> Classification:
        if not len(logits):
            return Classification(file, error=f"{file}: no text was found, so it has no kind.")
        mean = logits.mean(axis=0)
        shares = np.exp(mean - np.logaddexp.reduce(mean)).tolist()
        ranked = sorted(zip(self.kinds, shares, strict=True), key=lambda pair: -pair[1])
        probabilities = {kind: round(share, 4) for kind, share in ranked}
        return Classification(file, ranked[0][0], probabilities[ranked[0][0]], probabilities)
