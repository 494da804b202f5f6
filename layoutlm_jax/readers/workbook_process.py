"""Prints the names of a workbook's sheets as JSON, or one sheet as CSV.

Calamine makes room for every cell up to the farthest, and aborts if it cannot. So `workbook` runs
this as a process with limits: python workbook_process.py MAX_BYTES [SHEET] < WORKBOOK
"""

import contextlib
import csv
import datetime
import io
import json
import re
import resource
import sys
import zipfile
from collections.abc import Iterator
from decimal import Decimal

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

_LIMITS = {resource.RLIMIT_DATA: 2 * 2**30, resource.RLIMIT_CPU: 120, resource.RLIMIT_CORE: 0}
_LITERALS = re.compile(r'"[^"]*"|[\\_*].')
_PADDED = re.compile("00+")


def main(max_bytes: int, sheet: str | None = None) -> None:
    for kind, limit in _LIMITS.items():
        with contextlib.suppress(ValueError):  # A lower limit holds already.
            resource.setrlimit(kind, (limit, limit))
    content = sys.stdin.buffer.read()
    is_zip = zipfile.is_zipfile(io.BytesIO(content))
    parts = zipfile.ZipFile(io.BytesIO(content)).infolist() if is_zip else []
    if sum(part.file_size for part in parts) > max_bytes:
        sys.exit(f"unpacked, it is over the limit of {max_bytes >> 20} MB")
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    if sheet is None:
        shown = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
        print(json.dumps([x.name for x in book.sheets_metadata if (x.typ, x.visible) == shown]))
        return
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    for row in _rows(book, content, sheet):
        writer.writerow(row)
        if text.tell() > max_bytes:
            sys.exit(f"its text is over the limit of {max_bytes >> 20} MB")
    sys.stdout.buffer.write(text.getvalue().encode())


def _rows(book: CalamineWorkbook, content: bytes, sheet: str) -> Iterator[list[str]]:
    rows = book.get_sheet_by_name(sheet).to_python(skip_empty_area=False)
    formats = _number_formats(content, sheet)
    for row in rows:
        codes = dict(enumerate(next(formats, ())))
        is_empty = row.count("") == len(row)
        yield [] if is_empty else [_text(cell, codes.get(i) or "") for i, cell in enumerate(row)]


def _number_formats(content: bytes, sheet: str) -> Iterator[list[str | None]]:
    """Row by row. Calamine does not give them, and openpyxl opens fewer files than it does."""
    import openpyxl

    with contextlib.suppress(Exception):
        cells = openpyxl.load_workbook(io.BytesIO(content), read_only=True)[sheet]
        cells.reset_dimensions()
        for row in cells.iter_rows():
            yield [cell.number_format for cell in row]


def _text(cell: object, number_format: str) -> str:
    if isinstance(cell, datetime.date):
        return f"{cell:%Y-%m-%d}"
    if isinstance(cell, bool) or not isinstance(cell, float | int):
        # On one line, so that the line in a message is the sheet's row.
        return " ".join(str(cell).splitlines())
    percent = "%" * ("%" in _LITERALS.sub("", number_format))
    # A spreadsheet keeps 15 digits; the rest is the noise of binary fractions.
    number = Decimal(f"{cell * 100 if percent else cell:.15g}")
    # With three decimals, the point could be taken for a mark between thousands.
    text = f"{number:f}" + "0" * (number.as_tuple().exponent == -3) + percent
    return text.zfill(len(number_format)) if _PADDED.fullmatch(number_format) else text


if __name__ == "__main__":
    try:
        main(int(sys.argv[1]), *sys.argv[2:])
    except Exception as error:
        sys.exit(str(error) or type(error).__name__)
