"""The yes-or-no answers and the numbers in a table's cells, as spreadsheets spell them."""

import math

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike
from layoutlm_jax.parsing import decimals
from layoutlm_jax.readers.table import Row

# Spreadsheets write truth values in their user's language.
_YES = {*"1 1.0 1,0 true yes y t x vrai wahr verdadero vero waar".split()}
_NO = {"0", "0.0", "0,0", "false", "no", "n", "f", "faux", "falsch", "falso", "onwaar"}


def flag(path: PathLike, row: Row, column: str, *, required: bool = False) -> bool:
    text = row.cells[column].casefold()
    if text in _YES or text in _NO or not (text or required):
        return text in _YES
    raise LayoutLMError(
        f"{path}, line {row.line}: {column} is {row.cells[column][:40]!r}. "
        "Write 1 or 0, or TRUE or FALSE."
    )


def number(path: PathLike, row: Row, column: str) -> float:
    """A length or a page number, with a decimal point or comma. An empty cell is 0."""
    text = "".join(row.cells[column].split()) or "0"
    readings = decimals.readings(text, grouped=False) or decimals.readings(text)
    value = float(next(iter(readings.values()), math.nan))
    if not abs(value) < 1e9:
        raise LayoutLMError(
            f"{path}, line {row.line}: {column} is {row.cells[column][:40]!r}. "
            "Write a plain number, such as 72.5."
        )
    return value
