"""All that a reader sees of how a word is set. Only outlines need it, so only they pay for it."""

import numpy as np

from layoutlm_jax.document import GRID, Page
from layoutlm_jax.readers import geometry
from layoutlm_jax.readers import pdfium_calls as calls
from layoutlm_jax.readers.canvas import Canvas
from layoutlm_jax.titles import drawing, structure
from layoutlm_jax.titles.blocks import WHITE, Look


def of_words(page: Page, canvas: Canvas) -> list[Look]:
    """The looks of the words of a page's text layer."""
    if not page.words:
        return []
    boxes = (page.boxes + 0.5) * np.tile(canvas.box[2:], 2) / GRID
    runs, of_word = np.unique(canvas.word_runs, return_inverse=True)
    paints = calls.paints(runs.tolist())[:3].astype(int)
    dark = (paints.max(axis=0) < 72) & (np.ptp(paints, axis=0) < 24)
    colours = np.where(dark, 0, np.dot([1 << 16, 1 << 8, 1], paints))[of_word]
    shades, underlined, ruled = drawn_around(page, canvas.background)
    columns = (
        colours.tolist(),
        underlined,
        ruled,
        shades,
        *zip(*structure.headings(canvas), strict=True),
        structure.link_targets(canvas, boxes),
    )
    rows = list(zip(*columns, strict=True))
    shared = {row: Look(*row) for row in set(rows)}
    return list(map(shared.__getitem__, rows))


def drawn_around(page: Page, pixels: drawing.Pixels) -> tuple[list[int], list[bool], list[bool]]:
    """For each word: its shade, whether it is underlined, and whether a rule follows it."""
    quarter = int(np.bincount(page.turns or [0]).argmax())
    pixels = np.rot90(pixels, quarter)
    boxes = geometry.turned(page.boxes + 0.5, -quarter, GRID, GRID)
    boxes = boxes * np.tile(pixels.shape[::-1], 2) / GRID
    shades = drawing.shades(pixels, boxes)
    underlined, ruled = drawing.lines_below(pixels, boxes)
    return np.where(shades > 249, WHITE, shades).tolist(), underlined.tolist(), ruled.tolist()
