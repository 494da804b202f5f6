"""A page as short runs of words, each of which may be a caption or a value."""

import dataclasses
import functools
import re
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from layoutlm_jax.document import Page
from layoutlm_jax.extraction.forms import caption_words
from layoutlm_jax.extraction.tables.lines import Token, page_lines, text_of
from layoutlm_jax.parsing.normalization import Conventions

_JOINED = re.compile(r"([^\W\d][^\d:]+:)(?!//)(.+)")


@dataclasses.dataclass(frozen=True, eq=False)
class Segment:
    """Its sides are in the unit of heights. `line` counts the page's printed lines."""

    tokens: Sequence[Token]
    line: int
    top: float
    bottom: float
    font: str

    @property
    def left(self) -> float:
        return self.tokens[0].left

    @property
    def right(self) -> float:
        return self.tokens[-1].right

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @functools.cached_property
    def text(self) -> str:
        return text_of(self.tokens)

    @property
    def asks(self) -> bool:
        return self.text.endswith((":", "?", "▶", "►", "#"))


class Pair(NamedTuple):
    key: list[Segment]
    value: list[Segment]
    score: float


def segments_of(
    page: Page, conventions: Conventions, skipped: Container[int], stops: Sequence[Sequence[float]]
) -> list[Segment]:
    """Without the `skipped` words. None runs over one of the boxes `stops`."""
    found = []
    for number, line in enumerate(page_lines(page, conventions)):
        top, bottom = line.level - line.height / 2, line.level + line.height / 2
        edges = [(box[0] + box[2]) / 2 for box in stops if box[1] < bottom and top < box[3]]
        kept = (token for token in line.tokens if token.words[0] not in skipped)
        tokens = [part for token in kept for part in _cleaned(token)]
        for run in _runs(tokens, line.height, edges):
            found += [Segment(x, number, top, bottom, _font(x[0])) for x in _without_caption(run)]
    return found


def _font(token: Token) -> str:
    """The family, without its weight."""
    styles = token.page.styles
    return re.split(r"[-,]", styles[token.words[0]].font.split("+")[-1])[0] if styles else ""


def _cleaned(token: Token) -> Iterator[Token]:
    """Without the line to write on, and in two if it is like Name:Tam."""
    text = re.sub(r"_{2,}|\.{4,}|…+", " ", token.text).strip(" _")
    if token.kind == "text" and (joined := _JOINED.fullmatch(text)):
        edge = token.left + (token.right - token.left) * len(joined[1]) / len(text)
        yield token._replace(text=joined[1], right=edge)
        yield token._replace(text=joined[2].strip(), left=edge, apart=False)
    elif text:
        yield token._replace(text=text)


def _runs(tokens: Sequence[Token], height: float, edges: Sequence[float]) -> Iterator[list[Token]]:
    run: list[Token] = []
    for token in tokens:
        if run and token.text not in (":", "?"):
            last = run[-1]
            asked = last.text.endswith((":", "?")) and not _is_open(text_of(run))
            # OCR's spaces are uneven. In a comb, each character has a cell of its own.
            widest = (
                2.5 if len(last.text) == len(token.text) == 1 else 0.7 if token.page.styles else 1.1
            )
            wide = token.apart and token.left - last.right > widest * height
            restyled = _font(last) != _font(token) and min(len(last.text), len(token.text)) > 1
            stopped = any(last.right - 1 < edge < token.left + 1 for edge in edges)
            # A number after the last word of a known caption is its value.
            answered = token.kind != "text" and len(run) < 5 and caption_words.ends(text_of(run))
            if asked or wide or restyled or stopped or answered:
                yield run
                run = []
        run.append(token)
    if run:
        yield run


def _is_open(text: str) -> bool:
    return text.count("(") > text.count(")") or bool(re.search(r"(?i)https?:$|\d ?:$", text))


def _without_caption(run: list[Token]) -> Iterator[list[Token]]:
    """Parts a value from the next caption, if only a space lies between them."""
    cut = 0
    if run[-1].text.endswith(":") and len(run) > 1:
        starts = [i for i in range(1, len(run)) if run[i].text[:1].isalpha()]
        cut = next((i for i in reversed(starts) if run[i].apart and run[i].text[0].isupper()), 0)
        numbers = [i for i in starts if re.search(r"\d\d|@", run[i - 1].text)]
        cut = max(cut, next((i for i in reversed(numbers) if run[i].text[0].isupper()), 0))
    yield from filter(None, (run[:cut], run[cut:]))


def wrapped(first: Segment, others: Sequence[Segment], step: int) -> list[Segment]:
    """With the lines below it, or for a `step` of -1 above, over which its sentence runs."""
    found = [first]
    while len(found) < 4:
        near = (x for x in others if 0 < (x.line - found[-1].line) * step <= 3)
        pairs = ((x, *(found[-1], x)[::step]) for x in near)
        if not (more := next((x for x, *pair in pairs if runs_on(*pair)), None)):
            break
        found.append(more)
    return found[::step]


def runs_on(upper: Segment, lower: Segment) -> bool:
    close = lower.top - upper.bottom < 0.7 * upper.height
    aligned = -0.7 * upper.height < lower.left - upper.left < 2 * upper.height
    is_open = upper.text.count("(") > upper.text.count(")") or upper.text.endswith((",", "-", "/"))
    goes_on = is_open or (lower.text[0].islower() and not upper.text.endswith((".", ":", "?")))
    return close and aligned and goes_on and upper.font == lower.font
