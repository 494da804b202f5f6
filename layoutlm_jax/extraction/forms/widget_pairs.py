"""The caption of each fillable field and tick box."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from layoutlm_jax.document import Page
from layoutlm_jax.extraction.forms.segments import Segment, wrapped
from layoutlm_jax.extraction.tables.wordings import folded
from layoutlm_jax.readers.widgets import Widget

_SIGNS = re.compile(r"(?P<on>[☑☒✓✔✗✘⊠▣◉]|[\[(] ?[xX✓✔] ?[\])])|[☐□❏❑◻▢○]|\[ ?\]|^\( ?\)")
_YES_AND_NO = {"yes", "no", "ja", "nein", "nee", "oui", "non", "si"}
_NEAR, _FAR = 1.5, 7.0  # Costs, which are distances in line heights.

Box = Sequence[float]


class Filled(NamedTuple):
    """A value may run over several widgets. `key` is empty if no caption is printed for it."""

    key: list[Segment]
    widgets: list[Widget]
    score: float


def typed_ticks(page: Page) -> tuple[list[Widget], list[str]]:
    """The boxes that are characters, such as ☒ and [x], and the page's words without them."""
    found, words = [], [*page.words]
    for index, word in enumerate(page.words):
        left, top, right, bottom = page.boxes[index].tolist()
        after = "".join(page.words[index + 1 : index + 2])
        if word == "[" and after == "]":
            word, right, words[index + 1] = "[]", int(page.boxes[index + 1, 2]), ""
        for sign in _SIGNS.finditer(word):
            ends = [left + (right - left) * place // len(word) for place in sign.span()]
            found.append(Widget([ends[0], top, ends[1], bottom], ticked=bool(sign["on"])))
            words[index] = _SIGNS.sub(" ", word).strip()
    return found, words


def widget_pairs(
    widgets: Sequence[Widget], boxes: Sequence[Box], segments: Sequence[Segment]
) -> list[Filled]:
    """`boxes` are those of the widgets, in the segments' unit."""
    worded = [segment for segment in segments if re.search(r"[^\W\d]", segment.text)]
    options = [
        (cost, index, way, segment)
        for index, widget in enumerate(widgets)
        for cost, way, segment in _options(widget, boxes[index], boxes, widgets, worded)
    ]
    chosen: dict[int, tuple[float, str, Segment]] = {}
    owners: dict[Segment, int] = {}
    for cost, index, way, segment in sorted(options, key=lambda option: option[:2]):
        other = owners.get(segment)
        # The words after a box may in turn ask for something, as in: ☐ Other: ____.
        shared = (
            other is not None
            and {way, chosen[other][1]} == {"left", "right"}
            and (widgets[index].ticked is None) != (widgets[other].ticked is None)
        )
        if index not in chosen and (other is None or shared):
            chosen[index], owners[segment] = (cost, way, segment), index

    free = [segment for segment in segments if segment not in owners]
    filled: dict[int, Filled] = {}
    for index in sorted(range(len(widgets)), key=lambda i: (round(boxes[i][1] / 4), boxes[i][0])):
        cost, way, caption = chosen.get(index, (_FAR, "", None))
        before, how = _neighbour(index, filled, widgets, boxes) if cost > _NEAR else (0, "")
        if how == "part" or (how == "line" and not caption):
            filled[before].widgets.append(widgets[index])
            filled[index] = filled[before]
        elif caption and (how != "cell" or way == "left"):
            key = wrapped(caption, free, 1 if way in ("right", "below") else -1)
            if widgets[index].ticked is not None:
                key = [*_question(key[0], free), *key]
            filled[index] = Filled(key, [widgets[index]], 0.92 if cost <= _NEAR else 0.7)
        else:
            key = filled[before].key if how else []
            filled[index] = Filled(key, [widgets[index]], 0.7 if key else 0.5)
    return [*{id(each): each for each in filled.values()}.values()]


def _question(option: Segment, free: Sequence[Segment]) -> list[Segment]:
    """What the options on a line answer, as in: Married? ☐ Yes ☒ No."""
    before = [x for x in free if x.line == option.line and x.right <= option.left]
    is_bare = folded(option.text) in _YES_AND_NO
    return [x for x in before[-1:] if x.asks or is_bare]


def _neighbour(
    index: int, done: dict[int, Filled], widgets: Sequence[Widget], boxes: Sequence[Box]
) -> tuple[int, str]:
    """An earlier widget of which it is the next part or line, or the next cell in a column."""
    left, top, right, bottom = boxes[index]
    if widgets[index].ticked is not None:
        return 0, ""
    texts = [other for other in done if widgets[other].ticked is None]
    in_line = [other for other in texts if abs(boxes[other][1] - top) < (bottom - top) / 3]
    for other in reversed(texts):
        box, height = boxes[other], bottom - top
        if (
            other not in in_line
            and -height / 2 < top - box[3] < height
            and abs(box[2] - right) < height
            and box[0] < left + 0.7 * (right - left)
            and left < box[0] + height
        ):
            is_cell = abs(box[0] - left) < height and _has_neighbours(boxes[index], boxes)
            return other, "cell" if is_cell else "line"
    for other in in_line:
        is_short = max(len(widgets[x].text) for x in (index, other)) < 10
        if -2 < left - boxes[other][2] < 0.8 * (bottom - top) and is_short:
            return other, "part"
    return 0, ""


def _has_neighbours(box: Box, boxes: Sequence[Box]) -> bool:
    return sum(abs(other[1] - box[1]) < (box[3] - box[1]) / 3 for other in boxes) > 1


def _options(
    widget: Widget,
    box: Box,
    boxes: Sequence[Box],
    widgets: Sequence[Widget],
    segments: Sequence[Segment],
) -> Iterator[tuple[float, str, Segment]]:
    left, top, right, bottom = box
    in_line = [i for i, x in enumerate(boxes) if x is not box and x[1] < (top + bottom) / 2 < x[3]]
    ticks = [boxes[i] for i in in_line if widgets[i].ticked is not None]
    segments = [x for x in segments if top - 3.5 * x.height < x.top < bottom + 1.5 * x.height]
    last_before = {x.line: x for x in segments if x.right <= left}
    last_box = max(x[2] for x in (box, *ticks))
    labelled_after = {x.line for x in segments if -x.height < x.left - last_box < 3 * x.height}
    for segment in segments:
        size, middle = segment.height, (segment.top + segment.bottom) / 2
        level = top - size / 3 < middle < bottom + size / 3
        shift = min(abs(segment.left - left), abs(segment.left + segment.right - left - right) / 2)
        over = segment.left < right and left < segment.right
        if level and segment.right <= left + size:
            way, gap = "left", (left - segment.right) / size
            cost = 0.3 + min(gap * (0.05 if segment.asks else 0.25), 4)
            if not segment.asks and gap > 0.8 and len(segment.tokens) > 8:
                cost += 1.5  # The end of a line of prose.
            between = last_before.get(segment.line, segment).right > segment.right
            if between or any(segment.right - 1 < boxes[i][0] < left for i in in_line):
                continue
        elif level and segment.left >= right - size and widget.ticked is not None:
            way, cost = (
                "right",
                0.3 * (segment.left - right) / size + abs(middle - (top + bottom) / 2) / size,
            )
            if any(left < boxes[i][0] < segment.left for i in in_line):
                continue
        elif over and middle < top + min(size, (bottom - top) / 2):
            way, cost = (
                "above",
                0.6 + max(top - segment.bottom, 0) / size + min(0.15 * shift / size, 2),
            )
        elif over and middle > bottom - size / 3:
            way, cost = (
                "below",
                1.8 + max(segment.top - bottom, 0) / size + min(0.15 * shift / size, 2),
            )
        else:
            continue
        if widget.ticked is not None:
            # Where a line ends in a box, the captions come before their boxes.
            cost += 2 * (way != ("right" if segment.line in labelled_after else "left"))
        name = folded(widget.name)
        if (
            len(name) > 3
            and len(segment.text) > 3
            and fuzz.partial_ratio(name, folded(segment.text)) > 90
        ):
            cost *= 0.5
        if cost < _FAR:
            yield cost, way, segment
