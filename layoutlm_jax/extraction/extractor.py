"""From files to checked fields, with a saved tagging model."""

import collections
import dataclasses
import functools
import os
from collections.abc import Generator, Iterable, Iterator, Sequence

from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.fields import extraction_of
from layoutlm_jax.extraction.result import Extraction
from layoutlm_jax.files import PathLike, absolute
from layoutlm_jax.inference.decoding import decode
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.inference.tag_scheme import LogProbabilities
from layoutlm_jax.inference.tagger import Tagger
from layoutlm_jax.readers import formats, prefetch


def load(
    folder: PathLike, *, date_order: str = "", dtype: str = "float32", negative_mark: str = ""
) -> "Extractor":
    """The extractor in a model's folder. `date_order` and `negative_mark` replace its own.

    A `dtype` of "bfloat16" is faster on hardware that multiplies it, and less exact.
    """
    run_model = absolute(folder) / "model"
    model = SavedModel.load(run_model if (run_model / "config.json").exists() else folder)
    if model.pipeline.task != "tagging":
        raise LayoutLMError(
            f"{folder} has no trained tagging head. Train one with: layoutlm-jax train "
            f"--config=own_documents --config.data.dir=FOLDER --config.model.init={folder}"
        )
    schema = model.pipeline.schema
    schema = dataclasses.replace(
        schema,
        date_order=date_order or schema.date_order,
        negative_mark=negative_mark or schema.negative_mark,
    )
    return Extractor(model.with_pipeline(schema=schema).tagger(dtype))


class Extractor:
    def __init__(self, tagger: Tagger) -> None:
        self.labels, self.schema = tagger.pipeline.labels, tagger.pipeline.schema
        self._tagger = tagger

    def tag(self, documents: Iterable[Document]) -> Iterator[Document]:
        """The documents with each page's entities in `predicted`."""
        return self._tagger.tag(documents)

    def extract(self, path: PathLike, *, language: str = "eng") -> Extraction:
        """The fields of one file. Raises LayoutLMError if it cannot be read.

        `language` is Tesseract's, such as "eng+rus". Dates and amounts are read in it too.
        """
        ((document, scores),) = self._tagger.score([self._reader(language)(os.fspath(path))])
        return self._extraction(document, scores, language)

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
            for result in prefetch.read_all(map(os.fspath, files), self._reader(language), workers):
                errors.append("" if isinstance(result, Document) else result.error)
                yield result if isinstance(result, Document) else Document(result.file, [])

        for document, scores in self._tagger.score(documents()):
            if error := errors.popleft():
                yield Extraction(document.id, error=error)
            elif per_page:
                for page, page_scores in zip(document.pages, scores, strict=True):
                    alone = self._extraction(
                        dataclasses.replace(document, pages=[page]), [page_scores], language
                    )
                    yield dataclasses.replace(alone, page=page.number)
            else:
                yield self._extraction(document, scores, language)

    def _reader(self, language: str) -> prefetch.Reader:
        word_order = self._tagger.pipeline.word_order
        return functools.partial(formats.read, language=language, word_order=word_order)

    def _extraction(
        self, document: Document, scores: Sequence[LogProbabilities], language: str
    ) -> Extraction:
        schema = self.schema.with_languages(language)
        pipeline = dataclasses.replace(self._tagger.pipeline, schema=schema)
        return extraction_of(decode(document, scores, pipeline), schema)
