"""Everything on a document's pages that could be a date, an amount, an identifier or a text."""

import collections
import dataclasses
import functools
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Literal, NamedTuple

from layoutlm_jax.document import Document
from layoutlm_jax.encoding.lines import Lines
from layoutlm_jax.extraction.zero_shot.captions import Captions, caption_share, captions_of
from layoutlm_jax.extraction.zero_shot.cues import is_suffix, usual_date_order
from layoutlm_jax.extraction.zero_shot.glossary import is_known, terms
from layoutlm_jax.extraction.zero_shot.layout import Phrase, phrases_of
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.parsing import local_dates
from layoutlm_jax.parsing.normalization import (
    Conventions,
    letters_and_digits,
    possible_dates,
    read_amount,
)

# A block is a text of several lines. Words are any of a phrase's, for values within running text.
Shape = Literal["date", "amount", "identifier", "text", "block", "words"]
TEXTS = ("text", "block", "words")
MOST_LINES = 6

_NUMBER = re.compile(
    r"(?<![\d.,/])(?<!\d[:-])(?<![^\W\d]{4})[-(]?[$€£¥₹]?"
    r"(?P<digits>\d{1,3}(?: \d{3})+(?:[.,]\d\d)?(?![.,]?\d)|\d(?:[.,'’]?\d){0,18}|(?<!\w)\.\d\d)"
    r"(?!\d|[.,/:-]\d| ?%|[^\W\d]{4})[€)]?"
)
MONEY = re.compile(r"[.,]\d\d\)?$|[$€£¥₹]|\d[.,' ]\d{3}\)?$")
_IDENTIFIER = re.compile(r"[^\W_](?:[\w./-]*[^\W_])?")
_IN_AN_AMOUNT = re.compile(r"\d,@|@,\d\d")
_CAPTION_PREFIX = re.compile(r"(?i)(?:no|nr|n[º°])\.(?=\w)")
_SEPARATOR = re.compile(r" [-–|•·/] |, |[;|•·] ?")
_MOST_ENDS = 8
_LONGEST_TEXT, _MOST_CUTS, _MOST_COPIES = 300, 6, 4


class Run(NamedTuple):
    """`phrase.text[start:end]`."""

    phrase: Phrase
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.phrase.text[self.start : self.end]

    @property
    def rest(self) -> str:
        return self.phrase.text[self.end : self.end + 80]


@dataclasses.dataclass(slots=True, eq=False)
class Candidate:
    """Those with one `key` mean the same. `period_end` is "start" or "end" within a period."""

    runs: tuple[Run, ...]
    key: Decimal | str
    captions: Captions
    values: Sequence[str] = ()
    period_end: str = ""

    @property
    def text(self) -> str:
        return " ".join(run.text for run in self.runs)


