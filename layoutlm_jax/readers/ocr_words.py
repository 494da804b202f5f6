"""What the OCR formats share: words with a box and a direction, gathered into a page."""

import math
import re
import statistics
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from layoutlm_jax.document import GRID, GRID_SLACK, Page, box_array
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.readers.geometry import off_square

Box = tuple[float, float, float, float]
# Degrees. The reading order copes with less by itself.
LEAST_TILT = 2


class Word(NamedTuple):
    """`turns` counts quarter turns clockwise, so a word with 1 runs down the page."""

    text: str
    box: Box
    turns: int = 0
    tilt: float = 0.0  # Degrees clockwise, on top of the turns.


def quarter_turns(degrees_clockwise: float) -> int:
    return round(degrees_clockwise / 90) % 4


def outlined(text: str, points: Iterable[tuple[float, float]]) -> Word:
    """A word whose outline goes clockwise from its own top left corner, however it is turned."""
    xs, ys = zip(*points, strict=True)
    angle = math.degrees(math.atan2(ys[1] - ys[0], xs[1] - xs[0]))
    return Word(text, (min(xs), min(ys), max(xs), max(ys)), quarter_turns(angle), off_square(angle))


def joined(pieces: Iterable[Word]) -> Iterator[Word]:
    """Words from pieces, such as "DATE" and ": ". A word ends with a piece that ends in a space."""
    run: list[Word] = []
    for piece in pieces:
        run.append(piece)
        if piece.text[-1:].isspace():
            yield _union(run)
            run = []
    if run:
        yield _union(run)


def page(words: Iterable[Word], width: float, height: float, number: int) -> Page:
    """A page of words whose boxes are in the unit of `width` and `height`."""
    single = [part for word in words for part in _split_at_spaces(word)]
    boxes = box_array([word.box for word in single])
    size = np.array([width, height] * 2, dtype=float)
    if not (np.abs(boxes - size / 2) <= size * (0.5 + GRID_SLACK / GRID)).all():
        raise LayoutLMError(
            f"page {number}: words lie far outside its size, {width} x {height}. Export it again."
        )
    texts, turns = [word.text for word in single], [word.turns for word in single]
    # An "X" or an "8" reads the same several ways up, and engines pick any of them.
    usual = max(range(4), key=turns.count)
    turns = [word.turns if len(word.text) > 1 else usual for word in single]
    # Most engines say nothing of direction, so all zeros may only mean "not known".
    turns = turns if any(turns) else []
    tilt = _tilt(single)
    return Page.from_pixels(texts, boxes, width, height, turns=turns, number=number, tilt=tilt)


def _tilt(words: list[Word]) -> float:
    """That of most words. Short ones are too short to tell."""
    tilt = statistics.median([word.tilt for word in words if len(word.text) > 2] or [0.0])
    return round(float(tilt), 2) if abs(tilt) >= LEAST_TILT else 0.0


def _union(run: list[Word]) -> Word:
    lefts, tops, rights, bottoms = zip(*(piece.box for piece in run), strict=True)
    box = min(lefts), min(tops), max(rights), max(bottoms)
    return Word("".join(piece.text for piece in run), box, run[0].turns, run[0].tilt)


def _split_at_spaces(word: Word) -> Iterator[Word]:
    """Some engines give whole lines. Their words share the box by their numbers of characters."""
    text = " ".join(word.text.split())
    axis, backwards = word.turns % 2, word.turns > 1
    start, end = word.box[axis::2][:: -1 if backwards else 1]
    for match in re.finditer("[^ ]+", text):
        left, top, right, bottom = word.box
        low, high = sorted(start + (end - start) * (edge / len(text)) for edge in match.span())
        box = (left, low, right, high) if axis else (low, top, high, bottom)
        yield Word(match.group(), box, word.turns, word.tilt)
