"""PDF pages whose text layer is not all that they show. OCR adds to it, and never replaces it."""

import dataclasses
import functools
import hashlib
import logging
import os
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image, ImageOps

from layoutlm_jax.document import GRID, Page, Style
from layoutlm_jax.files import PathLike
from layoutlm_jax.readers import font_maps, geometry, limits, pdf, scans
from layoutlm_jax.readers.canvas import Canvas
from layoutlm_jax.readers.text_layer import OCR_FONT

log = logging.getLogger(__name__)

# With no more typed words than this, the rest of a page may be letters drawn as shapes.
FEW_WORDS = 40
_MARGIN = 30  # Pixels.
_RECENT = 32
recent_pictures: dict[tuple, Page] = {}


def read_pdf(path: PathLike, language: str) -> Iterator[Page]:
    """Each page's text layer, with OCR of what that layer lacks."""
    return pdf.read_pages(path, functools.partial(_completed, os.fspath(path), language, {}))


def with_ocr(page: Page, canvas: Canvas, language: str, *, garbled: bool) -> Page:
    """The page with OCR of all that it shows but its typed text, or of that too if `garbled`."""
    if garbled:
        return _reread(page, canvas, language)
    return _with_pictures(page, canvas, [canvas.box], language)


def _completed(
    name: str, language: str, judged: dict[int, bool], page: Page, canvas: Canvas
) -> Page:
    before = len(page.warnings)
    try:
        if not page.words:
            return _with_pictures(page, canvas, [canvas.box], language)
        if font_maps.is_garbled(page):
            page = _warned(page, "The text layer is garbled, so it needs OCR.")
            return _reread(page, canvas, language)
        if font_maps.is_gibberish(page):
            advice = "If the page shows other text than it yields, save it as a picture."
            page = _warned(page, f"The text layer may be garbled. {advice}")
        elif unmapped := font_maps.unmapped_words(page):
            page = _warned(
                page, f"{len(unmapped)} word(s) have glyphs that their font does not name."
            )
            page = _mended(page, unmapped, _recognised(canvas, canvas.runs, [canvas.box], language))
        if areas := _unread_areas(page, canvas, judged):
            page = _with_pictures(page, canvas, areas, language)
    except limits.SetupError as error:
        if not page.words:
            raise limits.SetupError(f"page {page.number} has no text layer, and {error}") from error
        page = _warned(page, f"Text may be missing, as {error}")
    finally:
        for warning in page.warnings[before:]:
            log.warning("%s, page %d: %s", name, page.number, warning)
    return page


def _unread_areas(page: Page, canvas: Canvas, judged: dict[int, bool]) -> list[np.ndarray]:
    """Where the page shows text that is not typed. `judged` spares a second look at a logo."""
    sparse = len(page.words) <= FEW_WORDS
    if not (sparse or len(canvas.pictures)) or (sparse and not np.ptp(canvas.background)):
        return []
    from layoutlm_jax.readers import lettering  # SciPy is slow to import.

    def holds_text(area: np.ndarray) -> bool:
        key = hash(geometry.window(canvas.background, area * canvas.scale).tobytes())
        if key not in judged:
            judged[key] = lettering.holds_text(canvas, area)
        return judged[key]

    transcript = geometry.middles(_in_points(page))[[s.font == OCR_FONT for s in page.styles]]
    areas = lettering.picture_areas(canvas)
    unread = [a for a in areas if not geometry.inside(transcript, a).any() and holds_text(a)]
    whole = sparse and not (unread or len(transcript)) and lettering.shapes_hold_text(canvas)
    return [canvas.box] if whole else unread


def _recognised(
    canvas: Canvas, runs: Sequence[int], areas: list[np.ndarray], language: str
) -> Page | None:
    """OCR of these areas, with no typed text but these runs. None if they are blank."""
    scale = scans.suitable_scale(canvas.width, canvas.height, 300 / 72)
    corners = np.array(areas)
    around = np.concatenate([corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0)])
    drawn = canvas.render(runs, around, scale)
    pixels = np.full_like(drawn, 255)
    for area in (corners - around[[0, 1, 0, 1]]) * scale:
        geometry.window(pixels, area)[:] = geometry.window(drawn, area)
    if pixels.min() == pixels.max():
        return None
    if (around == canvas.box).all():
        return scans.recognise(Image.fromarray(pixels), language)
    # Tesseract misses text that touches the edge.
    picture = ImageOps.expand(Image.fromarray(pixels), _MARGIN, int(np.median(pixels[::4, ::4])))
    seen = _recognised_part(picture, language)
    boxes = (seen.boxes / GRID * np.tile(picture.size, 2) - _MARGIN) / scale + around[[0, 1, 0, 1]]
    boxes = (boxes * GRID / np.tile(canvas.box[2:], 2)).clip(0, GRID)
    return dataclasses.replace(seen, boxes=boxes)


