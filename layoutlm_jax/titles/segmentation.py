"""From the words of a page to lines, and from lines to blocks."""

import collections
import dataclasses
import re
from collections.abc import Iterator, Sequence

from layoutlm_jax.document import GRID, Page, Style
from layoutlm_jax.readers import direction
from layoutlm_jax.readers.order import upright
from layoutlm_jax.titles import numbering
from layoutlm_jax.titles.blocks import LEADER, Block

# In font sizes: the widest gap within a line, the widest after a heading's number, and the
# greatest distance from one line of a block to the next.
WORD_GAP = 1.1
LABEL_GAP = 9.0
LINE_PITCH = 1.55
# A line that takes less of its column than this, even with the next word, ended on purpose.
FULL_LINE = 0.8
DISPLAY_SIZE = 15
_LINKING_WORDS = {"and", "of", "the", "for", "to", "in", "on", "et", "de", "des", "und"}
_BULLET = re.compile(r"[•·▪■□●○◦►➢✓*\-–—\ue000-\uf8ff]")


@dataclasses.dataclass(slots=True, eq=False)
class _Line:
    words: list[str]
    styles: list[Style]
    size: float
    left: float
    middle: float
    right: float
    height: float
    first_width: float

    def extend(self, other: "_Line") -> None:
        # A bullet or a footnote's mark does not decide the size or the place of its line.
        if other.size > self.size or len(self.words[0]) == len(self.words) == 1:
            self.size, self.middle, self.height = other.size, other.middle, other.height
        self.words += other.words
        self.styles += other.styles
        self.right = max(self.right, other.right)


def page_blocks(page: Page) -> list[Block]:
    """The blocks of a page that has styles, from the top down.

    A right-to-left page is mirrored, so that lines, indents and columns start at the left.
    """
    page, backwards = upright(page), direction.is_right_to_left(page.words)
    if backwards:
        mirrored = page.boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [GRID, 0, GRID, 0]
        page = dataclasses.replace(page, boxes=mirrored)
    lines = sorted(_lines(page), key=lambda line: (line.middle, line.left))
    for line in lines:
        step = -1 if backwards else 1
        words, styles = line.words[::step], line.styles[::step]
        order = direction.as_read(words, backwards)
        line.words, line.styles = [words[i] for i in order], [styles[i] for i in order]
    stacks: list[list[_Line]] = []
    reachable: list[list[_Line]] = []
    for index, line in enumerate(lines):
        reach = line.middle - LINE_PITCH * line.size
        reachable = [stack for stack in reachable if stack[-1].middle >= reach]
        above = [stack for stack in reachable if _overlap(stack[-1], line)]
        nearby = lines[max(index - 12, 0) : index + 12]
        if len(above) == 1 and _continues(above[0][-1], line, nearby):
            above[0].append(line)
        else:
            stacks.append([line])
            reachable = [stack for stack in reachable if stack not in above] + stacks[-1:]
    return [_block(stack, page.number) for stack in stacks]


def _lines(page: Page) -> list[_Line]:
    """Sweeps from left to right, so the order in which the file draws its words does not matter."""
    lines: list[_Line] = []
    latest: dict[int, _Line] = {}  # The line that last grew, by its height on the page.
    for word in sorted(_upright_words(page), key=lambda word: word.left):
        band = round(word.middle / 2)
        for near in (band, band - 1, band + 1, band - 2, band + 2):
            if near in latest and _follows(line := latest[near], word):
                line.extend(word)
                break
        else:
            lines.append(line := word)
        latest[round(line.middle / 2)] = line
    return lines


def _upright_words(page: Page) -> Iterator[_Line]:
    """Words that run another way than most, as up a margin, are left out."""
    boxes = (page.boxes * [page.width, page.height, page.width, page.height] / GRID).tolist()
    turns = page.turns or [0] * len(boxes)
    for word, style, turn, box in zip(page.words, page.styles, turns, boxes, strict=True):
        if not turn and style.size > 0:
            left, top, right, bottom = box
            middle, height = (top + bottom) / 2, bottom - top
            yield _Line([word], [style], style.size, left, middle, right, height, right - left)


def _follows(line: _Line, word: _Line) -> bool:
    size, gap = max(line.size, word.size), word.left - line.right
    if abs(line.middle - word.middle) > 0.45 * size:
        return False
    if gap <= WORD_GAP * size:
        return True
    is_text = word.words[0].lstrip("[“\"'")[:1].isalpha()
    if len(line.words) > 3 or gap > LABEL_GAP * size or not is_text:
        return False
    text = " ".join(line.words).rstrip(" -–—:")
    label = numbering.parse(text)
    if label is None:
        return bool(_BULLET.fullmatch(line.words[0])) and len(line.words) == 1 and gap < 4 * size
    return label.end == len(text) and (bool(label.word) or gap < LABEL_GAP * size / 2)


def _overlap(first: _Line, second: _Line) -> bool:
    return first.left < second.right and second.left < first.right


def _continues(above: _Line, line: _Line, nearby: Sequence[_Line]) -> bool:
    last, first, opening = above.styles[-1], line.styles[0], line.words[0]
    if _BULLET.fullmatch(opening) or abs(above.size - line.size) > 0.08 * line.size:
        return False
    if not any(map(str.isalpha, "".join(above.words))) or LEADER.search(" ".join(above.words[-6:])):
        return False  # A cell of figures, or a line of a list with page numbers.
    other_emphasis = (last.bold, last.italic) != (first.bold, first.italic)
    if other_emphasis and not set(above.styles) & set(line.styles):
        return False
    if opening.islower() and opening.isalpha():
        return True
    if other_emphasis and len(set(above.styles)) == 1:
        return False
    if first.bold and numbering.parse(" ".join(line.words[:3])):
        return False
    if above.words[-1].endswith((",", "-", "&")) or above.words[-1].casefold() in _LINKING_WORDS:
        return True
    # Display type is broken by hand, wherever it looks best.
    centred = abs(above.left + above.right - line.left - line.right) < line.size
    if last == first and (first.size >= DISPLAY_SIZE or (first.bold and centred)):
        return not opening.startswith("(")
    column = max(other.right - other.left for other in (line, *nearby) if _overlap(other, above))
    return above.right - above.left + line.first_width >= FULL_LINE * column


def _block(lines: Sequence[_Line], page: int) -> Block:
    characters: collections.Counter[Style] = collections.Counter()
    for line in lines:
        for word, style in zip(line.words, line.styles, strict=True):
            characters[style] += len(word)
    nearly_all = 0.8 * characters.total()
    usual = characters.most_common(1)[0][0]
    return Block.of(
        " ".join(word for line in lines for word in line.words),
        bold=sum(count for style, count in characters.items() if style.bold) >= nearly_all,
        italic=sum(count for style, count in characters.items() if style.italic) >= nearly_all,
        left=min(line.left for line in lines),
        top=lines[0].middle - lines[0].height / 2,
        right=max(line.right for line in lines),
        bottom=lines[-1].middle + lines[-1].height / 2,
        font=usual.font,
        size=usual.size,
        lines=len(lines),
        page=page,
    )
