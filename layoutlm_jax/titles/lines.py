"""From the words of a page to its lines."""

import collections
import dataclasses
import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from layoutlm_jax.document import GRID, Page, Style
from layoutlm_jax.readers import direction
from layoutlm_jax.readers.order import upright
from layoutlm_jax.titles import numbering
from layoutlm_jax.titles.blocks import Look

# In font sizes: the widest gap within a line, and the widest after a heading's number.
WORD_GAP = 1.1
LABEL_GAP = 9.0
# A narrower gap parts two columns, if so many words start right after it.
GUTTER, COLUMN_LINES = 0.7, 6
BULLET = re.compile(r"[°•·▪■□●○◦►➢✓*\-–—\ue000-\uf8ff]")


class Setting(NamedTuple):
    """How a word is set. Words of one `emphasis` read as one stretch of text."""

    style: Style
    look: Look
    emphasis: tuple


@dataclasses.dataclass(slots=True, eq=False)
class Line:
    words: list[str]
    settings: list[Setting]
    lefts: list[float]  # Of each word.
    size: float
    middle: float
    right: float
    height: float

    @property
    def left(self) -> float:
        return self.lefts[0]

    @property
    def first_width(self) -> float:
        return (self.lefts[1] if len(self.lefts) > 1 else self.right) - self.left

    def extend(self, other: "Line") -> None:
        # A bullet or a footnote's mark does not decide the size or the place of its line.
        if other.size > self.size or len(self.words[0]) == len(self.words) == 1:
            self.size, self.middle, self.height = other.size, other.middle, other.height
        self.words += other.words
        self.settings += other.settings
        self.lefts += other.lefts
        self.right = max(self.right, other.right)

    def overlaps(self, other: "Line") -> bool:
        return self.lefts[0] < other.right and other.lefts[0] < self.right


def page_lines(page: Page, looks: Sequence[Look]) -> list[Line]:
    """The lines of a page that has styles, from the top down.

    A right-to-left page is mirrored, so that lines, indents and columns start at the left.
    """
    page, backwards = upright(page), direction.is_right_to_left(page.words)
    if backwards:
        mirrored = page.boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [GRID, 0, GRID, 0]
        page = dataclasses.replace(page, boxes=mirrored)
    lines = sorted(_swept(page, looks), key=lambda line: (line.middle, line.left))
    if direction.RIGHT_TO_LEFT.search("".join(page.words)):
        for line in lines:
            step = -1 if backwards else 1
            words, settings = line.words[::step], line.settings[::step]
            order = direction.as_read(words, backwards)
            line.words, line.settings = [words[i] for i in order], [settings[i] for i in order]
    return lines


def _swept(page: Page, looks: Sequence[Look]) -> list[Line]:
    """Sweeps from left to right, so the order in which the file draws its words does not matter."""
    lines: list[Line] = []
    latest: dict[int, Line] = {}  # The line that last grew, by its height on the page.
    words = sorted(_upright_words(page, looks), key=lambda word: word.lefts[0])
    aligned = collections.Counter(word.lefts[0] for word in words)
    for word in words:
        band, opens_column = round(word.middle / 2), aligned[word.lefts[0]] >= COLUMN_LINES
        for near in (band, band - 1, band + 1, band - 2, band + 2):
            if near in latest and _follows(line := latest[near], word, opens_column):
                line.extend(word)
                break
        else:
            lines.append(line := word)
        latest[round(line.middle / 2)] = line
    return lines


def _upright_words(page: Page, looks: Sequence[Look]) -> Iterator[Line]:
    """Words that run another way than most, as up a margin, are left out."""
    boxes = (page.boxes * [page.width, page.height, page.width, page.height] / GRID).tolist()
    turns = page.turns or [0] * len(boxes)
    settings = map(_setting, page.styles, looks or [Look()] * len(boxes))
    for word, setting, turn, box in zip(page.words, settings, turns, boxes, strict=True):
        if word and not turn and (size := setting.style.size) > 0:
            left, top, right, bottom = box
            yield Line([word], [setting], [left], size, (top + bottom) / 2, right, bottom - top)


@functools.lru_cache(maxsize=4096)
def _setting(style: Style, look: Look) -> Setting:
    return Setting(style, look, (style.bold, style.italic, look.underlined, look.colour))


def _follows(line: Line, word: Line, opens_column: bool) -> bool:
    size, gap = max(line.size, word.size), word.lefts[0] - line.right
    if abs(line.middle - word.middle) > 0.45 * size:
        return False
    if opens_column and len(line.words) > 3 and gap > GUTTER * min(line.size, word.size):
        return False
    if gap <= WORD_GAP * min(size, 1.5 * min(line.size, word.size)):
        return True
    element = word.settings[0].look.element
    if element and element == line.settings[-1].look.element:
        return True
    is_text = word.words[0].lstrip("[“\"'")[:1].isalpha()
    if len(line.words) > 3 or gap > LABEL_GAP * size or not is_text:
        return False
    text = " ".join(line.words).rstrip(" -–—:")
    label = numbering.parse(text)
    if label is None:
        return bool(BULLET.fullmatch(line.words[0])) and len(line.words) == 1 and gap < 4 * size
    return label.end == len(text) and (bool(label.word) or gap < LABEL_GAP * size / 2)