class Candidates:
    """Each shape is looked for when it is first asked for."""

    def __init__(self, document: Document, schema: Schema) -> None:
        conventions = schema.conventions(document)
        usual = conventions.usual_date_order or usual_date_order(
            " ".join(word for page in document.pages for word in page.words)
        )
        self.conventions = conventions._replace(usual_date_order=usual)
        self.pages = [phrases for page in document.pages if (phrases := phrases_of(page))]
        self.phrases = [*itertools.chain(*self.pages)]
        self._captions = functools.cache(captions_of)
        self._found: dict[Shape, list[Candidate]] = {}

    def of(self, shape: Shape) -> list[Candidate]:
        if shape not in self._found:
            finders = {
                "date": self._dates,
                "amount": self._amounts,
                "identifier": self._identifiers,
                "text": self._texts,
                "block": functools.partial(self._texts, MOST_LINES),
                "words": functools.partial(self._texts, cuts=_every_cut),
            }
            self._found[shape] = list(finders[shape]())  # type: ignore[operator]
        return self._found[shape]

    def _dates(self) -> Iterator[Candidate]:
        for page in self.pages:
            phrases = [phrase for phrase in page if re.search(r"\d", phrase.text)]
            lines = Lines([f"{phrase.text}\n" for phrase in phrases])
            found = local_dates.find(lines.text, self.conventions.languages)
            dates = []
            for date in found.every():
                index, _ = lines.words_at(date.start, date.end)
                phrase, offset = phrases[index], lines.starts[index]
                run = Run(phrase, date.start - offset, min(date.end - offset, len(phrase.text)))
                values = possible_dates(date.readings, self.conventions)
                if values and not _is_part_of_a_code(run):
                    captions = self._captions(phrase, run.start)
                    dates.append(Candidate((run,), values[0], captions, values))
            for first, last in itertools.pairwise(dates):
                if not first.period_end and _are_a_period(first.runs[0], last.runs[0]):
                    first.period_end, last.period_end, last.captions = (
                        "start",
                        "end",
                        first.captions,
                    )
            yield from dates

    @functools.cached_property
    def _without_dates(self) -> dict[Phrase, str]:
        texts = {phrase: phrase.text for phrase in self.phrases}
        for date in self.of("date"):
            phrase, start, end = date.runs[0]
            texts[phrase] = texts[phrase][:start] + "\n" * (end - start) + texts[phrase][end:]
        return texts

    def _amounts(self) -> Iterator[Candidate]:
        for phrase, text in self._without_dates.items():
            for match in _NUMBER.finditer(text):
                for start in _possible_starts(match):
                    run = Run(phrase, start, match.end())
                    if (MONEY.search(run.text) or _follows_words(run)) and (
                        values := _amount(run.text.strip("()-"), self.conventions)
                    ):
                        captions = self._captions(phrase, start)
                        yield Candidate((run,), abs(Decimal(values[0])), captions, values)

    def _identifiers(self) -> Iterator[Candidate]:
        for phrase, text in self._without_dates.items():
            if not re.search(r"\d", text):
                continue
            words = list(_IDENTIFIER.finditer(_CAPTION_PREFIX.sub(lambda x: " " * len(x[0]), text)))
            for start, end in dict.fromkeys(_identifier_spans(text, words)):
                run = Run(phrase, start, end)
                if _IN_AN_AMOUNT.search(text[max(start - 2, 0) : start] + "@" + run.rest[:5]):
                    continue
                if len(key := letters_and_digits(run.text)) > 2 or _follows_words(run):
                    yield Candidate((run,), key, self._captions(phrase, start))

    def _texts(
        self,
        most_lines: int = 2,
        cuts: Callable[[Phrase], tuple[list[int], list[int]]] | None = None,
    ) -> Iterator[Candidate]:
        seen: collections.Counter[str] = collections.Counter()
        for phrase in self.phrases:
            seen[phrase.text] += 1
            if len(phrase.text) > _LONGEST_TEXT or seen[phrase.text] > _MOST_COPIES:
                continue
            starts, ends = (cuts or _cuts)(phrase)
            for start in starts:
                spans = [(Run(phrase, start, end),) for end in ends if end > start]
                spans = spans[:_MOST_ENDS] + spans[_MOST_ENDS:][-1:]
                if spans:
                    spans += _continued(spans[-1][0], most_lines)
                for runs in spans:
                    key = "".join(_letters(run.text) for run in runs)
                    if key and (not key.isdigit() or _follows_words(runs[0])):
                        yield Candidate(runs, key, self._captions(phrase, start))


_letters = functools.lru_cache(maxsize=2**14)(letters_and_digits)


@functools.lru_cache(maxsize=2**14)
def _amount(text: str, conventions: Conventions) -> list[str]:
    return read_amount(text, conventions).values


def _possible_starts(match: re.Match[str]) -> list[int]:
    """In `2 450.00`, the 2 may be thousands or a quantity."""
    head, space, _ = match[0].partition(" ")
    return [match.start(), match.start() + len(head) + 1] if space else [match.start()]


def _follows_words(run: Run) -> bool:
    """Bare numbers fill tables. Only one that may have a caption of its own is a candidate."""
    phrase = run.phrase
    if run.start:
        return bool(re.search(r"(?:[^\W\d]|[#$€£¥₹])\W*$", phrase.text[: run.start][-12:]))
    return any(other and caption_share(other.text) > 0 for other in (phrase.left, phrase.above))


def _is_part_of_a_code(run: Run) -> bool:
    before = run.phrase.text[max(run.start - 12, 0) : run.start]
    is_range = re.search(r"\d[./]\d+[./]\d+-$", before) or re.match(r"-\d+[./]\d", run.rest)
    if " - " in run.text and run.text.count("-") > run.text.count(" - "):
        return True
    return not is_range and bool(re.search(r"\d[./]$", before) or re.match(r"[./]\d", run.rest))


