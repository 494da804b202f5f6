"""A row as it is printed, and the arithmetic that confirms how it was read."""

import dataclasses
import functools
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

from layoutlm_jax.extraction.tables.lines import Token
from layoutlm_jax.parsing.local_amounts import Amount
from layoutlm_jax.parsing.normalization import Conventions, read_amount

FACTORS_AND_AMOUNT = ("quantity", "unit_price", "amount")
_AROUND = re.compile(r"(?i)^[x×@*] ?|(?:[x×@%]| (?:[shdc]|af|bij)\.?|/[^\W\d]\S*)$")
# Prices are also given for a hundred or a thousand pieces.
_PRICE_BASES = (1, 100, 1000)


@dataclasses.dataclass
class Record:
    """Each role's runs of tokens, one for each printed line.

    The `guessed` roles had no heading. A row that is not `typical` lacks what marks the others,
    such as a date or a quantity.
    """

    cells: dict[str, list[list[Token]]]
    guessed: frozenset[str] = frozenset()
    typical: bool = True

    def numbers(self, conventions: Conventions) -> dict[str, Decimal | None]:
        return {role: number_in(runs[0], conventions) for role, runs in self.cells.items()}


@functools.lru_cache(maxsize=8192)
def amount_of(text: str, conventions: Conventions) -> Amount:
    return read_amount(_AROUND.sub("", text), conventions)


def number_in(tokens: Sequence[Token], conventions: Conventions) -> Decimal | None:
    for token in tokens:
        if token.kind == "amount" and (values := amount_of(token.text, conventions).values):
            return Decimal(values[0])
    return None


def is_product(numbers: Mapping[str, Decimal | None], bases: Sequence[int] = _PRICE_BASES) -> bool:
    """Whether quantity times price is the amount, less any discount or with any tax."""
    quantity, price, amount = map(numbers.get, FACTORS_AND_AMOUNT)
    if quantity is None or price is None or amount is None:
        return False
    gross = abs(quantity * price)
    tries = [gross / base for base in bases]
    if off := abs(numbers.get("discount") or Decimal()):
        tries += [gross - off, gross - off * abs(quantity), gross * (100 - off) / 100]
    if tax := numbers.get("tax_rate"):
        tries += [gross + tax, gross * (100 + tax) / 100]
    places = min(int(price.as_tuple().exponent), -2)
    rounding = Decimal("0.0051") + abs(quantity) * Decimal(1).scaleb(places) / 2
    return any(abs(each - abs(amount)) <= min(rounding, abs(amount) / 10 + 1) for each in tries)
