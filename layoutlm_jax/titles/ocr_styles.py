"""Sizes and weights for recognised text. OCR gives none, or guesses them from uneven heights.

A line's size is measured twice, from its words' widths and from their ink's height. Capitals and
bold mislead the first, and specks the second, so one alone does not part a line from the body.
"""

import collections
import dataclasses
import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import ImageFont

from layoutlm_jax.document import GRID, Page, Style
from layoutlm_jax.readers import geometry
from layoutlm_jax.readers.order import find_phrases, upright
from layoutlm_jax.readers.text_layer import OCR_FONT

# Sizes that differ by less than this share are taken for one.
SAME_SIZE = 0.1
# The width of a shorter line says too little.
FEWEST_LETTERS = 5
# Times the strokes of regular text of the same size.
BOLD = 1.17
PAPER = 842  # Points: the long side that a page in pixels is taken to have.
_TALL, _DEEP = re.compile(r"[A-ZÀ-Ý0-9bdfhkl]"), re.compile(r"[gjpqyQ,;()/]")


class Scan(NamedTuple):
    """For each word, how thick its strokes are and how high its ink is, in points. 0 is unknown."""

    page: Page
    ink: np.ndarray


class _Phrase(NamedTuple):
    words: list[int]
    letters: int
    capitals: bool
    by_width: float
    by_height: float
    stroke: float


def on_paper(page: Page) -> Page:
    scale = PAPER / max(page.width, page.height)
    return dataclasses.replace(page, width=page.width * scale, height=page.height * scale)


def measured(page: Page, pixels: np.ndarray | None) -> Scan:
    """`pixels` is a grey picture of the page."""
    found = np.zeros((len(page.words), 2))
    if pixels is None:
        return Scan(page, found)
    boxes = page.boxes * np.tile(pixels.shape[::-1], 2) / GRID + [-1, -1, 3, 3]
    for index, (box, turns) in enumerate(zip(boxes, page.turns or [0] * len(boxes), strict=True)):
        grey = np.rot90(geometry.window(pixels, box), turns).astype(np.float32)
        if min(grey.shape) > 2:
            ink = np.abs(grey - np.median(grey[[0, -1]]))
            ink[ink < 0.2 * ink.max()] = 0
            rows = ink.max(axis=1) / max(ink.max(), 1)
            # A loose box takes in parts of the lines around it, beyond a blank row.
            bands = np.cumsum(rows == 0)
            own = bands == np.bincount(bands, rows).argmax()
            ink[~own] = 0
            # A stroke's thickness is twice its area over its outline.
            stroke = 2 * ink.sum() / max(np.hypot(*np.gradient(ink)).sum(), 1)
            found[index] = stroke, rows[own].sum()
    return Scan(page, found * page.height / len(pixels))


def styled(scans: Sequence[Scan]) -> Iterator[Page]:
    """The pages upright, with styles that are decided for all of them together."""
    pages = [upright(scan.page) for scan in scans]
    found = [list(_phrases(page, scan.ink)) for page, scan in zip(pages, scans, strict=True)]
    body = _usual([phrase for phrases in found for phrase in phrases])
    letters: collections.Counter[float] = collections.Counter()
    for phrase in (phrase for phrases in found for phrase in phrases):
        letters[_size(phrase, body)] += phrase.letters
    common: dict[float, float] = {}
    for usual, _ in letters.most_common():
        if usual not in common:
            common = {s: usual for s in letters if abs(s / usual - 1) <= SAME_SIZE} | common
    for page, phrases in zip(pages, found, strict=True):
        if page.words:
            yield _restyled(page, phrases, [common[_size(phrase, body)] for phrase in phrases])


def _phrases(page: Page, ink: np.ndarray) -> Iterator[_Phrase]:
    recognised = [style.font == OCR_FONT for style in page.styles] or [True] * len(page.words)
    level = np.flatnonzero(np.array(recognised, bool) & (np.array(page.turns or 0) == 0))
    widths, heights = ((page.boxes[:, 2:] - page.boxes[:, :2]) * [page.width, page.height]).T / GRID
    for phrase in find_phrases(page.boxes[level], page.width / page.height) if len(level) else ():
        words = level[phrase].tolist()
        texts = [page.words[index] for index in words]
        text = "".join(texts)
        width, spelt = widths[words].sum(), text
        # Justification stretches spaces, but a text layer knows only where its words start.
        if page.styles:
            width, spelt = np.ptp(page.boxes[words, ::2]) * page.width / GRID, " ".join(texts)
        by_width = width / sum(map(_advance, spelt)) if len(text) >= FEWEST_LETTERS else 0
        high = ink[words, 1] if ink[words, 1].any() else heights[words]
        by_height = np.median(high / list(map(_height, texts)))
        stroke = np.median(ink[words, 0])
        yield _Phrase(
            words, len(text), text.isupper(), float(by_width), float(by_height), float(stroke)
        )


@functools.cache
def _advance(character: str) -> float:
    """Its width in a plain sans serif of size 1."""
    return ImageFont.load_default(100).getlength(character) / 100 or 0.5


def _height(word: str) -> float:
    """That of its ink in size 1."""
    above = 0.7 if _TALL.search(word) else 0.63 if "i" in word or "t" in word else 0.5
    return above + 0.2 * bool(_DEEP.search(word))


def _usual(phrases: Sequence[_Phrase]) -> _Phrase:
    """The measures of most of the text."""
    rows = [phrase[3:] for phrase in phrases if phrase.by_width and phrase.by_height]
    weights = [phrase.letters for phrase in phrases if phrase.by_width and phrase.by_height]
    medians = np.quantile(
        rows or [(10, 10, 0)], 0.5, axis=0, weights=weights or [1], method="inverted_cdf"
    )
    return _Phrase([], 0, False, *medians.tolist())


def _size(phrase: _Phrase, body: _Phrase) -> float:
    high = phrase.by_height / body.by_height
    wide = phrase.by_width / body.by_width or (high if high > 1.25 else 1)
    if phrase.capitals:
        wide = min(wide, high)
    # The width is the finer measure, once the height or the strokes bear it out.
    larger = wide > 1.12 and (high > 1.06 or phrase.stroke > 1.55 * body.stroke > 0)
    ratio = wide if larger else min(max(wide, high), 1)
    return max(round(2 * ratio * body.by_width) / 2, 0.5)


def _restyled(page: Page, phrases: Sequence[_Phrase], sizes: Sequence[float]) -> Page:
    styles = list(page.styles) or [Style(OCR_FONT, 0, False, False)] * len(page.words)
    boxes, body = page.boxes.astype(float), _usual(phrases)
    for phrase, size in zip(phrases, sizes, strict=True):
        # Blur thickens thin strokes the most, so they grow more slowly than the type does.
        regular = body.stroke * max(size / body.by_width, 1) ** 0.6
        middle = np.median(boxes[phrase.words, 1::2].mean(axis=1))
        # Boxes that hug their letters would make the gaps between lines uneven.
        boxes[phrase.words, 1::2] = middle + np.array([-0.57, 0.57]) * size * GRID / page.height
        # Nor may boxes that are too narrow make a line fall apart into cells.
        across = sorted(phrase.words, key=lambda index: boxes[index, 0])
        ends = boxes[across[1:], 0] - 0.3 * size * GRID / page.width
        boxes[across[:-1], 2] = np.maximum(boxes[across[:-1], 2], ends)
        for index in phrase.words:
            styles[index] = Style(OCR_FONT, size, 0 < BOLD * regular < phrase.stroke, False)
    return dataclasses.replace(page, boxes=boxes.round().clip(0, GRID), styles=styles)
