"""A folder of documents and a CSV of their values, which are looked for on the pages."""

import dataclasses
import functools
import itertools
import logging
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from etils import epath
from ml_collections import ConfigDict
from tqdm import tqdm

from layoutlm_jax.data_pipelines import read_cache
from layoutlm_jax.data_pipelines.alignment.disambiguation import (
    CaptionStatistics,
    ValueMatches,
    words_of,
)
from layoutlm_jax.data_pipelines.alignment.rows import Entity, RowFinder
from layoutlm_jax.data_pipelines.alignment.search import Searcher
from layoutlm_jax.data_pipelines.chunk import Chunk, fingerprint
from layoutlm_jax.data_pipelines.typed_tables import Example, Split, load_split
from layoutlm_jax.document import Document, Page, Span
from layoutlm_jax.extraction.value_table import ValueRow, ValueTable
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.parsing.normalization import Conventions
from layoutlm_jax.readers import prefetch
from layoutlm_jax.readers.order import upright

log = logging.getLogger(__name__)

# The records hold pages as the model is shown them, so these are saved with the model.
PREPROCESSING: dict[str, Any] = {"upright": True, "split_joined": True, "mark_largest_amount": True}
# So many show which captions go with which value. Only they are held in memory at once.
_CAPTION_DOCUMENTS = 1000


def chunks(data: ConfigDict, split: str) -> list[Chunk]:
    """A single chunk, because all the documents together decide which places are labelled."""
    found = load_split(data, split)
    if found is None:
        return []
    options = reading_options(data)
    files = (epath.Path(example.path) for example in found.examples)
    contents = [
        (example.id, example.group, example.row.values, [line.values for line in example.lines])
        for example in found.examples
    ]
    pipeline = PipelineConfig("tagging", input_rules=data.input_rules, **PREPROCESSING)
    read = functools.partial(_labelled, found, options, pipeline)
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


def with_typed_gold(
    document: Document, row: ValueRow, conventions: Conventions, lines: Sequence[ValueRow] = ()
) -> Document:
    """As gold, one place that states each value: the predicted one, if it does."""
    predicted = {(*x[:3], n) for n, page in enumerate(document.pages) for x in page.predicted}
    gold = []
    for value in _matches(Searcher(document, conventions.languages), row, conventions):
        places = [*map(value.runs, value.places)]
        hits = [runs for runs in places if (*runs[0].span[:3], runs[0].page) in predicted]
        gold += (hits or places)[:1]
    rows = search_rows(document, lines)
    pages = _with_gold(document.pages, [*gold, *itertools.chain(*rows)], rows)
    return dataclasses.replace(document, pages=pages)


def search_rows(document: Document, lines: Sequence[ValueRow]) -> list[list[Entity]]:
    if not lines:
        return []
    level = dataclasses.replace(document, pages=list(map(upright, document.pages)))
    conventions = ValueTable([*lines[0].values], list(lines)).conventions()
    return RowFinder(level, Searcher(level)).find(lines, conventions)


def _matches(searcher: Searcher, row: ValueRow, conventions: Conventions) -> list[ValueMatches]:
    matches = []
    for label, texts in row.values.items():
        for text in texts:
            rest = {first: others for first, *others in searcher.find_runs(text, conventions)}
            matches.append(ValueMatches(label, text, [*rest], rest))
    return matches


class _Searched(NamedTuple):
    document: Document
    values: list[ValueMatches]
    rows: list[list[Entity]]
    untyped_pages: set[int]


def _labelled(
    split: Split, options: dict[str, str], pipeline: PipelineConfig
) -> Iterator[Document]:
    of_values, of_lines = split.table.conventions(), split.lines.conventions()

    def searched(examples: Sequence[Example]) -> Iterator[_Searched]:
        for example, whole_words in read_examples(examples, options):
            document = pipeline.split_words(whole_words)
            document = dataclasses.replace(document, pages=list(map(upright, document.pages)))
            searcher = Searcher(document, of_values.languages)
            rows, untyped = [], set[int]()
            if example.lines:
                finder = RowFinder(document, searcher)
                rows = finder.find(example.lines, of_lines)
                untyped = finder.untyped_pages(rows)
            used = words_of(run for row in rows for cell in row for run in cell)
            values = [_outside(x, used) for x in _matches(searcher, example.row, of_values)]
            yield _Searched(document, values, rows, untyped)

    step = -(-len(split.examples) // _CAPTION_DOCUMENTS)
    sample = list(searched(split.examples[::step]))
    captions = CaptionStatistics(each[:2] for each in sample)
    for document, values, rows, untyped in sample if step == 1 else searched(split.examples):
        entities = [*captions.entities(document, values), *itertools.chain(*rows)]
        # With none of its values on it, this is the wrong file or a row not yet filled in.
        if entities:
            pages = _with_gold(pipeline.model_input(document).pages, entities, rows)
            kept = (x for x in _pages_with_new_values(document.pages, pages) if x not in untyped)
            yield dataclasses.replace(document, pages=[pages[index] for index in kept])


def _outside(value: ValueMatches, used: set[tuple[int, int]]) -> ValueMatches:
    """A total may equal the only item's amount, but is not printed in its row."""
    return value._replace(places=[x for x in value.places if not words_of(value.runs(x)) & used])


def _with_gold(
    pages: Sequence[Page], entities: Sequence[Entity], rows: Sequence[Sequence[Entity]]
) -> list[Page]:
    """No entity or row that was found goes on over a page break."""
    own: list[list[list[Span]]] = [[] for _ in pages]
    own_rows: list[list[list[Span]]] = [[] for _ in pages]
    for runs in entities:
        own[runs[0].page].append([run.span for run in runs])
    for row in rows:
        own_rows[row[0][0].page].append([cell[0].span for cell in row])
    return [
        dataclasses.replace(
            page,
            gold=sorted(itertools.chain(*spans), key=lambda span: span.start),
            split_gold=[runs for runs in spans if len(runs) > 1],
            gold_rows=gold_rows,
        )
        for page, spans, gold_rows in zip(pages, own, own_rows, strict=True)
    ]


def _pages_with_new_values(pages: Sequence[Page], labelled: Sequence[Page]) -> Iterator[int]:
    """Leaves out pages whose every value an earlier page has, such as in a running header."""
    seen: set[tuple[str, str]] = set()
    for index, page in enumerate(pages):
        values = {(span.label, page.text(span)) for span in labelled[index].gold}
        if not values or values - seen or labelled[index].gold_rows:
            yield index
        seen |= values
