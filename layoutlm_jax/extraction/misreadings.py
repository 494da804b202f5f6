"""What else a printed amount may be, if one thing about it was misread."""

from collections.abc import Iterator
from decimal import Decimal

# Digits that OCR takes for each other.
_ALIKE = ("08", "06", "09", "17", "38", "56", "68", "89", "27", "49")


def other_amounts(text: str, amount: Decimal) -> Iterator[Decimal]:
    """With the other sign, with a separator read the other way or lost, or one digit changed."""
    yield -amount
    places = -int(amount.as_tuple().exponent)
    if places:
        yield amount.scaleb(places)
    else:
        yield amount.scaleb(-2)
        if "." in text or "," in text:
            yield amount.scaleb(-3)
    digits = f"{amount:f}"
    for index, digit in enumerate(digits):
        for pair in _ALIKE:
            if digit in pair:
                yield Decimal(digits[:index] + pair.replace(digit, "") + digits[index + 1 :])
