"""A folder of documents and a CSV of their values, which are looked for on the pages."""

import dataclasses
import functools
import itertools
import logging
from collections.abc import Iterator, Sequence
from typing import Any

from etils import epath
from ml_collections import ConfigDict
from tqdm import tqdm

from layoutlm_jax.data_pipelines import read_cache
from layoutlm_jax.data_pipelines.alignment.disambiguation import CaptionStatistics, ValueMatches
from layoutlm_jax.data_pipelines.alignment.search import Searcher
from layoutlm_jax.data_pipelines.chunk import Chunk, fingerprint
from layoutlm_jax.data_pipelines.typed_tables import Example, Split, has_lines, load_split
from layoutlm_jax.document import Document, Page, Span
from layoutlm_jax.extraction.value_table import ValueRow
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.parsing.normalization import Conventions
from layoutlm_jax.readers import prefetch
from layoutlm_jax.readers.order import upright

__all__ = ["Example", "Split", "chunks", "has_lines", "load_split", "read_examples", "search"]

log = logging.getLogger(__name__)

# The records hold pages as the model is shown them, so these are saved with the model.
PREPROCESSING: dict[str, Any] = {"upright": True, "split_joined": True, "mark_largest_amount": True}


def chunks(data: ConfigDict, split: str) -> list[Chunk]:
    """A single chunk, because all the documents together decide which places are labelled."""
    found = load_split(data, split)
    if found is None:
        return []
    options = reading_options(data)
    files = (epath.Path(example.path) for example in found.examples)
    contents = [(example.id, example.group, example.row.values) for example in found.examples]
    pipeline = PipelineConfig("tagging", input_rules=data.input_rules, **PREPROCESSING)
    conventions = found.table.conventions()
    read = functools.partial(_labelled, found.examples, conventions, options, pipeline)
    return [Chunk("values", fingerprint(files, contents, options, pipeline), read)]


def reading_options(data: ConfigDict) -> dict[str, str]:
    return {"language": data.language, "word_order": data.word_order}


def read_examples(
    examples: Sequence[Example], options: dict[str, str]
) -> Iterator[tuple[Example, Document]]:
    """A file that cannot be read gives a document without pages, and a warning."""
    by_path = {path: list(rows) for path, rows in itertools.groupby(examples, lambda x: x.path)}
    results = read_cache.read_all(list(by_path), options)
    progress = tqdm(results, "reading", len(by_path), leave=False, unit="file", disable=None)
    for rows, result in zip(by_path.values(), progress, strict=True):
        if isinstance(result, prefetch.Unreadable):
            log.warning("Skipped %s", result.error)
            result = Document(result.file, [])
        for example in rows:
            pages = [page for page in result.pages if example.row.page in (None, page.number)]
            yield example, Document(example.id, pages, example.group, result.warnings)


def search(document: Document, row: ValueRow, conventions: Conventions) -> list[ValueMatches]:
    searcher = Searcher(document, conventions.languages)
    return [
        ValueMatches(label, text, searcher.find(text, conventions))
        for label, texts in row.values.items()
        for text in texts
    ]


def _labelled(
    examples: Sequence[Example],
    conventions: Conventions,
    options: dict[str, str],
    pipeline: PipelineConfig,
) -> Iterator[Document]:
    searched = []
    for example, whole_words in read_examples(examples, options):
        document = pipeline.split_words(whole_words)
        document = dataclasses.replace(document, pages=list(map(upright, document.pages)))
        searched.append((document, search(document, example.row, conventions)))
    captions = CaptionStatistics(searched)
    for document, values in searched:
        spans = captions.spans(document, values)
        # With none of its values on it, this is the wrong file or a row not yet filled in.
        if any(spans):
            shown = pipeline.model_input(document).pages
            kept = _pages_with_new_values(document.pages, spans)
            pages = [dataclasses.replace(shown[index], gold=spans[index]) for index in kept]
            yield dataclasses.replace(document, pages=pages)


def _pages_with_new_values(pages: Sequence[Page], spans: Sequence[Sequence[Span]]) -> Iterator[int]:
    """Leaves out pages whose every value an earlier page has, such as in a running header."""
    seen: set[tuple[str, str]] = set()
    for index, page in enumerate(pages):
        values = {(span.label, page.text(span)) for span in spans[index]}
        if not values or values - seen:
            yield index
        seen |= values
