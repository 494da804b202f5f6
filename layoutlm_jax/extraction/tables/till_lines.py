"""The name, quantity, price and amount on one line of a till roll, which has no columns."""

import dataclasses
import itertools
import re
from collections.abc import Sequence
from decimal import Decimal

from layoutlm_jax.extraction.tables.lines import Line, Token
from layoutlm_jax.extraction.tables.records import FACTORS_AND_AMOUNT, is_product, number_in
from layoutlm_jax.parsing.normalization import Conventions

_FACTOR = re.compile(r"(?i)[x×@*]\d[\d.,]*|\d[\d.,]*[x×@]")
_TIMES = re.compile(r"(?i)[x×@*à]|rp\.?|rm|[$€£:=]")
_UNIT = re.compile(r"(?i)pcs?|st(?:k|ück)?\.?|ea|kg|units?|(?:eur|€)?/\w+")
_TAX_CLASS = re.compile(r"[A-Z*#]{1,3}|\d")
_JOINED = re.compile(r"(?i)(\d+)(?:[x×@](\d+[.,]\d\d)|(?:pcs?|stk?|ea)$(?<!1st))")
_WITH_TAX_CLASS = re.compile(r"(-?\d[\d.,]*[.,]\d\d)(?:[A-JN-Z*][A-Z]{0,2})")
_CODE = re.compile(r"\d{5,}")


@dataclasses.dataclass
class Entry:
    """What one line has, by role."""

    line: Line
    cells: dict[str, list[Token]]

    @property
    def name(self) -> list[Token]:
        return self.cells.get("description", [])


def last_amount(line: Line, has_cents: bool) -> Token | None:
    tokens = [*line.tokens]
    if len(tokens) > 1 and tokens[-2].is_money and _TAX_CLASS.fullmatch(tokens[-1].text):
        tokens.pop()
    last = tokens[-1]
    if classed := _WITH_TAX_CLASS.fullmatch(last.text):
        last = last._replace(text=classed[1], kind="amount")
    if last.kind != "amount" or "%" in last.text:
        return None
    is_whole = last.text == "0" or (not has_cents and 2 < len(last.text) < 8)
    return last if last.is_money or is_whole else None


def entry_of(line: Line, has_cents: bool, margin: float, conventions: Conventions) -> Entry:
    tokens = [*line.tokens]
    cells: dict[str, list[Token]] = {}
    if (last := last_amount(line, has_cents)) and last.right > margin:
        tokens = [token for token in tokens if token.left < last.left]
        cells["amount"] = [last]
    tokens = [part for token in tokens for part in _figures_in(token)]

    def multiply(figures: Sequence[Token]) -> bool:
        numbers = [number_in([x], conventions) for x in (*figures, *cells.get("amount", ()))]
        return len(numbers) == 3 and is_product(dict(zip(FACTORS_AND_AMOUNT, numbers, strict=True)))

    def is_figure(token: Token) -> bool:
        return bool(_TIMES.fullmatch(token.text)) or (
            token.kind == "amount" and "%" not in token.text
        )

    if all(is_figure(x) or _UNIT.fullmatch(x.text) for x in tokens):
        before, name, after = tokens, [], []
    else:
        before = [*itertools.takewhile(is_figure, tokens)]
        after = [*itertools.takewhile(is_figure, reversed(tokens))][::-1]
        # A number that follows closely is part of the name, as in Cola 330.
        while after and not (
            after[0].apart or after[0].is_money or _is_factor(after[:2]) or multiply(after)
        ):
            after.pop(0)
        name = tokens[len(before) : len(tokens) - len(after)]
    numbers = [token for token in before + after if token.kind == "amount"]
    if numbers and _CODE.fullmatch(numbers[0].text) and (has_cents or len(numbers[0].text) > 6):
        cells["code"] = [numbers.pop(0)]
    cells |= _factors(numbers, number_in(cells.get("amount", ()), conventions), conventions)

    return Entry(line, cells | ({"description": name} if name else {}))


def _figures_in(token: Token) -> list[Token]:
    """A count with its unit or its times sign is a number, and 3x8.00 is two."""
    if joined := _JOINED.fullmatch(token.text):
        return [token._replace(text=f"{joined[1]}x", kind="amount")] + [
            token._replace(text=f"@{price}", kind="amount")
            for price in joined.groups()[1:]
            if price
        ]
    return [token._replace(kind="amount") if _FACTOR.fullmatch(token.text) else token]


def _is_factor(tokens: Sequence[Token]) -> bool:
    return any(_FACTOR.fullmatch(x.text) or x.text.lower() in ("x", "@") for x in tokens)


def _factors(
    numbers: Sequence[Token], amount: Decimal | None, conventions: Conventions
) -> dict[str, list[Token]]:
    values = [(number_in([token], conventions), token) for token in numbers[-4:]]
    known = [(abs(value), token) for value, token in values if value is not None]

    def counts(value: Decimal, token: Token) -> bool:
        marked = token.text[-1] in "xX×" or (token.text[0] in "xX×" and not token.is_money)
        return marked or (0 < value < 1000 and not token.is_money and token.text[0] != "@")

    known.sort(key=lambda x: (not counts(*x), x[0] == 0, x[0] != int(x[0]), x[0]))
    for (quantity, first), (price, second) in itertools.combinations(known, 2):
        if is_product({"quantity": quantity, "unit_price": price, "amount": amount}):
            return {"quantity": [first], "unit_price": [second]}
    if len(known) > 1:
        return {"quantity": [known[0][1]], "unit_price": [known[-1][1]]}
    if not known:
        return {}
    is_count = counts(*known[0]) or (amount is not None and known[0][0] == 1 != amount)
    return {"quantity" if is_count else "unit_price": [known[0][1]]}
