"""From files to checked fields, with a saved tagging model."""

import dataclasses
import importlib.util
from collections.abc import Iterable, Iterator, Sequence

from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.fields import extraction_of
from layoutlm_jax.extraction.file_extractor import FileExtractor
from layoutlm_jax.extraction.result import Extraction
from layoutlm_jax.files import PathLike, absolute
from layoutlm_jax.inference.decoding import decode
from layoutlm_jax.inference.tag_scheme import LogProbabilities
from layoutlm_jax.inference.tagger import Tagger

_ZERO_SHOT = "layoutlm_jax.extraction.zero_shot"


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
    if (folder is None) == (not fields):
        raise LayoutLMError(
            'Give either a model\'s folder or the fields to find, such as fields="invoice".'
        )
    options = {"date_order": date_order, "negative_mark": negative_mark}
    if folder is None:
        return importlib.import_module(_ZERO_SHOT).by_name(fields, **options)
    run_model = absolute(folder) / "model"
    if importlib.util.find_spec(_ZERO_SHOT):
        zero_shot = importlib.import_module(_ZERO_SHOT)
        for place in (run_model, folder):
            if zero_shot.is_saved(place):
                return zero_shot.load(place, **options)

    # Imported late, since other extractors have no use for JAX.
    from layoutlm_jax import runtime
    from layoutlm_jax.inference.saved_model import SavedModel

    runtime.use_compilation_cache()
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
