"""What a spreadsheet makes of a date or an amount when its cell has the wrong format."""

import datetime
import re
from decimal import Decimal

from layoutlm_jax.parsing import local_amounts

_DAY_ZERO = datetime.date(1899, 12, 30)


def day_of(text: str) -> str:
    """The ISO date of a day number such as 43376, from 1954 to 2091; otherwise nothing."""
    match = re.fullmatch(r"([2-6][0-9]{4})(?:[.,][0-9]+)?", text)
    return (_DAY_ZERO + datetime.timedelta(int(match[1]))).isoformat() if match else ""


def scientific(text: str) -> Decimal | None:
    """The number of a cell such as 1.23456E+03."""
    if re.fullmatch(r"-?[0-9](?:[.,][0-9]+)?[Ee][+-][0-9]{1,2}", text):
        return Decimal(text.replace(",", "."))
    return None


def as_shown(text: str) -> str:
    """Digits in place of an exponent, and of the dash that the accounting format has for zero."""
    if (number := scientific(text)) is not None:
        # With three decimals, the point could be taken for a mark between thousands.
        return f"{number:f}" + "0" * (number.as_tuple().exponent == -3)
    if "-" in text and not re.search(r"\d", text) and local_amounts.read(text).values:
        return "0.00"
    return text
