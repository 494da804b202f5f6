"""The words that a PDF page's text layer shows, with their boxes and styles."""

import functools
import re

import numpy as np
from pypdfium2 import raw

from layoutlm_jax.document import GRID, Page, Style, merged_boxes
from layoutlm_jax.readers import fonts, geometry, spelling, visibility
from layoutlm_jax.readers import pdfium_calls as calls
from layoutlm_jax.readers.canvas import Canvas
from layoutlm_jax.readers.characters import Characters

# The font of words that were recognised in a picture, by us or by whoever made the file.
OCR_FONT = "OCR"
# In line heights: how far a second strike may be off the first.
STRIKE_OFFSET = 0.12
# Degrees off the page's lines from which text is a stamp, if it is large and if it is not.
LARGE_SLANT, SLANT = 2, 10
# Times the size of most text: large type, and a watermark that is level.
LARGE, HUGE = 1.5, 3


def read(canvas: Canvas, number: int) -> Page:
    """The words that a viewer shows, where it shows them."""
    seen = visibility.read(canvas)
    found, warnings = spelling.with_accents(seen.characters), _hidden_text_warnings(seen)
    size = np.array([canvas.width, canvas.height] * 2)
    fields = {"number": number, "width": canvas.width, "height": canvas.height}
    if not len(found.codes):
        return Page([], np.zeros((0, 4)), warnings=warnings, **fields)

    slopes = geometry.off_square(found.angles)
    tilt = float(np.sort(slopes)[len(slopes) // 2])
    tilt = round(tilt, 2) if abs(tilt) >= 0.5 else 0.0
    stamped = _stamped(found, tilt)
    if seen.transcript_runs:
        stamped &= ~np.isin(found.runs, list(seen.transcript_runs))
    if stamped.any() and not stamped.all():
        warnings.append(f'A stamp or watermark was left out: "{_quoted(found.where(stamped))}".')
        found = found.where(~stamped)

    turns = np.rint((found.angles - tilt) / 90).astype(int) % 4
    level = geometry.levelled(found.boxes, tilt) if tilt else found.boxes.copy(order="F")
    for quarter in set(turns[turns > 0].tolist()):
        level[turns == quarter] = geometry.turned(level[turns == quarter], -quarter, 0, 0)
    words, starts, guesses = spelling.words(found, level)
    boxes = merged_boxes(found.boxes, starts)
    styles = _styles(found, starts, _struck_twice(canvas, seen.skipped_runs), seen.transcript_runs)
    kept = _merge_strikes(words, boxes, styles)
    canvas.word_runs = found.runs[starts][kept].tolist()
    return Page(
        [words[index] for index in kept],
        (boxes[kept] * GRID / size).clip(0, GRID),
        styles=[styles[index] for index in kept],
        turns=turns[starts][kept].tolist(),
        tilt=tilt,
        warnings=(*warnings, *guesses),
        **fields,
    )


def _hidden_text_warnings(seen: visibility.Seen) -> list[str]:
    """Hidden text is not quoted, so that it reaches no result."""
    warnings = []
    if seen.cut_numbers:
        warnings.append(f'A number is cut off or partly covered: "{seen.cut_numbers[0]}" shows.')
    if re.search(r"\d|\w{4}", seen.hidden):
        warnings.append(f"{len(seen.hidden):,} character(s) of hidden text were left out.")
    return warnings


def _stamped(found: Characters, tilt: float) -> np.ndarray:
    """Characters that slant against the page's lines, or are huge and lie across them."""
    usual = np.median(found.sizes[:: len(found.sizes) // 500 + 1])
    slant = np.abs(geometry.off_square(found.angles - tilt))
    stamped = slant > np.where(found.sizes > LARGE * usual, LARGE_SLANT, SLANT)
    huge = (found.sizes > HUGE * usual) & ~stamped
    if huge.any():
        for size in np.unique(found.sizes[huge])[-20:]:
            others = geometry.middles(found.ink[found.sizes < size / 2])
            alike = huge & (found.sizes == size)
            crossed = [geometry.inside(others, ink).sum() for ink in found.ink[alike][:100]]
            stamped |= alike & (np.count_nonzero(crossed) >= 2 and sum(crossed) >= 6)
    return stamped


def _quoted(found: Characters) -> str:
    spaced = np.insert(found.codes, np.flatnonzero(found.spaces), ord(" "))[:200]
    words = "".join(filter(str.isprintable, map(chr, spaced.tolist()))).split()
    return " ".join(dict.fromkeys(words))[:60]


def _styles(
    found: Characters, starts: np.ndarray, struck_twice: set[int], transcript: set[int]
) -> list[Style]:
    """The style of each word, which is that of its first character."""
    describe, runs = functools.cache(fonts.describe), found.runs[starts].tolist()
    heavy = found.modes[starts] == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
    heavy |= np.array(list(map(struck_twice.__contains__, runs)))
    columns = found.sizes[starts].round(2).tolist(), heavy.tolist(), found.sheared[starts].tolist()
    recognised = map(transcript.__contains__, runs)
    settings = list(zip(map(calls.run_font, runs), *columns, recognised, strict=True))
    styles = {}
    for setting in set(settings):
        font, size, is_heavy, sheared, is_ocr = setting
        name, bold, italic = describe(font)
        styles[setting] = Style(
            OCR_FONT if is_ocr else name, size, bold or is_heavy, italic or sheared
        )
    return list(map(styles.__getitem__, settings))


def _struck_twice(canvas: Canvas, skipped: set[int]) -> set[int]:
    """Runs that are drawn twice to look bold. PDFium drops a copy that follows within five runs."""
    bounds = functools.cache(calls.bounds)
    struck: set[int] = set()
    for index, copy in enumerate(canvas.runs):
        if copy in skipped and bounds(copy)[3] > bounds(copy)[1]:
            earlier = canvas.runs[max(index - 5, 0) : index]
            struck.update(run for run in earlier if _coincide(bounds(run), bounds(copy), 0.2))
    return struck


def _coincide(first: list[float], second: list[float], share: float) -> bool:
    slack = share * min(first[2] - first[0], first[3] - first[1])
    return all(abs(a - b) <= slack for a, b in zip(first, second, strict=True))


def _merge_strikes(words: list[str], boxes: np.ndarray, styles: list[Style]) -> list[int]:
    """The words to keep. A word that is drawn again on the same spot is kept once, made bold."""
    corners = boxes[:, :2].clip(-1e6, 1e6)
    slack = STRIKE_OFFSET * np.minimum(*(boxes[:, 2:] - boxes[:, :2]).T).clip(0.01, 100)[:, None]
    first, second = geometry.overlapping(np.hstack([corners, corners + slack]))
    copies = set()
    for one, other in zip(first.tolist(), second.tolist(), strict=True):
        same = one < other and other not in copies and words[one] == words[other]
        if same and _coincide(boxes[one].tolist(), boxes[other].tolist(), STRIKE_OFFSET):
            styles[one] = styles[one]._replace(bold=True)
            copies.add(other)
    return [index for index in range(len(words)) if index not in copies]
