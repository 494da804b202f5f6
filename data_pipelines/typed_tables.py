"""The tables that a user typed for a folder of documents, with each row's file.

Split NAME is the rows of NAME.csv, or of a workbook of that name. The training table may also be
values.csv, the only table there, or the file that `data.values_csv` names. Line items are in the
workbook's sheet `lines`, in NAME.lines.csv, or for all splits in lines.csv.
"""

import collections
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from etils import epath
from ml_collections import ConfigDict

from layoutlm_jax.data_pipelines.file_entries import entries
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.value_table import (
    ValueRow,
    ValueTable,
    read_lines,
    read_values,
    with_files,
)
from layoutlm_jax.files import absolute
from layoutlm_jax.parsing import locales
from layoutlm_jax.readers import formats, workbook

_SUFFIXES = (".csv", ".tsv", *workbook.SUFFIXES)
_LINES = re.compile(r"(?:(.+)[ ._-])?lines")
_BESIDE_VALUES = re.compile(r"(?:.+[ ._-])?(?:lines|links)")
_ENCODING_OPTION = "--config.data.encoding"


class Example(NamedTuple):
    """A row of the table, with its file, the id and group of its document, and its line items."""

    row: ValueRow
    path: str
    id: str
    group: str
    lines: Sequence[ValueRow] = ()


class Split(NamedTuple):
    """`lines` has the line items of the examples. Its labels differ from those of `table`."""

    table: ValueTable
    examples: list[Example]
    without_file: list[ValueRow]
    lines: ValueTable = ValueTable([], [])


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
    lines_path, lines = _lines(path, data.encoding, by_name)
    if lines_path == path and _has_only_lines(path):
        table = ValueTable([], _first_of_each_file(lines.rows))
    else:
        table = read_values(path, data.encoding, _ENCODING_OPTION, by_name, not lines.rows)
    lines = _renamed(lines, table.labels)
    table, lines = (x._replace(languages=locales.named(data.language)) for x in (table, lines))
    lines_of, strays = _by_file(lines.rows, by_name, lines_path, split)

    examples, without_file = [], []
    for row, name in with_files(table.rows, by_name, path, folder=split):
        if name is None:
            without_file.append(row)
            continue
        entry = by_name[name]
        # Unlike a folder of labelled pages, subfolders are no groups here: they may be splits.
        group = entry.group if data.group_pattern else name
        id_ = f"{name}#page={row.page}" if row.page else name
        own = [line for line in lines_of.get(name, ()) if row.page in (None, line.page)]
        examples.append(Example(row, os.fspath(entry.path), id_, group, own))
    if not examples:
        raise LayoutLMError(f"None of the files that {path} names is in {folder}. Check data.dir.")
    examples.sort(key=lambda example: (example.path, example.row.page or 0))
    used = [line for example in examples for line in example.lines]
    if lines.rows and not used and split == data.train_split:
        raise LayoutLMError(
            f"{lines_path} has no row for any file of {path}. Name the files alike in both, and "
            "give both a page column if one has it."
        )
    lost = [f"{lines_path}, line {x.line}: there is no file {x.file}." for x in strays]
    if left_out := _left_out(lines_of, examples, data, folder):
        lost.append(
            f"{lines_path}, line {left_out[0].line}: {path.name} has no row for {left_out[0].file}"
            f", so this line item is left out (such items: {len(left_out):,})."
        )
    table = table._replace(notes=[*table.notes, *_passed_over({path, lines_path})])
    return Split(
        table, examples, without_file, lines._replace(rows=used, notes=[*lines.notes, *lost])
    )


def _has_only_lines(path: epath.Path) -> bool:
    if workbook.is_workbook(path) and "lines" in (sheets := workbook.sheets(path)):
        return sheets.keys() <= {"lines", "links"}
    return bool(_LINES.fullmatch(path.stem.lower()))


def _left_out(
    lines_of: Mapping[str, Sequence[ValueRow]],
    examples: Sequence[Example],
    data: ConfigDict,
    folder: epath.Path,
) -> list[ValueRow]:
    """The line items of no example, unless another split's table may have their files."""
    if data.eval_split != data.train_split and data.eval_split.lower() in _tables(folder):
        return []
    used = {line.line for example in examples for line in example.lines}
    return [line for lines in lines_of.values() for line in lines if line.line not in used]


