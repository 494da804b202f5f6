"""Sizes and weights for recognised text. OCR gives none, or guesses them from uneven heights."""

import collections
import dataclasses
import functools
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
BOLD = 1.2
PAPER = 842  # Points: the long side that a page in pixels is taken to have.


class Scan(NamedTuple):
    page: Page
    strokes: np.ndarray  # How thick each word's are, in any unit. 0 if there is no picture.


class _Phrase(NamedTuple):
    words: list[int]
    size: float  # 0 if it is too short to tell.
    height: float
    stroke: float
    letters: int


def on_paper(page: Page) -> Page:
    scale = PAPER / max(page.width, page.height)
    return dataclasses.replace(page, width=page.width * scale, height=page.height * scale)


def measured(page: Page, pixels: np.ndarray) -> Scan:
    """A stroke's thickness is twice its area over its outline."""
    strokes = np.zeros(len(page.words))
    for index, box in enumerate(page.boxes * np.tile(pixels.shape[::-1], 2) / GRID):
        grey = geometry.window(pixels, box + np.array([-1, -1, 2, 2])).astype(np.float32)
        if min(grey.shape) > 2:
            ink = np.abs(grey - np.median(grey))
            ink[ink < 0.15 * ink.max()] = 0
            strokes[index] = 2 * ink.sum() / max(np.hypot(*np.gradient(ink)).sum(), 1)
    return Scan(page, strokes)


def styled(scans: Sequence[Scan]) -> Iterator[Page]:
    """The pages upright, with each line sized by its width, which OCR does measure well."""
    pages = [upright(scan.page) for scan in scans]
    found = [list(_phrases(page, scan.strokes)) for page, scan in zip(pages, scans, strict=True)]
    letters: collections.Counter[float] = collections.Counter()
    for phrase in (phrase for phrases in found for phrase in phrases if phrase.size):
        letters[phrase.size] += phrase.letters
    common: dict[float, float] = {}
    for usual, _ in letters.most_common():
        if usual not in common:
            common = {s: usual for s in letters if abs(s / usual - 1) <= SAME_SIZE} | common
    for page, phrases in zip(pages, found, strict=True):
        if page.words:
            yield _restyled(page, phrases, common)


def _phrases(page: Page, strokes: np.ndarray) -> Iterator[_Phrase]:
    recognised = [style.font == OCR_FONT for style in page.styles] or [True] * len(page.words)
    level = np.flatnonzero(np.array(recognised, bool) & (np.array(page.turns or 0) == 0))
    for phrase in find_phrases(page.boxes[level], page.width / page.height) if len(level) else ():
        words = level[phrase].tolist()
        boxes, text = page.boxes[words], " ".join(page.words[index] for index in words)
        width = float(boxes[:, 2].max() - boxes[:, 0].min()) * page.width / GRID
        height = float((boxes[:, 3] - boxes[:, 1]).max()) * page.height / GRID
        size = 0.0
        if len(text) >= FEWEST_LETTERS and width > 0:
            # Layers tend to leave room in a word's box for the space after it.
            size = max(round(2 * width / (sum(map(_advance, text)) - _advance(" "))) / 2, 0.5)
        yield _Phrase(words, size, height, float(np.median(strokes[words])), len(text))


@functools.cache
def _advance(character: str) -> float:
    """Its width in a plain sans serif of size 1."""
    return ImageFont.load_default(100).getlength(character) / 100 or 0.5


def _restyled(page: Page, phrases: Sequence[_Phrase], common: dict[float, float]) -> Page:
    styles = list(page.styles) or [Style(OCR_FONT, 0, False, False)] * len(page.words)
    boxes = page.boxes.astype(float)
    sized = [phrase for phrase in phrases if phrase.size]
    rows = [(common[phrase.size], phrase.height, phrase.stroke) for phrase in sized] or [(1, 1, 0)]
    weights = [phrase.letters for phrase in sized] or [1]
    body, height, stroke = np.quantile(rows, 0.5, axis=0, weights=weights, method="inverted_cdf")
    for phrase in phrases:
        taller = phrase.height / max(height, 0.1)
        size = common.get(phrase.size) or (body if sized and taller < 1.25 else body * taller)
        # Blur thickens thin strokes the most, so they grow more slowly than the type does.
        bold = stroke > 0 and phrase.stroke > BOLD * stroke * max(size / body, 1) ** 0.6
        middle = np.median(boxes[phrase.words, 1::2].mean(axis=1))
        # Boxes that hug their letters would make the gaps between lines uneven.
        boxes[phrase.words, 1::2] = middle + np.array([-0.57, 0.57]) * size * GRID / page.height
        for index in phrase.words:
            styles[index] = Style(OCR_FONT, round(float(size), 1), bool(bold), False)
    return dataclasses.replace(page, boxes=boxes.round().clip(0, GRID), styles=styles)
