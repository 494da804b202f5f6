"""Font sizes for a scan's OCR layer, which guesses them from heights that vary with the letters."""

import collections
import dataclasses
import functools
from collections.abc import Sequence

import numpy as np
from PIL import ImageFont

from layoutlm_jax.document import GRID, Page
from layoutlm_jax.readers.order import find_phrases, upright
from layoutlm_jax.readers.text_layer import OCR_FONT

# Sizes that differ by less than this share are taken for one.
SAME_SIZE = 0.1
# The width of a shorter line says too little.
FEWEST_LETTERS = 5


def evened(pages: Sequence[Page]) -> list[Page]:
    """The pages with each recognised line sized by its width, which OCR does measure well."""
    measured = [_by_width(page) for page in pages]
    letters: collections.Counter[float] = collections.Counter()
    for page, sizes in zip(pages, measured, strict=True):
        for index, size in sizes.items():
            letters[size] += len(page.words[index])
    common: dict[float, float] = {}
    for usual, _ in letters.most_common():
        if usual not in common:
            common = {
                size: usual for size in letters if abs(size / usual - 1) <= SAME_SIZE
            } | common
    return [
        _resized(page, {index: common[size] for index, size in sizes.items()}) if sizes else page
        for page, sizes in zip(pages, measured, strict=True)
    ]


def _by_width(page: Page) -> dict[int, float]:
    recognised = [index for index, style in enumerate(page.styles) if style.font == OCR_FONT]
    if not recognised:
        return {}
    page = upright(page)
    level = np.array([index for index in recognised if not page.turns[index]], int)
    sizes: dict[int, float] = {}
    short = []
    for phrase in find_phrases(page.boxes[level], page.width / page.height):
        indices = level[phrase].tolist()
        text = " ".join(page.words[index] for index in indices)
        width = (page.boxes[indices[-1], 2] - page.boxes[indices[0], 0]) * page.width / GRID
        if len(text) >= FEWEST_LETTERS and width > 0:
            # Layers tend to leave room in a word's box for the space after it.
            ems = sum(map(_advance, text)) - _advance(" ")
            sizes |= dict.fromkeys(indices, max(round(2 * float(width) / ems) / 2, 0.5))
        else:
            short += indices
    body = collections.Counter(sizes.values()).most_common(1)
    if body:
        stated = np.median([page.styles[index].size for index in sizes])
        sizes |= {index: body[0][0] for index in short if page.styles[index].size < 1.25 * stated}
    return sizes


@functools.cache
def _advance(character: str) -> float:
    """Its width in a plain sans serif of size 1."""
    return ImageFont.load_default(100).getlength(character) / 100 or 0.5


def _resized(page: Page, sizes: dict[int, float]) -> Page:
    styles = [style._replace(size=sizes.get(i, style.size)) for i, style in enumerate(page.styles)]
    return dataclasses.replace(page, styles=styles)
