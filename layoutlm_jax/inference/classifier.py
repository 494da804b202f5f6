"""Telling the kind of a document, with a saved classification model."""

import dataclasses
import functools
import os
from collections.abc import Iterable, Iterator, Mapping

import jax
import numpy as np
import scipy.special

from layoutlm_jax import runtime
from layoutlm_jax.document import Document
from layoutlm_jax.encoding.packing import Packing
from layoutlm_jax.encoding.windows import Window
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike, absolute
from layoutlm_jax.inference.any_head import outputs
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.inference.tagger import PAGES_AT_ONCE, grouped
from layoutlm_jax.readers import formats, prefetch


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
    run_model = absolute(folder) / "model"
    model = SavedModel.load(run_model if (run_model / "config.json").exists() else folder)
    if model.pipeline.task != "classification":
        raise LayoutLMError(
            f"{folder} was not trained to tell kinds of document. Train one that is with: "
            "layoutlm-jax train --config=own_kinds --config.data.dir=FOLDER"
        )
    return Classifier(model)


class Classifier:
    def __init__(self, model: SavedModel) -> None:
        self.kinds = model.pipeline.labels
        config = dataclasses.replace(model.config, dtype="float32", rematerialize=False)
        params = jax.device_put(model.params, jax.local_devices()[0])
        self._model = dataclasses.replace(model, config=config, params=params)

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
        model, rows = self._model, runtime.rows_per_device(PAGES_AT_ONCE)
        for group in grouped(documents):
            windows = [self._windows(document) for document in group]
            packing = Packing([x for each in windows for x in each], model.pipeline.window, rows)
            at, slots = packing.first_tokens()
            logits = outputs(model.network, model.params, packing.inputs(), rows, at)[slots]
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
        shares = scipy.special.softmax(logits.mean(axis=0)).tolist()
        ranked = sorted(zip(self.kinds, shares, strict=True), key=lambda pair: -pair[1])
        probabilities = {kind: round(share, 4) for kind, share in ranked}
        return Classification(file, ranked[0][0], probabilities[ranked[0][0]], probabilities)