def _are_a_period(first: Run, last: Run) -> bool:
    if first.phrase is last.phrase:
        between = first.phrase.text[first.end : last.start]
    else:
        passed = list(
            itertools.takewhile(lambda x: x is not last.phrase, first.phrase.walk("right", 3))
        )
        wraps = first.phrase.below is last.phrase and first.rest.strip()
        if (len(passed) > 1 and not wraps) or (first.phrase.row != last.phrase.row and not wraps):
            return False
        middle = [] if wraps else [each.text for each in passed]
        between = " ".join([first.rest, *middle, last.phrase.text[: last.start]])
    between = between.strip(" .:").lower()
    return between in (*"-–—~aà", "tot", "bis zum", "tot en met") or terms(between) == ("to",)


def _identifier_spans(text: str, words: list[re.Match[str]]) -> Iterator[tuple[int, int]]:
    """Each word with a digit, and groups of them with their prefix, as in INV 2024 / 17."""
    group: list[re.Match[str]] = []
    for word in [*words, None]:
        has_digit = bool(word and re.search(r"\d", word[0]))
        is_prefix = word and word[0].isupper() and len(word[0]) <= 4 and not caption_share(word[0])
        joins = word and group and text[group[-1].end() : word.start()] in (" ", " / ", " - ")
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


def _cuts(phrase: Phrase) -> tuple[list[int], list[int]]:
    """Where a text may start and end within a phrase."""
    text = phrase.text
    starts, ends = {0}, set()
    for match in re.finditer(r"(?<!\d)[:#]+ ?|: ", text):
        starts.add(match.end())
    for match in _SEPARATOR.finditer(text):
        starts.add(match.end())
        ends.add(match.start())
    ends.update(match.start() for match in re.finditer(r" ?\((?=[^)]*\d)| (?=\S*\d\S*$)", text))
    words = text.split(" ")
    for index, start in enumerate(itertools.accumulate(len(word) + 1 for word in words[:-1])):
        word, following = words[index : index + 2]
        is_caption, next_is_caption = (any(map(is_known, terms(x))) for x in (word, following))
        changes_style = phrase.is_bold(start - 2) != phrase.is_bold(start)
        if (is_caption and not next_is_caption) or changes_style:
            starts.add(start)
        if changes_style or (next_is_caption and not is_caption) or following.endswith(":"):
            ends.add(start - 1)
    return sorted(starts)[:_MOST_CUTS], [*sorted(ends)[:_MOST_CUTS], len(text)]


def _every_cut(phrase: Phrase) -> tuple[list[int], list[int]]:
    words = list(re.finditer(r"[^\s:]+", phrase.text))
    return [word.start() for word in words], [word.end() for word in words]


def next_line(run: Run) -> Phrase | None:
    """The phrase that would go on with this text."""
    phrase, below = run.phrase, run.phrase.below
    if below and below.y0 - phrase.y1 < 1.3 * max(phrase.height, below.height):
        return below if len(below.text) <= _LONGEST_TEXT else None
    return None


def _continued(first: Run, most_lines: int) -> Iterator[tuple[Run, ...]]:
    runs: tuple[Run, ...] = (first,)
    for _ in range(most_lines - 1):
        below = next_line(runs[-1])
        if (
            not below
            or runs[-1].text.endswith(":")
            or not re.search(r"[^\W\d]|^\d{4,6}$", below.text)
        ):
            return
        if most_lines > 2:  # An address may share its last line with a telephone number.
            ends = [
                end for end in _cuts(below)[1][:-1] if end and caption_share(below.text[end:][:8])
            ]
            yield from ((*runs, Run(below, 0, end)) for end in ends[:1])
        runs = (*runs, Run(below, 0, len(below.text)))
        yield runs
        if len(runs) == most_lines == 2 and (last := next_line(runs[-1])) and is_suffix(last.text):
            yield (*runs, Run(last, 0, len(last.text)))
        right = below.right
        if most_lines > 2 and right and right.x0 - below.x1 < 3 and right.x0 < first.phrase.x1:
            runs = (*runs, Run(right, 0, len(right.text)))
            yield runs
