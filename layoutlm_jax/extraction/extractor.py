"""From files to checked fields, with a saved tagging model."""

import collections
import dataclasses
import functools
import os
from collections.abc import Generator, Iterable, Iterator

import numpy as np

from layoutlm_jax.document import Document, Span
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction import reading, words
from layoutlm_jax.extraction.fields import extraction_of
from layoutlm_jax.extraction.result import Extraction
from layoutlm_jax.extraction.schema import Schema
from layoutlm_jax.files import PathLike, absolute
from layoutlm_jax.readers import formats
from layoutlm_jax.saved_model import SavedModel
from layoutlm_jax.tag_scheme import LogProbabilities, follows
from layoutlm_jax.tagger import Tagger

_GUESSES_A_PAGE = 5
_LEAST_GUESS = 1e-3


def load(folder: PathLike, *, date_order: str = "", dtype: str = "float32") -> "Extractor":
    """The extractor in a model's folder. `date_order` replaces the one saved with it.

    A `dtype` of "bfloat16" is faster on hardware that multiplies it, and less exact.
    """
    run_model = absolute(folder) / "model"
    model = SavedModel.load(run_model if (run_model / "config.json").exists() else folder)
    if model.settings.task != "tagging":
        raise LayoutLMError(
            f"{folder} has no trained tagging head. Train one with: layoutlm-jax train "
            f"--config=own_documents --config.data.dir=FOLDER --config.model.init={folder}"
        )
    return Extractor(model, date_order, dtype)


class Extractor:
    def __init__(self, model: SavedModel, date_order: str = "", dtype: str = "float32") -> None:
        self.labels = model.settings.labels
        saved = Schema(**model.settings.extraction)
        self.schema = dataclasses.replace(saved, date_order=date_order or saved.date_order)
        self._settings = model.settings
        self._tagger = Tagger(model, dtype)

    def extract(self, path: PathLike, *, language: str = "eng") -> Extraction:
        """The fields of one file. Raises LayoutLMError if it cannot be read."""
        (document,) = self.tag([self._reader(language)(os.fspath(path))])
        return extraction_of(document, self.schema)

    def extract_all(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        per_page: bool = False,
        language: str = "eng",
        workers: int = 0,
    ) -> Generator[Extraction, None, None]:
        """Streams the fields of files and folders, in order. A bad file gives its `error`.

        With `per_page`, each page is a document. `workers` processes read ahead of the model.
        """
        files = formats.find_files([paths] if isinstance(paths, str | os.PathLike) else paths)
        errors: collections.deque[str] = collections.deque()

        def documents() -> Iterator[Document]:
            for result in reading.read_all(map(os.fspath, files), self._reader(language), workers):
                errors.append("" if isinstance(result, Document) else result.error)
                yield result if isinstance(result, Document) else Document(result.file, [])

        for document in self.tag(documents()):
            if error := errors.popleft():
                yield Extraction(document.id, error=error)
            elif per_page:
                for page in document.pages:
                    alone = extraction_of(Document(document.id, [page]), self.schema)
                    yield dataclasses.replace(alone, page=page.number)
            else:
                yield extraction_of(document, self.schema)

    def tag(self, documents: Iterable[Document]) -> Iterator[Document]:
        """The documents with every candidate for a field in each page's `predicted`."""
        waiting: collections.deque[Document] = collections.deque()

        def as_the_model_reads(document: Document) -> Document:
            waiting.append(words.split_joined(document) if self.schema.simple_words else document)
            return words.simplified(waiting[-1]) if self.schema.simple_words else document

        for _, scores in self._tagger.log_probabilities(map(as_the_model_reads, documents)):
            document = waiting.popleft()
            pages = [
                dataclasses.replace(page, predicted=self._spans(page_scores))
                for page, page_scores in zip(document.pages, scores, strict=True)
            ]
            yield dataclasses.replace(document, pages=pages)

    def _reader(self, language: str) -> reading.Reader:
        word_order = self._settings.word_order
        return functools.partial(formats.read, language=language, word_order=word_order)

    def _spans(self, scores: LogProbabilities) -> list[Span]:
        """The likeliest valid tagging, and runners-up for labels that occur exactly once."""
        scheme = self._settings.scheme
        spans = {span[:3]: span for span in scheme.decode(scores)}
        follows_another = follows(scores)
        for label in sorted({*self.schema.required} & {*self.schema.once}):
            begin = scheme.names.index(f"B-{label}")
            continues = np.where(follows_another, 1.0, np.exp(scores[:, begin + 1]))
            for guess in _guesses(label, np.exp(scores[:, begin]), continues):
                spans.setdefault(guess[:3], guess)
        return sorted(spans.values(), key=lambda span: span.start)


def _guesses(label: str, begins: np.ndarray, continues: np.ndarray) -> Iterator[Span]:
    """The spans that open at the likeliest words, even where O is likelier still."""
    continues = np.append(continues, 0.0)
    for start in np.argsort(-begins, kind="stable")[:_GUESSES_A_PAGE].tolist():
        end = start + 1
        # A word belongs to a doubtful span if it is nearly as likely to as the first word.
        while continues[end] > begins[start] / 2:
            end += 1
        probability = begins[start] * continues[start + 1 : end].prod() * (1 - continues[end])
        if probability >= _LEAST_GUESS:
            yield Span(label, start, end, float(probability))
