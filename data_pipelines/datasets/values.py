"""A folder of documents and a CSV of their values, which are looked for on the pages.

Split NAME is the rows of NAME.csv in the folder. The training table may also be values.csv, or
the only CSV there, or the file that `data.values_csv` names.
"""

import dataclasses
import functools
import itertools
import logging
import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from etils import epath
from ml_collections import ConfigDict
from tqdm import tqdm

from layoutlm_jax.data_pipelines.alignment.disambiguation import CaptionStatistics, ValueMatches
from layoutlm_jax.data_pipelines.alignment.search import Searcher
from layoutlm_jax.data_pipelines.chunk import Chunk, fingerprint
from layoutlm_jax.data_pipelines.datasets.folder import entries
from layoutlm_jax.document import Document, Page, Span
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.value_table import ValueRow, ValueTable, read_values, with_files
from layoutlm_jax.files import absolute
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.parsing import locales
from layoutlm_jax.parsing.normalization import Conventions
from layoutlm_jax.readers import formats, prefetch
from layoutlm_jax.readers.order import upright

log = logging.getLogger(__name__)

# The records hold pages as the model is shown them, so these are saved with the model.
PREPROCESSING: dict[str, Any] = {"upright": True, "split_joined": True, "mark_largest_amount": True}


class Example(NamedTuple):
    """A row of the table, with its file and the id and group that its document gets."""

    row: ValueRow
    path: str
    id: str
    group: str


class Split(NamedTuple):
    table: ValueTable
    examples: list[Example]
    without_file: list[ValueRow]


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


def load_split(data: ConfigDict, split: str) -> Split | None:
    folder = absolute(data.dir)
    if not data.dir or not folder.is_dir():
        raise LayoutLMError(
            f'data.dir is "{data.dir}", which is not a folder. Pass --config.data.dir=FOLDER.'
        )
    path = _table_path(data, folder, split)
    if path is None:
        return None
    all_entries = entries(formats.find_files([folder]), folder, data.group_pattern)
    by_name = {os.fspath(entry.path.relative_to(folder)): entry for entry in all_entries}
    table = read_values(path, data.encoding, "--config.data.encoding", by_name)
    table = table._replace(languages=locales.named(data.language))

    examples, without_file = [], []
    for row, name in with_files(table.rows, by_name, path, folder=split):
        if name is None:
            without_file.append(row)
            continue
        entry = by_name[name]
        # Unlike a folder of labelled pages, subfolders are no groups here: they may be splits.
        group = entry.group if data.group_pattern else name
        id_ = f"{name}#page={row.page}" if row.page else name
        examples.append(Example(row, os.fspath(entry.path), id_, group))
    if not examples:
        raise LayoutLMError(f"None of the files that {path} names is in {folder}. Check data.dir.")
    return Split(table, sorted(examples, key=lambda x: (x.path, x.row.page or 0)), without_file)


def _table_path(data: ConfigDict, folder: epath.Path, split: str) -> epath.Path | None:
    tables = {
        path.stem.lower(): path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in (".csv", ".tsv") and not path.name.startswith(".")
    }
    if split != data.train_split:
        return tables.get(split.lower())
    if data.values_csv:
        return absolute(data.values_csv)
    if data.eval_split != split:
        tables.pop(data.eval_split.lower(), None)
    if named := tables.get(split.lower()) or tables.get("values"):
        return named
    if len(tables) == 1:
        return tables.popitem()[1]
    raise LayoutLMError(
        f"{folder} holds no values.csv. Name the CSV file with the values: "
        "--config.data.values_csv=FILE."
    )


def read_examples(
    examples: Sequence[Example], options: dict[str, str]
) -> Iterator[tuple[Example, Document]]:
    """A file that cannot be read gives a document without pages, and a warning."""
    by_path = {path: list(rows) for path, rows in itertools.groupby(examples, lambda x: x.path)}
    read = functools.partial(formats.read, **options)
    # A few dozen files are read sooner than processes start.
    results = prefetch.read_all(by_path, read, prefetch.default_workers(len(by_path) // 20))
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
