"""From the lines of a page to blocks: paragraphs, headings and cells."""

import collections
import dataclasses
import itertools
import re
import statistics
from collections.abc import Sequence

from layoutlm_jax.document import Page
from layoutlm_jax.titles import numbering, wording
from layoutlm_jax.titles.blocks import LEADER, Block, Look, PrintedLine
from layoutlm_jax.titles.lines import BULLET, Line, Setting, page_lines

# In font sizes: the greatest distance from one line of a block to the next, and the same on a
# page that is double spaced.
LINE_PITCH, WIDEST_PITCH = 1.55, 2.7
# A line that takes less of its column than this, even with the next word, ended on purpose.
FULL_LINE = 0.8
DISPLAY_SIZE = 15
RUN_IN_WORDS = 12
_LINKING_WORDS = {"and", "of", "the", "for", "to", "in", "on", "et", "de", "des", "und"}
_RUN_IN_END = re.compile(r"(.+?)(?:[.:]? ?[—–].*|[.:])")


def page_blocks(page: Page, looks: Sequence[Look] = ()) -> list[Block]:
    """The blocks of a page that has styles, from the top down."""
    lines = page_lines(page, looks)
    pitches = _pitches(lines)
    stacks: list[list[Line]] = []
    reachable: list[list[Line]] = []
    for index, line in enumerate(lines):
        reachable = [
            s for s in reachable if line.middle - s[-1].middle <= WIDEST_PITCH * s[-1].size
        ]
        above = [stack for stack in reachable if stack[-1].overlaps(line)]
        nearby = lines[max(index - 12, 0) : index + 12]
        pitch = pitches.get(round(line.size), LINE_PITCH)
        near = [stack for stack in above if line.middle - stack[-1].middle <= pitch * line.size]
        if len(above) == 1 and _same_element(above[0][-1], line):
            above[0].append(line)
        elif len(near) == 1 and _continues(near[0], line, nearby):
            near[0].append(line)
        else:
            stacks.append([line])
            reachable = [stack for stack in reachable if stack not in above] + stacks[-1:]
    return [dataclasses.replace(_block(s, page.number), lead=_lead(s, page.number)) for s in stacks]


def _pitches(lines: Sequence[Line]) -> dict[int, float]:
    """For each size whose sentences run on over wide gaps, the greatest pitch within a block."""
    steps = collections.defaultdict(list)
    for above, line in itertools.pairwise(line for line in lines if len(line.words) >= 6):
        if line.words[0].islower() and above.overlaps(line):
            steps[round(line.size)].append((line.middle - above.middle) / line.size)
    usual = {size: 1.1 * statistics.median_low(found) for size, found in steps.items()}
    return {size: pitch for size, pitch in usual.items() if LINE_PITCH < pitch <= WIDEST_PITCH}


def _same_element(above: Line, line: Line) -> bool:
    return 0 < above.settings[-1].look.element == line.settings[0].look.element


def _continues(stack: Sequence[Line], line: Line, nearby: Sequence[Line]) -> bool:
    above, opening = stack[-1], line.words[0]
    last, first = above.settings[-1], line.settings[0]
    if BULLET.fullmatch(opening) or abs(above.size - line.size) > 0.08 * line.size:
        return False
    if first.look.element or above.settings[0].look.element == last.look.element > 0:
        return False
    if not any(map(str.isalpha, "".join(above.words))) or LEADER.search(" ".join(above.words[-6:])):
        return False  # A cell of figures, or a line of a list with page numbers.
    upper, lower = ({setting.emphasis for setting in each.settings} for each in (above, line))
    goes_on = opening.islower() and opening.isalpha()
    if not upper & lower:
        # A link may take a whole line of a paragraph.
        return goes_on and last.emphasis[:2] == first.emphasis[:2]
    step = line.middle - above.middle
    wide = step > LINE_PITCH * line.size
    if len(stack) > 1 and wide and step > 1.3 * (above.middle - stack[-2].middle):
        return False
    if goes_on:
        return True
    if (last.look.ruled and above.settings[0].look.ruled) or _ends_row(above, line, nearby):
        return False
    shouts = len(above.words) > 1 and " ".join(above.words).isupper()
    if shouts and len(stack) < 3 and last.style.bold and not " ".join(line.words).isupper():
        return False
    if len(upper) == 1 and last.emphasis != first.emphasis:
        return False
    if last.style.font != first.style.font and _has_one_font(above) and _has_one_font(line):
        return False
    indented = line.left > above.left + line.size
    if indented and (wide or (len(stack) > 1 and above.words[-1].endswith((".", ":")))):
        return False  # The first line of a paragraph.
    if (first.style.bold or wide) and numbering.parse(" ".join(line.words[:3])):
        return False
    if wide and len(stack) == 1 and numbering.parse(" ".join(above.words[:3])):
        return False
    if above.words[-1].endswith((",", "-", "&")) or above.words[-1].casefold() in _LINKING_WORDS:
        return True
    # Display type is broken by hand, wherever it looks best.
    centred = abs(above.left + above.right - line.left - line.right) < line.size
    if last.style == first.style and (line.size >= DISPLAY_SIZE or (first.style.bold and centred)):
        return not (opening.startswith("(") or _stand_apart(above, line))
    column = max((other for other in (line, *nearby) if other.overlaps(above)), key=_width)
    room = column.right - above.right - line.first_width
    hangs = indented and any(abs(left - line.left) < 2 for left in stack[0].lefts[1:3])
    if wide:
        return room <= line.size
    return room <= (1 - FULL_LINE) * _width(column) * (2 if hangs else 1) and (
        _width(above) + line.first_width >= _width(column) / 2
    )


