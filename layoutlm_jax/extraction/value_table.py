"""The CSV of values, with a row a document. What `extract` writes, training and scoring read."""

import collections
import csv
import re
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple, TextIO

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.result import Extraction
from layoutlm_jax.files import PathLike
from layoutlm_jax.parsing.normalization import Conventions, conventions_of
from layoutlm_jax.readers.table import Row, column_name, read_table

NOTES = ("confidence", "review", "error")
_FILE_HEADINGS = ("file", "filename", "file_name")
_NOT_FIELDS = (*_FILE_HEADINGS, "page", *NOTES)
_BETWEEN_VALUES = " | "
_NO_VALUE = ("", "-", "–", "—", "n/a", "nan", "null")
_FAILED_FORMULAS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
# A spreadsheet would run such a cell as a formula. An apostrophe in front makes it text.
_FORMULA = re.compile(r"(?!-[\d.,]+$)'*\s*[=+@-]")


class ValueRow(NamedTuple):
    """A file, or one `page` of it, with the texts typed under each label."""

    line: int
    file: str
    page: int | None
    values: dict[str, list[str]]


class ValueTable(NamedTuple):
    labels: list[str]
    rows: list[ValueRow]

    def column(self, label: str) -> list[str]:
        return [text for row in self.rows for text in row.values.get(label, ())]

    def conventions(self) -> Conventions:
        return conventions_of(text for label in self.labels for text in self.column(label))


def write_values(
    extractions: Iterable[Extraction], labels: Sequence[str], per_page: bool, output: TextIO
) -> None:
    writer = csv.writer(output, lineterminator="\n")
    # A label named like one of our own columns would make the table unreadable.
    headings = [f"{name}_field" if column_name(name) in _NOT_FIELDS else name for name in labels]
    writer.writerow(map(as_text, ["file", *["page"] * per_page, *headings, *NOTES]))
    for extraction in extractions:
        values = collections.defaultdict(list)
        for field in extraction.fields:
            values[field.label].append(field.value or field.text)
        cells = [
            extraction.file,
            *[str(extraction.page or "")] * per_page,
            *(_BETWEEN_VALUES.join(values[label]) for label in labels),
            f"{extraction.confidence:.4f}",
            "; ".join(f"{check.name}: {check.detail}" for check in extraction.failed_checks),
            extraction.error,
        ]
        writer.writerow(map(as_text, cells))
        output.flush()


def read_values(path: PathLike, encoding: str, encoding_option: str = "--encoding") -> ValueTable:
    """Leaves out the rows of files that `extract` could not read, unless they were filled in."""
    table = read_table(
        path, expected=[_FILE_HEADINGS], encoding=encoding, encoding_option=encoding_option
    )
    labels = [name for name in table.columns if name not in _NOT_FIELDS]
    if not labels:
        raise LayoutLMError(f"{path} has no column of values. Add one for each field.")
    rows: dict[tuple[str, int | None], ValueRow] = {}
    for source in table.rows:
        row = _value_row(path, source, labels)
        if not source.cells.get("error") or any(row.values.values()):
            _check_repeat(path, row.file, rows.setdefault((row.file, row.page), row), row)
    return ValueTable(labels, list(rows.values()))


def _check_repeat(path: PathLike, file: str, first: ValueRow, again: ValueRow) -> None:
    if first.values != again.values:
        raise LayoutLMError(
            f"{path}, lines {first.line} and {again.line} give different values for {file}. "
            "Keep one, or add a page column if the file holds several documents."
        )


def _value_row(path: PathLike, row: Row, labels: Sequence[str]) -> ValueRow:
    cells = {name: _from_text(cell) for name, cell in row.cells.items()}
    file = next(cells[name] for name in _FILE_HEADINGS if name in cells)
    if not file:
        raise LayoutLMError(f"{path}, line {row.line} names no file. Fill it in or remove the row.")
    page = re.fullmatch(r"(?:0*([1-9][0-9]{0,8})(?:[.,]0+)?)?", cells.get("page", ""))
    if not page:
        raise LayoutLMError(
            f'{path}, line {row.line}: the page is "{cells["page"]}". Give a number from 1, '
            "or nothing for the whole file."
        )
    values = {label: _texts(cells[label]) for label in labels}
    return ValueRow(row.line, file, int(page[1]) if page[1] else None, values)


def _texts(cell: str) -> list[str]:
    texts = map(str.strip, unicodedata.normalize("NFKC", cell).split(_BETWEEN_VALUES))
    return [text for text in texts if text.casefold() not in (*_NO_VALUE, *_FAILED_FORMULAS)]


def as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def with_files(
    rows: Sequence[ValueRow], names: Iterable[str], path: PathLike, folder: str = ""
) -> list[tuple[ValueRow, str | None]]:
    """Each row with the one of `names` that it means, if any. A file's page gets one row.

    `path` is the table's. A bare name is looked for in `folder` first.
    """
    index = FileNames(names)
    matches = [index.matches(f"{folder}/{row.file}" if folder else row.file) for row in rows]
    rightful = [
        [name for name in found if _folders_agree(row.file, name)]
        for row, found in zip(rows, matches, strict=True)
    ]
    taken = {found[0] for found in rightful if len(found) == 1}
    paired: list[tuple[ValueRow, str | None]] = []
    firsts: dict[tuple[str, int | None], ValueRow] = {}
    for row, found, own in zip(rows, matches, rightful, strict=True):
        # A file may have moved, but jan/a.pdf is not the feb/a.pdf that another row names.
        fitting = own or [name for name in found if name not in taken]
        if len(fitting) > 1:
            raise LayoutLMError(
                f"{path}, line {row.line}: {row.file} could be {fitting[0]} or {fitting[1]}. "
                "Give its folder and extension."
            )
        name = fitting[0] if fitting else None
        if name and (first := firsts.setdefault((name, row.page), row)) is not row:
            _check_repeat(path, name, first, row)
        else:
            paired.append((row, name))
    return paired


def _folders_agree(first: str, second: str) -> bool:
    """As far up as both names go."""
    upwards = (reversed(_folded(name).parent.parts) for name in (first, second))
    return all(one == other for one, other in zip(*upwards, strict=False))


class FileNames:
    """Finds a file as a table may name it: in any case, with or without its folders or suffix."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_ending: dict[tuple[str, ...], list[str]] = collections.defaultdict(list)
        self._by_whole: dict[tuple[str, ...], list[str]] = collections.defaultdict(list)
        for name in dict.fromkeys(names):
            path = _folded(name)
            self._by_whole[path.parts].append(name)
            for parts in {path.parts, (*path.parts[:-1], path.stem)}:
                for start in range(len(parts)):
                    self._by_ending[parts[start:]].append(name)

    def matches(self, name: str) -> list[str]:
        """The names that share the longest ending with `name`."""
        parts = _folded(name).parts
        for start in range(len(parts)):
            if found := self._by_whole.get(parts[start:]) or self._by_ending.get(parts[start:]):
                return [name] if name in found else found
        return []


def _folded(name: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/").casefold())
