"""The words of one PDF page, with their boxes and styles.

PDFium answers one character at a time. It is asked three things about each, in loops that run in
C; NumPy finds the words, and fonts are looked up once for each run of text.
"""

import collections
import ctypes
import functools
import math
from collections.abc import Callable, Iterator
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from layoutlm_jax.document import GRID, Page, Style, merged_boxes
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.readers import fonts
from layoutlm_jax.readers.order import turned

MAX_CHARACTERS = 1_000_000
# In line heights: the gap that parts two words, and how far a second strike may be off the first.
WORD_GAP = 0.22
STRIKE_OFFSET = 0.12

_SPACES = [code for code in range(0x3001) if chr(code).isspace()]
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_LINE_END_HYPHEN = 2
_CELL = 8  # Points.


def _by_address(function: Any, result: Any, *arguments: Any) -> Callable[..., Any]:
    """The same PDFium function on plain addresses, which saves making an object for each call."""
    return ctypes.PYFUNCTYPE(result, *arguments)(_address(function))


def _address(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


_POINTER, _INT = ctypes.c_size_t, ctypes.c_int
_character = _by_address(raw.FPDFText_GetUnicode, ctypes.c_uint, _POINTER, _INT)
_character_box = _by_address(raw.FPDFText_GetLooseCharBox, _INT, _POINTER, _INT, _POINTER)
_character_run = _by_address(raw.FPDFText_GetTextObject, _POINTER, _POINTER, _INT)
_character_angle = _by_address(raw.FPDFText_GetCharAngle, ctypes.c_float, _POINTER, _INT)
_run_font = _by_address(raw.FPDFTextObj_GetFont, _POINTER, _POINTER)
_run_mode = _by_address(raw.FPDFTextObj_GetTextRenderMode, _INT, _POINTER)
_object_type = _by_address(raw.FPDFPageObj_GetType, _INT, _POINTER)
_object_bounds = _by_address(raw.FPDFPageObj_GetBounds, _INT, *[_POINTER] * 5)
_page_object = _by_address(raw.FPDFPage_GetObject, _POINTER, _POINTER, _INT)
_form_object = _by_address(raw.FPDFFormObj_GetObject, _POINTER, _POINTER, ctypes.c_ulong)
_form_size = _by_address(raw.FPDFFormObj_CountObjects, _INT, _POINTER)


def read(page: pdfium.PdfPage, number: int) -> Page:
    """The words that lie within the crop box, placed as a viewer shows them."""
    width, height = page.get_size()
    text = page.get_textpage()
    codes, boxes, runs = _characters(text)
    boxes = _as_shown(boxes, page)
    middles = (boxes[:, :2] + boxes[:, 2:]) / 2
    shown = ((middles >= 0) & (middles <= (width, height))).all(axis=1)
    indices = np.flatnonzero(shown & ~np.isin(codes, _SPACES))
    if not len(indices):
        return Page([], np.zeros((0, 4)), number=number, width=width, height=height)

    boxes = boxes[indices]
    starts, turns = _word_starts(text, indices, boxes, page.get_rotation() // 90)
    words = _spell(codes[indices], starts)
    boxes = merged_boxes(boxes, starts)
    styles = _styles(text, indices[starts], runs, _struck_twice(page, runs))
    kept = _merge_strikes(words, boxes, styles)
    return Page(
        [words[index] for index in kept],
        (boxes[kept] * GRID / [width, height, width, height]).clip(0, GRID),
        styles=[styles[index] for index in kept],
        turns=turns[kept].tolist(),
        number=number,
        width=width,
        height=height,
    )


def _characters(text: pdfium.PdfTextPage) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each character's code, its box as high as its font, and the run of text that draws it."""
    count, handle = text.count_chars(), _address(text.raw)
    if count > MAX_CHARACTERS:
        raise LayoutLMError(f"{count:,} characters on one page; the limit is {MAX_CHARACTERS:,}.")
    codes = np.fromiter(map(_character, repeat(handle), range(count)), np.uint32, count)
    codes[codes == _LINE_END_HYPHEN] = ord("-")
    codes[codes == 0] = 0xFFFD
    runs = np.fromiter(map(_character_run, repeat(handle), range(count)), np.uint64, count)
    boxes = np.zeros((count, 4), np.float32)
    rows = range(boxes.ctypes.data, boxes.ctypes.data + boxes.nbytes, 4 * boxes.itemsize)
    collections.deque(map(_character_box, repeat(handle), range(count), rows), maxlen=0)
    return codes, boxes, runs


def _as_shown(boxes: np.ndarray, page: pdfium.PdfPage) -> np.ndarray:
    """From PDF space, where y points up, to points from the top left of the rotated crop box."""
    left, bottom, right, top = page.get_bbox()
    flipped = (boxes - [left, top, left, top]) * [1, -1, 1, -1]
    return turned(flipped, page.get_rotation() // 90, right - left, top - bottom)


def _word_starts(
    text: pdfium.PdfTextPage, indices: np.ndarray, boxes: np.ndarray, page_turns: int
) -> tuple[np.ndarray, np.ndarray]:
    """Where each word starts, and its quarter turns. Spaces, gaps and jumps part words."""
    starts = np.diff(indices, prepend=-2) > 1
    angles = map(_character_angle, repeat(_address(text.raw)), indices[starts].tolist())
    quarters = np.rint(np.nan_to_num(np.fromiter(angles, float)) / (math.pi / 2)).astype(int)
    turns = ((quarters + page_turns) % 4)[starts.cumsum() - 1]
    left, top, right, bottom = np.choose(
        turns[:, None], [turned(boxes, -quarter, 0, 0) for quarter in range(4)]
    ).T
    height = np.maximum(bottom - top, right - left)
    height = np.maximum(height[1:], height[:-1])
    starts[1:] |= left[1:] - right[:-1] > WORD_GAP * height
    starts[1:] |= left[:-1] - right[1:] > WORD_GAP * height
    starts[1:] |= np.abs(np.diff(top + bottom)) > height
    return np.flatnonzero(starts), turns[starts]


def _spell(codes: np.ndarray, starts: np.ndarray) -> list[str]:
    spaced = np.insert(codes, starts[1:], ord(" ")).clip(max=0x10FFFF).astype("<u4")
    text = spaced.tobytes().decode("utf-32-le", "surrogatepass")
    # PDFium gives a character past U+FFFF as two halves, which UTF-16 joins.
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return text.translate(_LIGATURES).split(" ")


def _styles(
    text: pdfium.PdfTextPage, firsts: np.ndarray, runs: np.ndarray, struck_twice: set[int]
) -> list[Style]:
    """The style of each word, which is that of its first character."""
    matrix, describe = raw.FS_MATRIX(), functools.cache(fonts.describe)
    word_runs = runs[firsts].tolist()
    of_run = {}
    for run, index in dict(zip(word_runs, firsts.tolist(), strict=True)).items():
        name, bold, italic = describe(_run_font(run))
        # Many files set every font at size 1, and scale it with the matrix.
        raw.FPDFText_GetMatrix(text.raw, index, matrix)
        a, b, c, d = matrix.a, matrix.b, matrix.c, matrix.d
        area = abs(a * d - b * c)
        size = abs(raw.FPDFText_GetFontSize(text.raw, index)) * area / (math.hypot(a, b) or 1)
        bold = bold or run in struck_twice or _run_mode(run) == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
        slanted = abs(a * c + b * d) > 0.1 * area
        of_run[run] = Style(name, round(size, 2), bold, italic or slanted)
    return [of_run[run] for run in word_runs]


def _struck_twice(page: pdfium.PdfPage, runs: np.ndarray) -> set[int]:
    """Runs that are drawn twice to look bold. PDFium drops a copy that follows within five runs."""
    heard = set(runs.tolist())
    objects = map(_page_object, repeat(_address(page.raw)), range(raw.FPDFPage_CountObjects(page)))
    drawn = list(_text_runs(objects))
    bounds = functools.cache(_bounds)
    struck: set[int] = set()
    for index, copy in enumerate(drawn):
        if copy not in heard and bounds(copy)[3] > bounds(copy)[1]:
            earlier = drawn[max(index - 5, 0) : index]
            struck.update(run for run in earlier if _coincide(bounds(run), bounds(copy), 0.2))
    return struck


def _text_runs(objects: Iterator[int]) -> Iterator[int]:
    for address in objects:
        kind = _object_type(address)
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            yield address
        elif kind == raw.FPDF_PAGEOBJ_FORM:
            yield from _text_runs(map(_form_object, repeat(address), range(_form_size(address))))


def _bounds(run: int) -> list[float]:
    edges = (ctypes.c_float * 4)()
    _object_bounds(run, *range(ctypes.addressof(edges), ctypes.addressof(edges) + 16, 4))
    return edges[:]


def _coincide(first: list[float], second: list[float], share: float) -> bool:
    slack = share * min(first[2] - first[0], first[3] - first[1])
    return all(abs(a - b) <= slack for a, b in zip(first, second, strict=True))


def _merge_strikes(words: list[str], boxes: np.ndarray, styles: list[Style]) -> list[int]:
    """The words to keep. A word that is drawn again on the same spot is kept once, made bold."""
    corners, kept = boxes.tolist(), []
    # By text and by square of the page, so that a word meets only its neighbours.
    seen: dict[tuple[str, int, int], list[int]] = {}
    repeated = {word for word, count in collections.Counter(words).items() if count > 1}
    for index, (word, box) in enumerate(zip(words, corners, strict=True)):
        if word not in repeated:
            kept.append(index)
            continue
        x, y = box[0] / _CELL, box[1] / _CELL
        near = [(word, int(x + dx), int(y + dy)) for dx in (-0.5, 0.5) for dy in (-0.5, 0.5)]
        for other in (other for key in near for other in seen.get(key, [])[-8:]):
            if _coincide(box, corners[other], STRIKE_OFFSET):
                styles[other] = styles[other]._replace(bold=True)
                break
        else:
            seen.setdefault((word, int(x), int(y)), []).append(index)
            kept.append(index)
    return kept
