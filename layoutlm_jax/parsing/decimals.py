"""A bare number, under either decimal mark."""

import re
from decimal import Decimal

_NUMBER = re.compile(r"([+-]?)(.*?\d\D?|\d)((?:e[+-]?\d{1,3})?)", re.IGNORECASE)
# Each decimal mark, and the digits that can be written with it. Lakhs come in groups of two.
_NOTATIONS = {
    mark: re.compile(rf"(?:[1-9]\d{{0,2}}({group})(?:\d\d\d?\1)*\d{{3}}|\d*)(?:{point}\d*)?")
    for mark, group, point in ((".", "[,'’ ]", r"\."), (",", "[.'’ ]", ","))
}


def readings(text: str, grouped: bool = True) -> dict[str, Decimal]:
    """The number under each mark that fits: `1,234` is 1234 with "." and 1.234 with ",".

    It may have a sign and an exponent, and if `grouped`, marks between its thousands.
    """
    if not (number := _NUMBER.fullmatch(text)):
        return {}
    sign, digits, exponent = number.groups()
    return {
        mark: Decimal(sign + re.sub(rf"[^\d{mark}]", "", digits).replace(mark, ".") + exponent)
        for mark, notation in _NOTATIONS.items()
        if (match := notation.fullmatch(digits)) and (grouped or not match[1])
    }
