"""A document as printed lines of tokens. A number or a date of several words is one token."""

import dataclasses
import functools
import itertools
import re
import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from layoutlm_jax.document import Document, Page
from layoutlm_jax.extraction.tables import days, wordings
from layoutlm_jax.parsing.normalization import Conventions, Kind
from layoutlm_jax.parsing.spelling import plain
from layoutlm_jax.readers.order import phrases_by_line, upright

# Not every code there is: among goods, STD, CUP and PEN are no currencies.
_CURRENCY = (
    r"(?:[A-Z]{0,2}[$€£¥₹₽₺₩₪₦₱฿]|(?i:euros?|eur|r[pms]|s?fr|kr)\.?|zł|Kč|USD|GBP|CHF|CAD|AUD|NZD"
    r"|SGD|HKD|INR|JPY|CNY|SEK|NOK|DKK|PLN|CZK|HUF|RON|ZAR|MXN|BRL|AED|SAR|MYR|IDR|PHP|THB|KES|NGN)"
)
_PER = r"(?:/[^\W\d]\S{0,7})?"
_CURRENCY_WORD = re.compile(rf"[(-]?{_CURRENCY}[)-]?{_PER}")
_SIGN = "[-+−–]"
NUMBER = re.compile(
    rf"[(<]?{_SIGN}?{_CURRENCY}?[(<]?{_SIGN}?[.,]?\d(?:[\d.,'’ ]*\d)?(?:[.,][-–]?)?"
    rf"{_CURRENCY}?%?[)>]?{_SIGN}?(?i:cr|dr)?\*?{_PER}|[x×]\d{{1,3}}|\d{{1,3}}[x×]"
)
_AFTER_NUMBER = re.compile(r"%|(?i:cr|dr|af|bij)\.?|[SHDC]")
# An amount in which OCR took a digit for a letter. It has no value, but its row is not lost.
_MISREAD = re.compile(r"(?=(?:.*\d){2})[-$€£]?[\dOolI][\dOolI,.]{0,12}[.,][\dOolI]{2}")
_FRACTION = re.compile(r"\d[.,]\d")
_RULE = re.compile(r"[|¦_=.·…]*|[-*]{3,}")


class Token(NamedTuple):
    """`left` and `right` are in the unit of heights. `words` are indices into the page's."""

    text: str
    kind: Kind
    left: float
    right: float
    apart: bool  # Whether more than a space lies before it.
    page: Page
    words: tuple[int, ...]

    @property
    def is_money(self) -> bool:
        """Whether it is a number that could not be a count, a code or a percentage."""
        return self.kind == "amount" and "%" not in self.text and bool(_FRACTION.search(self.text))


@dataclasses.dataclass(frozen=True, eq=False)
class Line:
    tokens: Sequence[Token]
    level: float
    height: float
    bold: bool

    @property
    def page(self) -> Page:
        return self.tokens[0].page

    @property
    def text(self) -> str:
        return text_of(self.tokens)

    @functools.cached_property
    def caption(self) -> str:
        """Its words without its numbers and dates, folded."""
        return wordings.folded(text_of([token for token in self.tokens if token.kind == "text"]))

    def phrases(self) -> list[list[Token]]:
        starts = [index for index, token in enumerate(self.tokens) if token.apart]
        return [[*self.tokens[a:b]] for a, b in itertools.pairwise([*starts, len(self.tokens)])]

    def below(self, other: "Line") -> float:
        """How far below `other` it stands, in line heights."""
        if self.page is not other.page:
            return float("inf")
        return (self.level - other.level) / max(self.height, other.height)


def text_of(tokens: Sequence[Token]) -> str:
    return " ".join(token.text for token in tokens)


def conventions_for(document: Document, given: Conventions) -> Conventions:
    """Days such as 04.03 must not pass for amounts with a decimal point."""
    words = [word for page in document.pages for word in page.words]
    pointed = [word for word in words if re.fullmatch(r"[\d,]+\.\d\d", word)]
    are_days = all(re.fullmatch(r"[0-3]\d\.(?:0[1-9]|1[0-2])", word) for word in pointed)
    if pointed and are_days and any(re.search(r"\d,\d\d$", word) for word in words):
        return given._replace(decimal_mark=",", usual_date_order="dmy")
    return given


