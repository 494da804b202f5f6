"""CSV files and workbooks, as spreadsheets and people save them."""

import collections
import csv
import io
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from etils import epath

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike
from layoutlm_jax.readers import workbook

MAX_BYTES = workbook.MAX_BYTES
MAX_TITLE_LINES = 100
_SEPARATORS = ",;\t|"

Names = str | tuple[str, ...]  # A column's name, or several of which any will do.


class Row(NamedTuple):
    """The line that a row starts on, from 1, and a stripped cell for each of the columns."""

    line: int
    cells: dict[str, str]


class Table(NamedTuple):
    """The columns are named by `column_name`. Columns without a heading are left out."""

    columns: list[str]
    rows: list[Row]


def column_name(heading: str) -> str:
    """One spelling for `Gross Amount`, `gross-amount` and `GROSS_AMOUNT`."""
    return re.sub(r"[\s_-]+", "_", heading.casefold()).strip("_")


def read_table(
    path: PathLike,
    *,
    expected: Sequence[Names],
    encoding: str = "utf-8-sig",
    encoding_option: str = "--encoding",
    known_by: Sequence[Callable[[str], object]] = (),
    sheet: str = "values",
) -> Table:
    """The rows below the first line that names all the `expected` columns, but for empty ones.

    That line also tells the separator. `encoding_option` is how the user sets `encoding`.
    Failing such a line, the first expected column is the one whose cells pass a test of `known_by`.
    """
    lines = io.StringIO(_text(path, encoding, encoding_option, sheet), newline="").readlines()
    try:
        (start, separator), place = _find_header(path, lines, expected), None
    except LayoutLMError:
        if not (found := next(filter(None, (_find_column(lines, x) for x in known_by)), None)):
            raise
        start, separator, place = found
    (_, headings), *records = _records(path, lines, start, separator)
    header = [column_name(heading) for heading in headings]
    if place is not None:
        header[place] = expected[0] if isinstance(expected[0], str) else expected[0][0]
    columns = [name for name in header if name]
    if len(set(columns)) < len(columns):
        twice = max(columns, key=columns.count)
        raise LayoutLMError(f"{path} has two columns named {twice}. Rename or remove one.")

    rows = []
    for line, cells in records:
        if any(cells[len(header) :]):
            raise LayoutLMError(
                f"{path}, line {line}: {len(cells)} cells under {len(header)} headings. "
                f"Put a value that holds {separator!r} in double quotes."
            )
        named = dict.fromkeys(columns, "") | dict(zip(header, cells, strict=False))
        named.pop("", None)
        repeats_header = cells == headings or all(
            column_name(cell) == name for name, cell in named.items()
        )
        if any(named.values()) and not repeats_header:
            rows.append(Row(line, named))
    return Table(columns, rows)


def _text(path: PathLike, encoding: str, option: str, sheet: str) -> str:
    file = epath.Path(path)
    if not file.exists() or file.is_dir():
        raise LayoutLMError(f"There is no file {path}. Give the path of a CSV file.")
    if file.stat().length > MAX_BYTES:
        raise LayoutLMError(f"{path} is over the limit of {MAX_BYTES >> 20} MB. Split it.")
    if workbook.is_workbook(path):
        return workbook.as_csv(path, sheet)
    try:
        return file.read_bytes().decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise LayoutLMError(
            f'{path} is not in the encoding {encoding}. Save it as "CSV UTF-8", or name its '
            f"encoding, as in {option}=cp1252 or {option}=utf-16."
        ) from error
    except LookupError as error:
        raise LayoutLMError(f"{option}: {error}. Try utf-8, cp1252 or utf-16.") from error


def _find_header(path: PathLike, lines: list[str], expected: Sequence[Names]) -> tuple[int, str]:
    wanted = [(names,) if isinstance(names, str) else names for names in expected]
    missing = wanted
    for index, line in enumerate(lines[:MAX_TITLE_LINES]):
        for separator in _SEPARATORS:
            headings = {column_name(cell) for cell in _cells(line, separator)}
            lacking = [names for names in wanted if headings.isdisjoint(map(column_name, names))]
            if not lacking:
                return index, separator
            missing = min(missing, lacking, key=len)
    raise LayoutLMError(
        f"{path} has no column named {' or '.join(missing[0])}. "
        f"It needs a header row with: {', '.join(names[0] for names in wanted)}."
    )


def _find_column(lines: list[str], fits: Callable[[str], object]) -> tuple[int, str, int] | None:
    """The header's line, the separator, and the place of the column with most cells that fit."""
    found = []
    for separator in _SEPARATORS:
        rows = [_cells(line, separator) for line in lines[: 2 * MAX_TITLE_LINES]]
        hits = collections.defaultdict(list)
        for index, cells in enumerate(rows):
            for place in (place for place, cell in enumerate(cells) if cell and fits(cell)):
                hits[place].append(index)
        for place, indices in hits.items():
            # Titles have fewer cells than the header.
            widths = [sum(map(bool, cells)) * (place < len(cells)) for cells in rows[: indices[0]]]
            if (width := max(widths, default=0)) > 1:
                found.append(
                    ((len(indices), width, -place), (widths.index(width), separator, place))
                )
    return max(found)[1] if found else None


def _cells(line: str, separator: str) -> list[str]:
    head = [line[: csv.field_size_limit()]]
    return [x.strip() for x in next(csv.reader(head, delimiter=separator, skipinitialspace=True))]


def _records(
    path: PathLike, lines: list[str], start: int, separator: str
) -> list[tuple[int, list[str]]]:
    try:
        return _parsed(path, lines, start, separator, csv.QUOTE_MINIMAL)
    except LayoutLMError:
        if separator != "\t":
            raise
        # Programs that write tabs often quote nothing, so their quotes are text.
        return _parsed(path, lines, start, separator, csv.QUOTE_NONE)


def _parsed(
    path: PathLike, lines: list[str], start: int, separator: str, quoting: Any
) -> list[tuple[int, list[str]]]:
    # Strict, or a quote that is never closed would swallow the rows below it in silence.
    reader = csv.reader(
        lines[start:], delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
    )
    records, line = [], start + 1
    try:
        for cells in reader:
            records.append((line, [cell.strip() for cell in cells]))
            line = start + reader.line_num + 1
        return records
    except csv.Error as error:
        raise LayoutLMError(
            f"{path}, line {line}: {error}. A cell that opens with a double quote must end with "
            "one, and quotes inside it are doubled."
        ) from error
