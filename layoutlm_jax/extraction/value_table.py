"""The CSV of values, with a row a document. What `extract` writes, training and scoring read."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.file_names import FileNames, folders_agree
from layoutlm_jax.files import PathLike
from layoutlm_jax.parsing import cells
from layoutlm_jax.parsing.normalization import Conventions, conventions_of, possible_values
from layoutlm_jax.readers import formats
from layoutlm_jax.readers.table import Row, Table, read_table

NOTES = ("confidence", "review", "error", "warnings")
_FILE_HEADINGS = ("file", "filename", "file_name")
_NOT_FIELDS = (*_FILE_HEADINGS, "page", *NOTES)
_BETWEEN_VALUES = " | "
_NO_VALUE = ("", "-", "–", "—", "n/a", "nan", "null")
_FAILED_FORMULAS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
_TOTALS = re.compile(
    r"(?:grand |sub-?)?(?:totals?|totale|totaal|totalt|sum|summe|summa|gesamt\w*|ergebnis|razem|"
    r"suma|i alt|average|итого|всего|合计|合計)(?: g[eé]n[eé]ral)?:?",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"\D{0,5}\d[\d\W]*\D{0,5}")  # With any sign or currency.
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
    notes: Sequence[str] = ()  # What was left out or may have been rounded.
    languages: tuple[str, ...] = ()

    def column(self, label: str) -> list[str]:
        return [text for row in self.rows for text in row.values.get(label, ())]

    def conventions(self) -> Conventions:
        own = conventions_of(text for label in self.labels for text in self.column(label))
        return own._replace(languages=self.languages)


def read_values(
    path: PathLike,
    encoding: str,
    encoding_option: str = "--encoding",
    files: Iterable[str] = (),
    needs_values: bool = True,
) -> ValueTable:
    """Leaves out the rows of files that `extract` could not read, unless they were filled in.

    Under another heading than `file`, the column is known by its extensions, or by the `files`.
    """
    table = _read(path, encoding, encoding_option, files, "values")
    labels = [name for name in table.columns if name not in _NOT_FIELDS]
    if needs_values and not labels:
        raise LayoutLMError(f"{path} has no column of values. Add one for each field.")
    sources, notes = list(table.rows), []
    while len(sources) > 1 and _is_totals(sources[-1], sources[:-1], labels):
        notes.append(f"{path}, line {sources.pop().line} is a row of totals, and is left out.")
    rows: dict[tuple[str, int | None], ValueRow] = {}
    for source in sources:
        row = _value_row(path, source, labels)
        if not source.cells.get("error") or any(row.values.values()):
            _check_repeat(path, row.file, rows.setdefault((row.file, row.page), row), row)
    notes += _rounded(path, sources, labels)
    return ValueTable(labels, list(rows.values()), notes)


def read_lines(
    path: PathLike,
    encoding: str,
    encoding_option: str = "--encoding",
    files: Iterable[str] = (),
) -> ValueTable:
    """A table with a row a line item. A row that names no file is of the file and page above."""
    table = _read(path, encoding, encoding_option, files, "lines")
    labels = [name for name in table.columns if name not in (*_NOT_FIELDS, "row")]
    if table.rows and not labels:
        raise LayoutLMError(f"{path} has no column of values. Add one for each cell of a row.")
    rows: list[ValueRow] = []
    notes, above = [], None
    for source in table.rows:
        name = _file_cell(source)
        if not _has_extension(name) and rows and _is_sum_of_lines(source, table.rows, labels):
            notes.append(f"{path}, line {source.line} is a row of totals, and is left out.")
            continue
        row = _value_row(path, source, labels, above.file if above else "")
        if above and not name and row.page is None:
            row = row._replace(page=above.page)
        rows += [row] * any(row.values.values())
        above = row
    return ValueTable(labels, rows, [*notes, *_rounded(path, table.rows, labels)])


def _is_sum_of_lines(row: Row, rows: Sequence[Row], labels: Sequence[str]) -> bool:
    if any(map(_TOTALS.fullmatch, [name] if (name := _file_cell(row)) else row.cells.values())):
        return True
    if row is not rows[-1] or (name and not _has_extension(_file_cell(rows[0]))):
        return False
    # Items need name no file, and one column adds up by chance: quantities of 1, 1 and 2.
    figures = [label for label in labels if _FIGURE.fullmatch(row.cells[label])]
    return bool(figures) and len(rows) > 2 and all(_adds_up(rows, label) for label in figures)


def _read(path: PathLike, encoding: str, option: str, files: Iterable[str], sheet: str) -> Table:
    return read_table(
        path,
        expected=[_FILE_HEADINGS],
        encoding=encoding,
        encoding_option=option,
        known_by=[_has_extension, FileNames(files).matches],
        sheet=sheet,
    )


def _has_extension(cell: str) -> bool:
    return cell.lower().endswith(tuple(formats.SUFFIXES))


def _file_cell(row: Row) -> str:
    return _from_text(next(row.cells[name] for name in _FILE_HEADINGS if name in row.cells))


def _is_totals(last: Row, above: Sequence[Row], labels: Sequence[str]) -> bool:
    """By its caption, or in any language by naming no file and adding up a column."""
    name = _file_cell(last)
    if _has_extension(name):
        return False
    if any(map(_TOTALS.fullmatch, [name] if name else last.cells.values())):
        return True
    if name and not _has_extension(_file_cell(above[0])):
        return False
    return any(_adds_up([*above, last], label) for label in labels)


def _adds_up(rows: Sequence[Row], label: str) -> bool:
    """Whether the column's last cell is the sum of the others."""
    column = [row.cells[label] for row in rows]
    conventions = conventions_of(column)
    *items, total = (possible_values(cell, "amount", conventions)[:1] for cell in column)
    amounts = [Decimal(value) for item in items for value in item]
    # Each item may have been rounded on its own.
    return bool(total and amounts) and abs(sum(amounts) - Decimal(total[0])) * 200 <= len(amounts)


