"""Tagged words are read with their neighbours: 1.2 before million, or Jul 1 before - 15, 2021."""

import functools
import itertools
import re
from collections.abc import Container, Sequence
from typing import NamedTuple

from layoutlm_jax.document import Page
from layoutlm_jax.encoding.lines import Lines
from layoutlm_jax.parsing import local_amounts, local_dates
from layoutlm_jax.parsing.local_amounts import Amount
from layoutlm_jax.parsing.normalization import Conventions, possible_dates, read_amount
from layoutlm_jax.parsing.spelling import plain
from layoutlm_jax.readers.order import upright

# Gaps between words, in letter widths. CR and DR often stand in a narrow column of their own.
_SPACE, _SAME_PHRASE, _NEXT_COLUMN = 1.6, 4, 6
_WORDS_IN_A_PERIOD = 10
_DASHED = re.compile(r"[^\w(]*[-–—]\W*")
_CHANGES_WHAT_FOLLOWS = re.compile(r"[-–—~≈<>≤≥±▼▽]\W?|minus|neg\.?", re.IGNORECASE)
_GROUPS = re.compile(
    r"[^\d\s]{0,4}\d{1,3} \d{3}(?: \d{3})*(?:[.,]\d+)?\D*|\S*\d(?: [.,]|[.,] )\d\d\D*"
)


class Reading(NamedTuple):
    """What the `words` say. `values` is empty if they are unreadable, and longer if ambiguous."""

    words: range
    values: Sequence[str]
    mark: str = ""
    doubt: str = ""
    warning: str = ""


class PeriodReading(NamedTuple):
    """In a `shared` period, one end has no meaning without the other."""

    first: Reading
    last: Reading
    shared: bool


def amount_at(
    page: Page, words: range, conventions: Conventions, tagged: Container[int] = ()
) -> Reading:
    """Takes in the signs and units beside `words`. Other `tagged` words raise no doubt."""
    page = _level(page)

    @functools.cache
    def read(reach: range) -> Amount:
        return read_amount(_text(page, reach), conventions)

    own = read(words)
    if not own.values:
        return Reading(words, [])
    reaches = itertools.starmap(range, itertools.product(_starts(page, words), _stops(page, words)))
    fitting = [
        each for each in reaches if read(each).values and read(each).stray in ("", own.stray)
    ]
    widest = max(fitting, key=len)
    amount = read(widest)
    doubt = _doubt_within(_text(page, widest), amount, conventions)
    doubt = doubt or _doubt_beside(page, widest, conventions, tagged)
    needed = min((each for each in fitting if read(each) == amount), key=len)
    return Reading(needed, amount.values, amount.mark, doubt)


def period_at(page: Page, words: range, conventions: Conventions) -> PeriodReading | None:
    """The period of which `words` are a part, if any."""
    page, start, stop = _level(page), words.start, words.stop
    while words.start - start < _WORDS_IN_A_PERIOD and _near(page, start - 1, _SAME_PHRASE):
        start -= 1
    while stop - words.stop < _WORDS_IN_A_PERIOD and _near(page, stop - 1, _SAME_PHRASE):
        stop += 1
    lines = Lines([f"{word} " for word in page.words[start:stop]])
    found = local_dates.find(lines.text, conventions.languages)
    for period in local_dates.periods_in(lines.text, found):
        first, last = (
            Reading(
                range(start + head, start + tail + 1), possible_dates(end.readings, conventions)
            )
            for end in period
            for head, tail in [lines.words_at(end.start, end.end)]
        )
        if overlap(words, first.words) or overlap(words, last.words):
            return PeriodReading(first, last, period in found.shared)
    return None


