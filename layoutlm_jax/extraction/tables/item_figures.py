"""Settles what an item's figures mean, where the cells alone leave it open."""

import dataclasses
import itertools
import re
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal

from layoutlm_jax.extraction.result import Field
from layoutlm_jax.extraction.tables.records import FACTORS_AND_AMOUNT, amount_of, is_product
from layoutlm_jax.parsing.normalization import Conventions

_FIGURES = (*FACTORS_AND_AMOUNT, "discount", "tax_rate")
_HIGHEST_TAX_RATE = 30


def numbers_of(row: dict[str, Field]) -> dict[str, Decimal]:
    return {role: Decimal(row[role].value) for role in _FIGURES if role in row and row[role].value}


def read_by_product(row: dict[str, Field], conventions: Conventions) -> None:
    """2.500 is two and a half if only that reading gives the amount."""
    numbers = numbers_of(row)
    if not numbers.keys() >= {*FACTORS_AND_AMOUNT} or is_product(numbers, bases=[1]):
        return
    given = [row[role].value for role in FACTORS_AND_AMOUNT]
    for changed, mark in itertools.product(
        (FACTORS_AND_AMOUNT, ["quantity"], ["unit_price"]), ".,"
    ):
        way = conventions._replace(decimal_mark=mark)
        values = {
            role: [*amount_of(row[role].text, way).values * (role in changed), value][0]
            for role, value in zip(FACTORS_AND_AMOUNT, given, strict=True)
        }
        if is_product(numbers | {role: Decimal(x) for role, x in values.items()}, bases=[1]):
            row |= {role: dataclasses.replace(row[role], value=x) for role, x in values.items()}
            return


def tell_rates_from_amounts(rows: Sequence[dict[str, Field]]) -> None:
    """Columns headed Tax or Discount hold either. A discount's rate also gives its amount."""
    taxes = [row["tax_rate"] for row in rows if "tax_rate" in row]
    are_rates = any("%" in tax.text for tax in taxes) or all(map(_could_be_rate, taxes))
    for row in rows:
        if "tax_rate" in row and not are_rates:
            row["tax_amount"] = dataclasses.replace(row.pop("tax_rate"), label="tax_amount")
        if not (discount := row.get("discount")):
            continue
        quantity, price, amount, off = (
            abs(numbers_of(row).get(role, Decimal())) for role in _FIGURES[:4]
        )
        share, taken = quantity * price * off / 100, quantity * price - amount
        if "%" in discount.text or abs(share - taken) < abs(off - taken):
            row["discount_rate"] = dataclasses.replace(row.pop("discount"), label="discount_rate")
            if 0 < share < 10**15:
                cents = share.quantize(Decimal("0.01"), ROUND_HALF_UP)
                row["discount"] = dataclasses.replace(discount, value=f"{cents:f}")


def _could_be_rate(tax: Field) -> bool:
    is_money = re.search(r"\.\d[1-9]", tax.value) or re.search(r"[$€£]", tax.text)
    return not is_money and 0 <= Decimal(tax.value or 0) < _HIGHEST_TAX_RATE