def _recognised_part(picture: Image.Image, language: str) -> Page:
    """A sender's documents repeat their footer, so the last few results are kept."""
    key = hashlib.sha256(picture.tobytes()).digest(), picture.size, language
    if key not in recent_pictures:
        if len(recent_pictures) >= _RECENT:
            del recent_pictures[next(iter(recent_pictures))]
        recent_pictures[key] = scans.recognise(picture, language)
    return recent_pictures[key]


def _with_pictures(page: Page, canvas: Canvas, areas: list[np.ndarray], language: str) -> Page:
    seen = _recognised(canvas, (), areas, language)
    if seen is None:
        return page
    return _merged(page, seen) if seen.words else _warned(page, "OCR found no text in a picture.")


def _reread(page: Page, canvas: Canvas, language: str) -> Page:
    """A garbled page. Its readable words are kept, if OCR bears most of them out."""
    seen = _recognised(canvas, canvas.runs, [canvas.box], language)
    if seen is None:
        return page
    sound = [index for index, word in enumerate(page.words) if font_maps.is_readable(word)]
    found = set(seen.words)
    if sum(page.words[index] in found for index in sound) < 0.6 * len(sound):
        sound = []
    kept = dataclasses.replace(
        page,
        words=[page.words[index] for index in sound],
        boxes=page.boxes[sound],
        styles=[page.styles[index] for index in sound],
        turns=[page.turns[index] for index in sound],
    )
    lost = np.delete(page.boxes, sound, axis=0)
    read = geometry.middles(seen.boxes)
    missed = sum(not geometry.inside(read, box).any() for box in lost) if sound else 0
    return _merged(_warned(kept, f"OCR missed {missed} word(s).") if missed else kept, seen)


def _mended(page: Page, unmapped: list[int], seen: Page | None) -> Page:
    words, failed = list(page.words), 0
    for index in unmapped:
        reading = seen and font_maps.reading_of(words[index], page.boxes[index], seen)
        words[index] = reading or font_maps.marked(words[index])
        failed += not reading
    outcome = f"OCR could not read {failed} of them." if failed else "OCR read them."
    warnings = (*page.warnings[:-1], f"{page.warnings[-1]} {outcome}")
    return dataclasses.replace(page, words=words, warnings=warnings)


def _merged(typed: Page, seen: Page) -> Page:
    """The typed words, then the recognised ones that are not in the place of a typed one."""
    warnings = (*typed.warnings, *seen.warnings)
    seen = dataclasses.replace(seen, number=typed.number, width=typed.width, height=typed.height)
    if not typed.words:
        return dataclasses.replace(seen, warnings=warnings)
    middles, heights = geometry.middles(seen.boxes), np.diff(seen.boxes[:, 1::2])[:, 0]
    taken = np.zeros(len(seen.words), bool)
    for box in typed.boxes:
        taken |= geometry.inside(middles, box) & (box[3] - box[1] < 4 * heights)
    new = np.flatnonzero(~taken).tolist()
    sizes = (heights * typed.height / GRID).round(2).tolist()
    return dataclasses.replace(
        typed,
        words=[*typed.words, *(seen.words[index] for index in new)],
        boxes=np.vstack([typed.boxes, seen.boxes[new]]),
        styles=[*typed.styles, *(Style(OCR_FONT, sizes[index], False, False) for index in new)],
        turns=[*typed.turns, *(seen.turns[index] if seen.turns else 0 for index in new)],
        tilt=seen.tilt if len(new) > len(typed.words) else typed.tilt,
        warnings=warnings,
    )


def _in_points(page: Page) -> np.ndarray:
    return page.boxes * [page.width, page.height, page.width, page.height] / GRID


def _warned(page: Page, warning: str) -> Page:
    return dataclasses.replace(page, warnings=(*page.warnings, warning))