def lines_of(document: Document, conventions: Conventions) -> list[Line]:
    """From the top of the first page. Sideways text and a table's rules are left out."""
    return [line for page in document.pages for line in page_lines(page, conventions)]


def page_lines(page: Page, conventions: Conventions) -> Iterator[Line]:
    level = upright(page)
    kept = [
        index
        for index, word in enumerate(page.words)
        if not (_RULE.fullmatch(word.strip()) or (level.turns and level.turns[index]))
    ]
    if not kept:
        return
    aspect = level.width / level.height
    boxes = level.boxes.tolist()
    usual = statistics.median(boxes[index][3] - boxes[index][1] for index in kept)
    for row in phrases_by_line(level.boxes[kept], aspect):
        indices = sorted((kept[i] for phrase in row for i in phrase), key=lambda i: boxes[i][0])
        # OCR boxes fit the ink, so those of a short word say little.
        height = max(statistics.median(boxes[i][3] - boxes[i][1] for i in indices), usual * 0.7, 1)
        words: list[Token] = []
        for index in indices:
            text, (left, _, right, _) = plain(page.words[index]).strip(), boxes[index]
            word = Token(text, "text", left * aspect, right * aspect, True, page, (index,))
            words.append(word._replace(apart=not words or _is_apart(words[-1], word, height)))
        middle = statistics.fmean(boxes[i][1] + boxes[i][3] for i in indices) / 2
        bold = bool(page.styles) and all(page.styles[index].bold for index in indices)
        yield Line([*_typed(words, conventions)], middle, height, bold)


def _is_apart(first: Token, second: Token, height: float) -> bool:
    ink = first.right - first.left + second.right - second.left
    letter = ink / max(len(first.text) + len(second.text), 1)
    return second.left - first.right > max(1.4 * letter, 0.5 * height)


def _typed(words: Sequence[Token], conventions: Conventions) -> Iterator[Token]:
    start = 0
    while start < len(words):
        kind: Kind = "date"
        near = itertools.takewhile(lambda word: not word.apart, words[start + 1 : start + 5])
        ahead = [words[start].text, *(word.text for word in near)]
        count = days.length(ahead, conventions)
        if not count:
            count = _number_length(words[start : start + 7])
            kind = "amount" if count else "text"
        parts = words[start : start + max(count, 1)]
        indices = tuple(part.words[0] for part in parts)
        yield parts[0]._replace(
            text=text_of(parts), kind=kind, right=parts[-1].right, words=indices
        )
        start += len(parts)


def _number_length(words: Sequence[Token]) -> int:
    """How many of the first words make one number, with its sign, currency and mark."""

    def close(index: int) -> str:
        return words[index].text if index < len(words) and not words[index].apart else ""

    def is_currency(text: str) -> bool:
        return bool(_CURRENCY_WORD.fullmatch(text))

    end = 0
    if words[0].text in "-−–+" and words[0].apart and close(1):
        end = 1
    if end + 1 < len(words) and is_currency(words[end].text):
        # The accounting format sets the sign at the far left of its cell.
        end += bool(close(end + 1)) or (words[end].apart and words[end].text in "$£€")
    if not (NUMBER.fullmatch(words[end].text) or _MISREAD.fullmatch(words[end].text)):
        return 0
    end += 1
    if re.fullmatch(r"\D*\d{1,3}", words[end - 1].text):
        groups = end
        while re.fullmatch(r"\d{3}", close(groups)):
            groups += 1
        if re.fullmatch(r"\d{3}[,.]\d\d\D*", close(groups)) and (
            "," in close(groups) or words[0].apart
        ):
            end = groups + 1
    if re.fullmatch(r"[.,]\d\d", close(end)):  # OCR parts the cents from the rest.
        end += 1
    if close(end) and is_currency(close(end)) and not NUMBER.fullmatch(close(end + 1)):
        end += 1
    has_cents = _FRACTION.search(text_of(words[:end]))
    is_last = not close(end + 1)
    if close(end) == "%" or (has_cents and is_last and _AFTER_NUMBER.fullmatch(close(end))):
        return end + 1
    return end + bool(has_cents and is_last and close(end) in ("-", "+", "−"))
