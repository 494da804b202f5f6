"""From files to extractions, whatever finds the values."""

import abc
import collections
import dataclasses
import functools
import os
from collections.abc import Generator, Iterable, Iterator, Sequence

from layoutlm_jax.document import Document
from layoutlm_jax.extraction.result import Extraction
from layoutlm_jax.files import PathLike
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.readers import formats, prefetch


class FileExtractor(abc.ABC):
    """`labels` are all that it can give. Those of `schema.rows` come in rows."""

    labels: Sequence[str]
    schema: Schema
    word_order = "reading"

    @abc.abstractmethod
    def extract_documents(
        self, documents: Iterable[Document], *, per_page: bool = False, language: str = "eng"
    ) -> Iterator[list[Extraction]]:
        """A list for each document from `reader`: of one extraction, or of one a page.

        A document may have no pages.
        """

    def reader(self, language: str = "eng") -> prefetch.Reader:
        """What reads a file for this extractor. It can be sent to another process."""
        return functools.partial(formats.read, language=language, word_order=self.word_order)

    def extract(self, path: PathLike, *, language: str = "eng") -> Extraction:
        """The fields of one file. Raises LayoutLMError if it cannot be read.

        `language` is Tesseract's, such as "eng+rus". Dates and amounts are read in it too.
        """
        document = self.reader(language)(os.fspath(path))
        ((extraction,),) = self.extract_documents([document], language=language)
        return extraction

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
        failures: collections.deque[Extraction | None] = collections.deque()

        def documents() -> Iterator[Document]:
            for result in prefetch.read_all(map(os.fspath, files), self.reader(language), workers):
                if isinstance(result, Document):
                    failures.append(None)
                    yield result
                else:
                    failures.append(Extraction(result.file, error=result.error))
                    yield Document(result.file, [])

        for results in self.extract_documents(documents(), per_page=per_page, language=language):
            yield from [failure] if (failure := failures.popleft()) else results


class DocumentExtractor(FileExtractor):
    """An extractor that gains nothing from batches, and so takes one document at a time."""

    @abc.abstractmethod
    def _extraction(self, document: Document, schema: Schema) -> Extraction: ...

    def extract_documents(
        self, documents: Iterable[Document], *, per_page: bool = False, language: str = "eng"
    ) -> Iterator[list[Extraction]]:
        schema = self.schema.with_languages(language)
        for document in documents:
            if not per_page:
                yield [self._extraction(document, schema)]
                continue
            alone = (dataclasses.replace(document, pages=[page]) for page in document.pages)
            yield [
                dataclasses.replace(self._extraction(each, schema), page=each.pages[0].number)
                for each in alone
            ]