def _passed_over(used: Iterable[epath.Path]) -> Iterator[str]:
    """A spreadsheet offers to save an opened CSV file as a workbook, and the edits go there."""
    for path in sorted(used):
        for other in sorted(path.parent.iterdir()):
            is_twin = other.stem.lower() == path.stem.lower() and other.name != path.name
            if is_twin and other.suffix.lower() in _SUFFIXES:
                yield f"{path} is used, and {other.name} is not. Keep only the one that you edit."


def _tables(folder: epath.Path) -> dict[str, epath.Path]:
    """By name. A CSV file wins over a workbook, and a spreadsheet's lock file is neither."""
    found = (path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    tables = [path for path in sorted(found) if path.suffix.lower() in _SUFFIXES]
    tables.sort(key=lambda path: not workbook.is_workbook(path))
    return {path.stem.lower(): path for path in tables}


def _table_path(data: ConfigDict, folder: epath.Path, split: str) -> epath.Path | None:
    tables = _tables(folder)
    if split != data.train_split:
        return tables.get(split.lower())
    if data.values_csv:
        return absolute(data.values_csv)
    if data.eval_split != split:
        tables.pop(data.eval_split.lower(), None)
    if named := tables.get(split.lower()) or tables.get("values"):
        return named
    others = [path for name, path in tables.items() if not _BESIDE_VALUES.fullmatch(name)]
    others = [path for path in others if not workbook.is_workbook(path)] or others
    if len(others or tables) == 1:
        return (others or [*tables.values()])[0]
    raise LayoutLMError(
        f"{folder} holds no values.csv. Name the CSV file with the values: "
        "--config.data.values_csv=FILE."
    )


def _lines(
    values: epath.Path, encoding: str, files: Iterable[str]
) -> tuple[epath.Path, ValueTable]:
    """The line items that go with a table of values, and the file that has them."""
    if not values.exists():
        return values, ValueTable([], [])
    # `extract` writes the sheet even if it found no rows.
    has_sheet = workbook.is_workbook(values) and "lines" in workbook.sheets(values)
    if has_sheet and (own := read_lines(values, encoding, _ENCODING_OPTION, files)).rows:
        return values, own
    owners = {
        found[1]: path
        for name, path in _tables(values.parent).items()
        if (found := _LINES.fullmatch(name))
    }
    if path := owners.get(values.stem.lower()) or owners.get(None):
        return path, read_lines(path, encoding, _ENCODING_OPTION, files)
    return values, ValueTable([], [])


def _first_of_each_file(lines: Sequence[ValueRow]) -> list[ValueRow]:
    firsts = {line.file: line.line for line in reversed(lines)}
    return [ValueRow(line, file, None, {}) for file, line in reversed(firsts.items())]


def _renamed(lines: ValueTable, taken: Sequence[str]) -> ValueTable:
    """A column that the table of values has too, such as date, becomes line_date."""
    names = {label: f"line_{label}" if label in taken else label for label in lines.labels}
    rows = [x._replace(values={names[k]: v for k, v in x.values.items()}) for x in lines.rows]
    return lines._replace(labels=[*names.values()], rows=rows)


def _by_file(
    lines: Sequence[ValueRow], names: Iterable[str], path: epath.Path, split: str
) -> tuple[Mapping[str, list[ValueRow]], list[ValueRow]]:
    """Each file's line items, and the first item of each name that is no file's."""
    firsts = _first_of_each_file(lines)
    # Two spellings of one file's name are no repeat here, so each gets a page of its own.
    apart = [row._replace(page=number) for number, row in enumerate(firsts)]
    meant = {row.file: name for row, name in with_files(apart, names, path, folder=split)}
    grouped = collections.defaultdict(list)
    for line in lines:
        if name := meant[line.file]:
            grouped[name].append(line)
    return grouped, [row for row in firsts if meant[row.file] is None]
