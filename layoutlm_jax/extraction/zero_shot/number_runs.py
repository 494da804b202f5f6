"""The stretches of a phrase that may be a date, an amount or an identifier."""

import itertools
import re
from collections.abc import Iterator, Sequence

from layoutlm_jax.encoding.lines import Lines
from layoutlm_jax.extraction.zero_shot.captions import caption_share, captions_of, follows_words
from layoutlm_jax.extraction.zero_shot.glossary import terms
from layoutlm_jax.extraction.zero_shot.layout import Phrase, Run
from layoutlm_jax.parsing import dates, local_dates

_NUMBER = re.compile(
    r"(?<![\d.,/])(?<!\d[:-])(?<![^\W\d]{4})[-(]?[$€£¥₹]?"
    r"(?:(?:\d{1,3}, \d{3}\.|\d[\d,]{2,12}(?:\. | \.))\d\d(?![.,]?\d)"  # As OCR parts them.
    r"|\d{1,3}(?: \d{3})+(?:[.,]\d\d)?(?![.,]?\d)|\d(?:[.,'’]?\d){0,18}|(?<!\w)\.\d\d)"
    r"(?!\d|[.,/:-]\d| ?%|[^\W\d]{4})[€)]?"
)
MONEY = re.compile(r"[.,]\d\d\)?$|[$€£¥₹]|\d[.,' ]\d{3}\)?$")
_IDENTIFIER = re.compile(r"[^\W_](?:[\w./-]*[^\W_])?")
_IN_AN_AMOUNT = re.compile(r"\d,@|@,\d\d")
_MISREAD_ZERO = re.compile(r"\bO(?=\d)|(?<=\d)O\b")
_CAPTION_PREFIX = re.compile(r"(?i)(?:no|nr|n[º°])\.(?=\w)")
_COMPACT_DATE = re.compile(r"(?<![\w./-])(?:19|20)\d{6}(?![\w./-])")
_JOINTS = (" ", " / ", " - ", "- ", " -", "/ ", " /")


def dates_on(
    page: Sequence[Phrase], languages: tuple[str, ...]
) -> Iterator[tuple[Run, dict[str, str]]]:
    """Each with its readings, in reading order."""
    phrases = [phrase for phrase in page if re.search(r"\d", phrase.text)]
    lines = Lines([f"{phrase.text}\n" for phrase in phrases])
    found = local_dates.find(_MISREAD_ZERO.sub("0", lines.text), languages).every()
    found += (
        dates.Found(*x.span(), dates.readings(x[0])) for x in _COMPACT_DATE.finditer(lines.text)
    )
    for start, end, readings in sorted(found, key=lambda date: date.start):
        index, _ = lines.words_at(start, end)
        phrase, offset = phrases[index], lines.starts[index]
        run = Run(phrase, start - offset, min(end - offset, len(phrase.text)))
        if run.text.isdigit() and len(run.text) == 8:  # Only its caption tells it from a number.
            captions = captions_of(phrase, run.start)
            if "date" not in (captions.left or captions.above):
                continue
        if readings and not _is_no_date(run):
            yield run, readings


def are_a_period(first: Run, last: Run, is_captioned_so: bool) -> bool:
    if first.phrase is last.phrase:
        between = first.phrase.text[first.end : last.start]
    else:
        passed = [
            *itertools.takewhile(lambda x: x is not last.phrase, first.phrase.walk("right", 3))
        ]
        wraps = first.phrase.below is last.phrase and first.rest.strip()
        if not wraps and (len(passed) > 1 or first.phrase.row != last.phrase.row):
            return False
        middle = [] if wraps else [each.text for each in passed]
        between = " ".join([first.rest, *middle, last.phrase.text[: last.start]])
    if not (between := between.strip(" .:").lower()):
        return is_captioned_so
    return between in (*"-–—~aà", "tot", "tot en met") or terms(between) == ("to",)


def is_in_a_code(date: Run) -> bool:
    """As in INV-2024-03-14/2, but not in Date-14/03/2024-09:41."""
    before = re.search(r"(\w+)[-/_]$", date.phrase.text[max(date.start - 20, 0) : date.start])
    has_prefix = before and not {"date", "dated"}.intersection(terms(before[1]))
    return bool(has_prefix or re.match(r"[-/_](?!\d\d?:\d\d)\w", date.rest))


def amounts_in(phrase: Phrase, text: str) -> Iterator[Run]:
    """`text` is the phrase's, with its dates blanked."""
    for match in _NUMBER.finditer(text):
        starts = [match.start()]
        # In 2 450.00, the 2 may be thousands or a quantity.
        if head := re.match(r"\d{1,3} (?=\d)", match[0]):
            starts.append(match.start() + head.end())
        runs = (Run(phrase, start, match.end()) for start in starts)
        yield from (run for run in runs if MONEY.search(run.text) or follows_words(run))


def identifiers_in(phrase: Phrase, text: str) -> Iterator[Run]:
    """`text` is the phrase's, with its dates blanked."""
    words = list(_IDENTIFIER.finditer(_CAPTION_PREFIX.sub(lambda x: " " * len(x[0]), text)))
    for start, end in dict.fromkeys(_identifier_spans(text, words)):
        run = Run(phrase, start, end)
        in_an_amount = _IN_AN_AMOUNT.search(f"{text[max(start - 2, 0) : start]}@{run.rest[:5]}")
        if not in_an_amount and (end - start > 2 or follows_words(run)):
            yield run
    # A code of letters alone, such as a booking's, is one only if it is all that a caption has.
    if len(words) <= 4 and (code := re.search(r"(?:^|(?<=[:#] ))[A-Z][A-Z-]{3,15}$", text)):
        run = Run(phrase, *code.span())
        if not caption_share(run.text) and follows_words(run):
            yield run


def _is_no_date(run: Run) -> bool:
    before = run.phrase.text[max(run.start - 12, 0) : run.start]
    is_range = re.search(r"\d[./]\d+[./]\d+-$", before) or re.match(r"-\d+[./]\d", run.rest)
    if " - " in run.text and run.text.count("-") > run.text.count(" - "):
        return True
    return not is_range and bool(re.search(r"\d[./]$", before) or re.match(r"[./]\d", run.rest))


def _identifier_spans(text: str, words: list[re.Match[str]]) -> Iterator[tuple[int, int]]:
    """Each word with a digit, and groups of them with their prefix, as in INV 2024 / 17."""
    group: list[re.Match[str]] = []
    for word in [*words, None]:
        has_digit = bool(word and re.search(r"\d", word[0]))
        is_prefix = word and word[0].isupper() and len(word[0]) <= 4 and not caption_share(word[0])
        joins = word and group and text[group[-1].end() : word.start()] in _JOINTS
        if not (joins and (has_digit or is_prefix)):
            while group and not re.search(r"\d", group[-1][0]):
                group.pop()
            if 1 < len(group) <= 9:
                yield group[0].start(), group[-1].end()
            group = []
        if word and (has_digit or is_prefix):
            group.append(word)
        if word and has_digit:
            yield word.span()