def overlap(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop


def _starts(page: Page, words: range) -> list[int]:
    starts = [words.start]
    for index in range(words.start - 1, words.start - 3, -1):
        word = _beside(page, index, index)
        ends_a_number = _has_digit(_beside(page, index - 1, index - 1)) and word not in "(<"
        if not word or _has_digit(word) or re.fullmatch("[-–—]+", word) or ends_a_number:
            break
        starts.append(index)
    return starts


def _stops(page: Page, words: range) -> list[int]:
    stops = [words.stop]
    for index in range(words.stop, min(words.stop + 3, len(page.words))):
        word = page.words[index]
        is_mark = local_amounts.MARK.fullmatch(word)
        if not _near(page, index - 1, _NEXT_COLUMN if is_mark and len(word) < 5 else _SPACE):
            break
        # As in Dr Smith or Credit limit.
        opens_a_phrase = is_mark and word.istitle() and _beside(page, index + 1, index).isalpha()
        if _has_digit(word) or _DASHED.fullmatch(word) or opens_a_phrase:
            break
        stops.append(index + 1)
    return stops


def _doubt_within(text: str, amount: Amount, conventions: Conventions) -> str:
    if amount.stray:
        return f'"{amount.stray}" in "{text}" was not read, and may change the amount'
    if text.count("(") != text.count(")"):
        return f'"{text}" has half of the brackets that make an amount negative'
    if not amount.mark:
        return ""
    if re.search(r"(?:₹|Rs|INR).*\d ?[Cc]r\b|\d\.\d ?[Cc]r\b", text):
        return f'"{text}" may be a credit or crores'
    if not conventions.negative_mark:
        return f'"{text}" may be negative; say whether CR or DR is, with --negative-mark'
    if amount.mark != conventions.negative_mark and amount.values[0].startswith("-"):
        return f'the sign and the mark of "{text}" disagree'
    return ""


def _doubt_beside(
    page: Page, words: range, conventions: Conventions, tagged: Container[int]
) -> str:
    text, stop = _text(page, words), words.stop
    before = "" if words.start - 1 in tagged else _beside(page, words.start - 1, words.start - 1)
    after = "" if stop in tagged else _beside(page, stop, stop - 1)
    if before and (_CHANGES_WHAT_FOLLOWS.fullmatch(before) or _one_number(before, text)):
        return f'"{before}" stands before "{text}", and may change the amount'
    # A word that opens a phrase is the next caption, unless the number is too short for money.
    then = _beside(page, stop + 1, stop)
    is_alone = not then or local_amounts.is_currency(then, conventions.languages)
    is_loose = not _has_digit(after) and ":" not in after and not local_amounts.is_harmless(after)
    is_short = re.search(r"\d[.,]\d$", text)
    if after and (_one_number(text, after) or (is_loose and (is_alone or is_short))):
        return f'"{after}" stands after "{text}", and may change the amount'
    return ""


def _one_number(first: str, second: str) -> bool:
    both = _has_digit(first) and _has_digit(second)
    return both and bool(_GROUPS.fullmatch(plain(f"{first} {second}")))


def _beside(page: Page, index: int, gap: int) -> str:
    """That word, if no more than a space follows the word `gap`."""
    return page.words[index] if _near(page, gap, _SPACE) else ""


def _near(page: Page, index: int, letters: float) -> bool:
    """Whether that word and the next are on one line, within the width of so many letters."""
    if not 0 <= index < len(page.words) - 1:
        return False
    (x0, y0, x1, y1), (u0, v0, u1, v1) = page.boxes[index : index + 2].tolist()
    length = len(page.words[index]) + len(page.words[index + 1])
    on_one_line = 2 * (min(y1, v1) - max(y0, v0)) >= min(y1 - y0, v1 - v0)
    return on_one_line and max(u0 - x1, x0 - u1) * length <= letters * (x1 - x0 + u1 - u0)


def _has_digit(word: str) -> bool:
    return any(map(str.isdecimal, word))


def _text(page: Page, words: range) -> str:
    return " ".join(filter(None, page.words[words.start : words.stop]))


_level = functools.lru_cache(maxsize=4)(upright)
