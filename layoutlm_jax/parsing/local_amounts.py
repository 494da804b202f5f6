"""Amounts as people write them. The core in `amounts` is frozen, for models' input."""

import functools
import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from layoutlm_jax.parsing import amounts, units
from layoutlm_jax.parsing.spelling import any_of, plain

MARKS = ("CR", "DR")
_MARK_WORDS = {"cr": "CR", "credit": "CR", "dr": "DR", "db": "DR", "debit": "DR"}
MARK = re.compile(rf"(?i)(\()?(?<![^\W\d])({any_of(_MARK_WORDS)})(?![^\W\d])\.?(?(1)\))")
_CURRENCY = "[¤$£¥₹]"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"<([^<>]*\d[^<>]*)>", r"(\1)"),
        (r"[—―▲△]|(?<=\d)–(?=\d)", "-"),
        # In 1.234,- and 1,200/- the dash is no minus: it says that the amount is whole.
        (r"(?<=\d)[.,](?=(?:\d\d\d?[.,])*\d{3}[.,:/][-–=])", ""),
        (r"(?<=\d) ?[/:][-–=]+(?!\d)", ""),
        # Nor is it in Rs:-1,500 or Total:- 45, where it belongs to the colon.
        (r"(?<=[¤₹])\.? ?:[-–]|:[-–] (?=[\d\W])", " "),
    )
]
_INFIX = re.compile(rf"(\d(?:[ .,']?\d)*)(?:({_CURRENCY})| ({_CURRENCY}) )(\d\d)(?![\d.,])")
_RAISED_CENTS = re.compile(r"(?<=\d)(?<![.,]\d)(?<![.,]\d\d)[.,]?([⁰¹²³⁴-⁹]{2})(?![⁰¹²³⁴-⁹])")
_HARMLESS = r"^.*:|\bonly\b|[¤$£¥₹\s.,;:*+=|_()'\"“”‘’−–-]"


class Amount(NamedTuple):
    """`values` are the likeliest first. `stray` is what else the text has, and was not read."""

    values: list[str]
    mark: str = ""
    stray: str = ""


def read(
    text: str, decimal_mark: str = "", languages: tuple[str, ...] = (), negative_mark: str = ""
) -> Amount:
    """`decimal_mark` is the document's. `negative_mark` is CR or DR, whichever counts as minus."""
    decimal_mark = "." if "٫" in text or "٬" in text else decimal_mark
    text = _RAISED_CENTS.sub(lambda cents: "¤" + unicodedata.normalize("NFKC", cents[1]), text)
    text = " ".join(plain(text).split())
    if len(text) > amounts.MAX_LENGTH:
        return Amount([])
    text, mark = _without_mark(text)
    text, powers = _without_scale(text, languages)
    # The dash of Balance:-45.00 or Rs.-45 may only join the two.
    may_join = re.search(r"(?<![^\W\d])Rs\.?[-–]\d", text)
    lost_a_digit = amounts.lost_a_digit(text)
    text, in_thousandths = _with_one_currency(text, languages)
    if re.fullmatch(rf"{_CURRENCY} ?[-–—]+|[-–—]+ ?{_CURRENCY}", text):
        return Amount(["0.00"])  # As the accounting format prints it.
    text = _INFIX.sub(_with_cents, text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)

    readings = {} if lost_a_digit else amounts.readings(text)
    numbers = [*map(Decimal, _likely(readings, text, decimal_mark, in_thousandths))]
    numbers = [n.scaleb(power).normalize() if power else n for power in powers for n in numbers]
    if mark and negative_mark:
        numbers = [-abs(n) if mark == negative_mark else n for n in numbers]
    if may_join or re.search(r":[-–]\d", text):
        numbers += [abs(number) for number in numbers]
    if not numbers:
        return Amount([])
    before, _, after = amounts.split(text)
    stray = " ".join(re.sub(_HARMLESS, " ", part) for part in (before, after.replace(":", "")))
    return Amount([*dict.fromkeys(f"{n:f}" for n in numbers)], mark, " ".join(stray.split()))


def is_amount(text: str, languages: tuple[str, ...] = ()) -> bool:
    """Whether `text` is a number with no more than a sign, a currency, a scale and a mark."""
    text = plain(text)
    if amounts.is_amount(text):
        return True
    # Letters and a bare whole number, as in CR1001, R 1200 or 12B, make a reference.
    if re.fullmatch(r"[^\W\d]+[ /-]?\d+|\d+[/-]?[A-Za-z]{1,2}", text) or re.match(r"\w{4,}:", text):
        return False
    amount = read(text, languages=languages)
    return bool(amount.values) and not amount.stray


