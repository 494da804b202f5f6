"""A sheet of a workbook as CSV, so that one reader serves both."""

import contextlib
import csv
import datetime
import io
from collections.abc import Iterator
from decimal import Decimal

from etils import epath
from python_calamine import CalamineError, CalamineWorkbook

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")


def sheet_names(path: PathLike) -> list[str]:
    with _opened(path) as book:
        return book.sheet_names


def as_csv(path: PathLike, sheet: int | str) -> str:
    with _opened(path) as book:
        name = book.sheet_names[sheet] if isinstance(sheet, int) else sheet
        rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
    content = io.StringIO()
    csv.writer(content, lineterminator="\n").writerows(map(_text, row) for row in rows)
    return content.getvalue()


@contextlib.contextmanager
def _opened(path: PathLike) -> Iterator[CalamineWorkbook]:
    try:
        yield CalamineWorkbook.from_filelike(io.BytesIO(epath.Path(path).read_bytes()))
    except CalamineError as error:
        raise LayoutLMError(
            f'{path} is no readable workbook: {error}. Save it again, or as "CSV UTF-8".'
        ) from error


def _text(cell: object) -> str:
    if isinstance(cell, datetime.date):
        return f"{cell:%Y-%m-%d}"
    if not isinstance(cell, float):
        return str(cell)
    # A spreadsheet keeps 15 digits; the rest is the noise of binary fractions.
    number = Decimal(f"{cell:.15g}")
    # With three decimals, the point could be taken for a mark between thousands.
    return f"{number:f}" + "0" * (number.as_tuple().exponent == -3)