def _rounded(path: PathLike, rows: Sequence[Row], labels: Sequence[str]) -> Iterator[str]:
    for label in labels:
        short = [
            row
            for row in rows
            if (number := cells.scientific(row.cells[label]))
            and int(number.as_tuple().exponent) > -2
        ]
        if short:
            yield (
                f'{path}, line {short[0].line}: "{short[0].cells[label]}" under {label} may have '
                f"lost digits (such cells: {len(short)}). Format the column as a number or as "
                "text, and save it again."
            )


def _check_repeat(path: PathLike, file: str, first: ValueRow, again: ValueRow) -> None:
    if first.values != again.values:
        raise LayoutLMError(
            f"{path}, lines {first.line} and {again.line} give different values for {file}. "
            "Keep one, or add a page column if the file holds several documents. Line items "
            "belong in lines.csv."
        )


def _value_row(path: PathLike, row: Row, labels: Sequence[str], above: str = "") -> ValueRow:
    texts = {name: _from_text(cell) for name, cell in row.cells.items()}
    if not (file := _file_cell(row) or above):
        raise LayoutLMError(f"{path}, line {row.line} names no file. Fill it in or remove the row.")
    page = re.fullmatch(r"(?:0*([1-9][0-9]{0,8})(?:[.,]0+)?)?", texts.get("page", ""))
    if not page:
        raise LayoutLMError(
            f'{path}, line {row.line}: the page is "{texts["page"]}". Give a number from 1, '
            "or nothing for the whole file."
        )
    values = {label: _texts(texts[label]) for label in labels}
    return ValueRow(row.line, file, int(page[1]) if page[1] else None, values)


def _texts(cell: str) -> list[str]:
    texts = map(str.strip, unicodedata.normalize("NFKC", cell).split(_BETWEEN_VALUES))
    return [
        cells.as_shown(text)
        for text in texts
        if text.casefold() not in (*_NO_VALUE, *_FAILED_FORMULAS)
    ]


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
        [name for name in found if folders_agree(row.file, name)]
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
