"""From files to checked fields, with a saved tagging model."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction import zero_shot
from layoutlm_jax.extraction.fields import extraction_of
from layoutlm_jax.extraction.file_extractor import FileExtractor
from layoutlm_jax.extraction.result import Extraction
from layoutlm_jax.files import PathLike, absolute
from layoutlm_jax.inference.decoding import decode
from layoutlm_jax.inference.loading import open_model
from layoutlm_jax.inference.tag_scheme import LogProbabilities
from layoutlm_jax.inference.tagger import Tagger


def load(
    folder: PathLike | None = None,
    *,
    fields: str = "",
    date_order: str = "",
    dtype: str = "float32",
    negative_mark: str = "",
) -> FileExtractor:
    """The extractor in a model's folder. `date_order` and `negative_mark` replace its own.

    With `fields` in place of a folder, such as "invoice" or "due date:date,total:amount", it needs
    no training. A `dtype` of "bfloat16" is faster on hardware that multiplies it, and less exact.
    """
    options = {"date_order": date_order, "negative_mark": negative_mark}
    return open_extractor(folder, fields, options, dtype)


def open_extractor(
    folder: PathLike | None,
    fields: str,
    options: Mapping[str, str],
    dtype: str,
    in_bulk: bool = False,
) -> FileExtractor:
    """`load`. `options` are fields of the schema, and `in_bulk` says that many files will come."""
    if (folder is None) == (not fields):
        raise LayoutLMError(
            'Give either a model\'s folder or the fields to find, such as fields="invoice".'
        )
    if folder is None:
        return zero_shot.by_name(fields, **options)
    if place := ranker_folder(folder):
        return zero_shot.load(place, **options)

    model = open_model(folder, dtype, in_bulk)
    if model.pipeline.task != "tagging":
        raise LayoutLMError(
            f"{folder} has no trained tagging head. Train one with: layoutlm-jax train "
            f"--config=own_documents --config.data.dir=FOLDER --config.model.init={folder}"
        )
    given: dict[str, Any] = {name: value for name, value in options.items() if value}
    schema = dataclasses.replace(model.pipeline.schema, **given)
    return Extractor(model.with_pipeline(schema=schema).tagger(dtype))


def ranker_folder(folder: PathLike) -> PathLike | None:
    """Of a run or a model that has no network, but ranks candidates."""
    return next(filter(zero_shot.is_saved, (absolute(folder) / "model", folder)), None)


class Extractor(FileExtractor):
    def __init__(self, tagger: Tagger) -> None:
        self.labels, self.schema = tagger.pipeline.labels, tagger.pipeline.schema
        self.word_order, self._tagger = tagger.pipeline.word_order, tagger

    def tag(self, documents: Iterable[Document]) -> Iterator[Document]:
        """The documents with each page's entities in `predicted`."""
        return self._tagger.tag(documents)

    def extract_documents(
        self, documents: Iterable[Document], *, per_page: bool = False, language: str = "eng"
    ) -> Iterator[list[Extraction]]:
        schema = self.schema.with_languages(language)
        pipeline = dataclasses.replace(self._tagger.pipeline, schema=schema)

        def extraction(document: Document, scores: Sequence[LogProbabilities]) -> Extraction:
            return extraction_of(decode(document, scores, pipeline), schema)

        for document, scores in self._tagger.score(documents):
            if not per_page:
                yield [extraction(document, scores)]
                continue
            yield [
                dataclasses.replace(
                    extraction(dataclasses.replace(document, pages=[page]), [own]), page=page.number
                )
                for page, own in zip(document.pages, scores, strict=True)
            ]
