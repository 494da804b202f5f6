"""Text files of one score a line, as scripts, spreadsheets and people write them."""

import math
import re

from etils import epath

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.parsing import decimals

MAX_BYTES = 128 * 2**20
_MISSING = re.compile(r"nan|na|n/a|none|null|inf|infinity", re.IGNORECASE)
_ENDS_IN_SCORE = re.compile(r"(?<![\d.,])(?:\d*[.,]\d+|\d+ ?%) ?%?$")
_COLUMNS = re.compile(r"\S,\S")


def read_scores(path: epath.Path) -> list[float]:
    """Skips empty lines, `#` comments, and headings above the first score."""
    scores: list[float] = []
    heading = ""
    for number, line in enumerate(_text(path).splitlines(), 1):
        cell = " ".join(line.split()).strip(",;\"' ").replace("−", "-")
        # A spreadsheet's failed formula, such as #DIV/0!, is a missing score and no comment.
        is_comment = cell.startswith("#") and not re.fullmatch(r"#(N/A|[A-Z/0]+[!?])", cell)
        if not cell or is_comment:
            continue
        if not scores and _is_heading(cell):
            heading = cell
        elif "," in cell and _COLUMNS.search(heading):  # Under "seed,f1", 1,62 is not 1.62.
            raise LayoutLMError(
                f"{path}, line {number}: {cell[:40]!r} has several columns, under "
                f"{heading[:40]!r}. Save the column of scores alone."
            )
        else:
            scores.append(_score(cell, f"{path}, line {number}"))
    if not scores:
        raise LayoutLMError(f"{path} holds no scores. Write one number a line, and nothing else.")
    return scores


def _is_heading(cell: str) -> bool:
    """A line such as "seed 0: 0.61" is none, for skipping it would lose a score."""
    return cell[0].isalpha() and not _MISSING.fullmatch(cell) and not _ENDS_IN_SCORE.search(cell)


def _text(path: epath.Path) -> str:
    if path.stat().length > MAX_BYTES:
        raise LayoutLMError(f"{path} is over the limit of {MAX_BYTES >> 20} MB for scores.")
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeError as error:
        raise LayoutLMError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def _score(cell: str, place: str) -> float:
    number = cell.removesuffix("%").rstrip()
    score = float(next(iter(decimals.readings(number, grouped=False).values()), math.nan))
    if not math.isfinite(score):
        raise LayoutLMError(
            f"{place}: {cell[:40]!r} is not a score. Write one number a line, and # before remarks."
        )
    if "," in number and "." in decimals.readings(number):
        raise LayoutLMError(
            f"{place}: the comma in {cell} may mark decimals or thousands. "
            "Write decimals with a point, and thousands with no mark."
        )
    return score / 100 if cell.endswith("%") else score
