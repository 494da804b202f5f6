"""An .xlsx workbook in which dates are dates, amounts are numbers, and all else stays text."""

import datetime
import functools
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any

import xlsxwriter

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.review.sheets import Cell, Sheets

MAX_ROWS = 1_048_576
_MAX_CHARACTERS = 32_767
_MAX_DIGITS = 15  # A spreadsheet rounds away any more.
_FIRST_DAY = datetime.date(1900, 3, 1)  # Spreadsheets disagree about earlier ones.
_NUMBER = re.compile(r"-?([0-9]+)(?:\.([0-9]+))?")

Records = Mapping[str, Sequence[Sequence[Cell]]]  # One document's, by sheet.


def write(documents: Iterable[Records], layout: Sheets, stream: IO[bytes]) -> None:
    """`values` comes first. `lines` and `links` follow if there are any."""
    # Records wait on disk, so that memory does not grow with them.
    with tempfile.TemporaryDirectory() as folder:
        book = xlsxwriter.Workbook(stream, {"constant_memory": True, "tmpdir": folder})
        book.use_zip64()
        sheets: dict[str, _Sheet] = {}

        def sheet(name: str) -> _Sheet:
            if name not in sheets:
                sheets[name] = _Sheet(book, name, layout.headings(name))
            return sheets[name]

        for name in ("values", "lines") if layout.schema.rows else ("values",):
            sheet(name)
        for document in documents:
            for name, records in document.items():
                for record in records:
                    sheet(name).append(record)
        for each in sheets.values():
            each.finish()
        book.close()


class _Sheet:
    def __init__(self, book: Any, name: str, headings: Sequence[str]) -> None:
        self._sheet, self._row = book.add_worksheet(name), 0
        self._format = functools.cache(lambda code: book.add_format({"num_format": code}))
        self._widths = [len(heading) + 2 for heading in headings]
        bold = book.add_format({"bold": True, "bottom": 1, "num_format": "@"})
        for column, heading in enumerate(headings):
            self._write_text(column, heading, bold)

    def append(self, record: Sequence[Cell]) -> None:
        self._row += 1
        if self._row == MAX_ROWS:
            raise LayoutLMError(f"A sheet holds at most {MAX_ROWS:,} rows. Write CSV instead.")
        for column, (kind, text) in enumerate(record):
            self._write(column, kind, text)
            self._widths[column] = max(self._widths[column], len(text))

    def finish(self) -> None:
        for column, width in enumerate(self._widths):
            self._sheet.set_column(column, column, min(width + 4, 50))
        self._sheet.freeze_panes(1, 1)
        self._sheet.autofilter(0, 0, self._row, len(self._widths) - 1)

    def _write(self, column: int, kind: str, text: str) -> None:
        number = _NUMBER.fullmatch(text) if kind == "amount" else None
        if number and len("".join(number.groups("")).lstrip("0")) <= _MAX_DIGITS:
            code = f"0.{'0' * len(number[2] or '')}".removesuffix(".")
            self._sheet.write_number(self._row, column, float(text), self._format(code))
        elif kind == "date" and (day := _day(text)):
            self._sheet.write_datetime(self._row, column, day, self._format("yyyy-mm-dd"))
        elif text:
            self._write_text(column, text, self._format("@"))

    def _write_text(self, column: int, text: str, style: Any) -> None:
        text = text.encode(errors="backslashreplace").decode()[:_MAX_CHARACTERS]
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would copy such a text into the file as XML. In runs, it is escaped.
            self._sheet.write_rich_string(self._row, column, text[0], text[1], text[2:], style)
        else:
            self._sheet.write_string(self._row, column, text, style)


def _day(text: str) -> datetime.date | None:
    try:
        day = datetime.date.fromisoformat(text)
    except ValueError:
        return None
    return day if day >= _FIRST_DAY else None