def _stand_apart(above: Line, line: Line) -> bool:
    """Whether two centred lines are a company's name, a label, a statement's name or a period."""
    upper, lower = " ".join(above.words), " ".join(line.words)
    label = numbering.parse(upper)
    if label and label.end == len(upper) and label.word in ("schedule", "exhibit", "part"):
        return True
    names = (
        wording.STATEMENT.match(lower) or wording.NOTES.match(lower) or wording.ASIDE.match(lower)
    )
    closed = wording.COMPANY.fullmatch(upper) or wording.STATEMENT.match(upper)
    return bool(
        (names and closed) or (wording.STATEMENT.match(upper) and wording.COMPANY.fullmatch(lower))
    )


def _ends_row(above: Line, line: Line, nearby: Sequence[Line]) -> bool:
    """Whether a page number closes the upper line, as in a table of contents."""
    if above.words[-1].isdigit() and len(above.words[-1]) < 4 and len(above.words) > 1:
        links = above.settings[-1].look.link, line.settings[0].look.link
        return links[0] != links[1] or bool(numbering.parse(" ".join(line.words[:3])))
    beside = [o for o in nearby if o.left > above.right and abs(o.middle - above.middle) < 2]
    nearest = min(beside, key=lambda other: other.left, default=None)
    return nearest is not None and len(nearest.words) == 1 and nearest.words[0].isdigit()


def _width(line: Line) -> float:
    return line.right - line.left


def _has_one_font(line: Line) -> bool:
    return len({setting.style.font for setting in line.settings}) == 1


def _lead(lines: Sequence[Line], page: int) -> Block | None:
    """The words that open a paragraph, if they are set apart from it as a run-in heading is."""
    line = lines[0]
    label = numbering.parse(" ".join(line.words[:3]))
    start = " ".join(line.words)[: label.end].count(" ") + 1 if label else 0
    if start >= len(line.words) - 1 or BULLET.fullmatch(line.words[0]):
        return None
    own = line.settings[start]
    if not (any(own.emphasis) or own.look.element):
        return None

    def alike(setting: Setting) -> bool:
        return (setting.emphasis, setting.look.element) == (own.emphasis, own.look.element)

    end = start + len(list(itertools.takewhile(alike, line.settings[start:])))
    rest = [setting for each in lines for setting in each.settings][end:]
    if end == len(line.words) or sum(map(alike, rest)) > len(rest) / 3:
        return None
    text, following = " ".join(line.words[:end]), line.words[end]
    closed = (
        _RUN_IN_END.fullmatch(text) if text[-1] in ".:—–" or "—" in line.words[end - 1] else None
    )
    # Without a mark, italics are a citation or a name.
    strong = (own.style.bold or own.look.underlined) and text[-1] != ","
    opens_sentence = following in ":.-–—" or (strong and following.istitle() and len(rest) > 12)
    if not own.look.element and (
        end > RUN_IN_WORDS or len(rest) < (1 if following == ":" and own.look.underlined else 6)
    ):
        return None
    if not (closed or opens_sentence or own.look.element):
        return None
    words = (closed[1] if closed else text).split()
    part = dataclasses.replace(
        line, words=words, settings=line.settings[: len(words)], right=line.lefts[end]
    )
    return _block([part], page)


def _block(lines: Sequence[Line], page: int) -> Block:
    characters: collections.Counter[Setting] = collections.Counter()
    for line in lines:
        for word, setting in zip(line.words, line.settings, strict=True):
            characters[setting] += len(word)
    usual = characters.most_common(1)[0][0]
    bold, italic, underlined = (
        sum(count for setting, count in characters.items() if setting.emphasis[kind])
        >= 0.8 * characters.total()
        for kind in range(3)
    )
    link = lines[-1].settings[-1].look.link or usual.look.link
    return Block.of(
        " ".join(word for line in lines for word in line.words),
        bold=bold,
        italic=italic,
        underlined=underlined,
        left=min(line.left for line in lines),
        top=lines[0].middle - lines[0].height / 2,
        right=max(line.right for line in lines),
        bottom=lines[-1].middle + lines[-1].height / 2,
        font=usual.style.font,
        size=usual.style.size,
        lines=len(lines),
        page=page,
        look=usual.look._replace(ruled=lines[-1].settings[-1].look.ruled, link=link),
        printed=tuple(map(_printed, lines)),
    )


def _printed(line: Line) -> PrintedLine:
    top = line.middle - line.height / 2
    return PrintedLine(" ".join(line.words), line.left, top, line.right, top + line.height)