def is_currency(word: str, languages: tuple[str, ...] = ()) -> bool:
    return units.key(word) in units.currencies(languages) and word not in units.code_words()


def is_harmless(word: str) -> bool:
    """Whether no amount could be changed by it, as by a table's rule."""
    return bool(re.fullmatch(r"[.,;*+=|_()'\"“”‘’]*|only", word, re.IGNORECASE))


def _without_mark(text: str) -> tuple[str, str]:
    found = list(MARK.finditer(text))
    if len(found) != 1 or (len(found[0][2]) > 2 and not re.search(r"\d", text[: found[0].start()])):
        return text, ""  # Before an amount, Credit is its caption.
    return MARK.sub("", text).strip(), _MARK_WORDS[found[0][2].lower()]


def _without_scale(text: str, languages: tuple[str, ...]) -> tuple[str, list[int]]:
    if not re.search(r"[^\W\d]", text):
        return text, [0]
    match = _scale_pattern(languages).search(text)
    if not match:
        return text, [0]
    word = match["word"] or match["ahead"]
    powers = units.scales(languages).get(units.key(word), [0])
    start, end = match.span("word" if match["word"] else "ahead")
    # A letter or two may as well be a code, as in 45.00 B.
    if re.fullmatch(r"[A-Z]{1,2}\.?|[a-z]\.?", word):
        apart, has_cents = text[start - 1] == " ", re.search(r"[.,]\d\d ?$", text[:start])
        if has_cents and (apart or word[0] not in "kKmM"):
            powers = [0, *powers]
        elif has_cents or apart:
            powers = [*powers, 0]
    return f"{text[:start].rstrip()}{text[end:]}".strip(), powers


@functools.lru_cache(maxsize=32)
def _scale_pattern(languages: tuple[str, ...]) -> re.Pattern[str]:
    behind = rf"\d\)? ?(?P<word>(?:{any_of(units.scales(languages))})\.?)(?![^\W\d円元원])"
    ahead = r"^(?P<ahead>t(?:eur|chf|usd)|[km]eur|(?:mio|mrd|tsd)\.?)(?![^\W\d])"
    return re.compile(f"{behind}|{ahead}", re.IGNORECASE)


def _with_one_currency(text: str, languages: tuple[str, ...]) -> tuple[str, bool]:
    """Each becomes ¤, but for the signs that tell the core of a decimal point."""
    known, decimals = units.currencies(languages), []

    def sign(match: re.Match[str]) -> str:
        if match[0] in units.code_words():
            return match[0]
        decimals.append(known.get(units.key(match[0]), False))
        return next((each for each in match[0] if each in "$£¥₹"), "¤")

    text = _currency_pattern(languages).sub(sign, text)
    text = "".join("¤" if unicodedata.category(c) == "Sc" and c not in "$£¥₹¢" else c for c in text)
    return re.sub(rf"({_CURRENCY})(?: ?{_CURRENCY})+", r"\1", text), any(decimals)


@functools.lru_cache(maxsize=32)
def _currency_pattern(languages: tuple[str, ...]) -> re.Pattern[str]:
    # A point after a sign opens the fraction, as in $.75. After letters it ends them: Rs.500.
    return re.compile(
        rf"(?<![^\W\d])(?:{any_of(units.currencies(languages))}|[A-Z]{{1,2}}\$)"
        r"(?![^\W\d])(?:(?<![$£¥₹€])\.)?",
        re.IGNORECASE,
    )


def _with_cents(match: re.Match[str]) -> str:
    """45€50 has its currency for a decimal mark."""
    if not re.fullmatch(r"\d+|\d{1,3}(?:\D\d{3})+", match[1]):
        return match[0]
    return re.sub(r"\D", "", match[1]) + f".{match[4]}¤"


def _likely(
    readings: dict[str, str], text: str, decimal_mark: str, in_thousandths: bool
) -> list[str]:
    if in_thousandths and len({*readings.values()}) == 2:
        own = "." if re.search(r"\d ?\. ?\d", text) else ","
        if own == (decimal_mark or "."):
            return [readings[own]]
        return sorted(readings.values(), key=lambda value: "." not in value)
    if decimal_mark in readings:
        return [readings[decimal_mark]]
    # Nobody is in doubt about 1,200 unless the document has decimal commas.
    if "." in readings and re.search(r"\d ?, ?\d", text):
        return [readings["."]]
    return list(readings.values())
