"""The characters of a PDF page, as arrays. PDFium answers for one at a time, in loops run by C."""

import contextlib
import ctypes
import functools
from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.readers import fonts, geometry
from layoutlm_jax.readers import pdfium_calls as calls
from layoutlm_jax.readers.canvas import Canvas

MAX_CHARACTERS = 1_000_000
# What comes before a character: no space, one that PDFium infers from a gap, or one in the file.
NO_SPACE, INFERRED_SPACE, TYPED_SPACE = range(3)

_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])
_LINE_END_HYPHEN = 2


class Characters(NamedTuple):
    """A row for each character but spaces, in the order in which the file draws them."""

    codes: np.ndarray
    boxes: np.ndarray  # As high as the font.
    ink: np.ndarray  # Tight around the glyph.
    runs: np.ndarray
    spaces: np.ndarray
    sizes: np.ndarray  # In points.
    angles: np.ndarray  # Degrees clockwise.
    sheared: np.ndarray
    modes: np.ndarray  # How it is painted: filled, outlined, not at all.

    def where(self, kept: np.ndarray) -> "Characters":
        """These characters alone. A space before one that goes passes to the next."""
        if kept.all():
            return self
        indices = np.flatnonzero(kept)
        chosen = Characters(*(column[indices] for column in self))
        if not len(indices):
            return chosen
        after_last = np.concatenate([[0], indices[:-1] + 1])
        return chosen._replace(
            spaces=np.maximum.reduceat(self.spaces[: indices[-1] + 1], after_last)
        )

    def text(self, start: int, end: int) -> str:
        return "".join(map(chr, self.codes[max(start, 0) : end].tolist()))


def read(canvas: Canvas) -> tuple[Characters, set[int]]:
    """The characters within the crop box, and the runs that PDFium passed over."""
    canvas.show(canvas.runs)
    characters, skipped = _read(canvas)
    undrawable = functools.cache(fonts.lacks_ideographs)
    if lost := [run for run in skipped if undrawable(calls.run_font(run)) and _is_empty(run)]:
        with _outlined(lost):
            return _read(canvas)
    return characters, skipped


def read_apart(canvas: Canvas, runs: set[int]) -> Characters:
    """As `read`, but these runs and the others cannot see each other.

    PDFium drops a character that falls on the same character of another run.
    """
    parts = []
    for shown in (runs, set(canvas.runs) - runs):
        canvas.show(shown)
        parts.append(_read(canvas)[0])
    both = Characters(*map(np.concatenate, zip(*parts, strict=True)))
    drawn = {run: place for place, run in enumerate(canvas.runs)}
    order = np.argsort([drawn.get(run, 0) for run in both.runs.tolist()], kind="stable")
    return Characters(*(column[order] for column in both))


def _read(canvas: Canvas) -> tuple[Characters, set[int]]:
    with contextlib.closing(canvas.page.get_textpage()) as text_page:
        text, codes = calls.handle(calls.address(text_page.raw)), _codes(text_page)
        indices = np.flatnonzero(~_IS_SPACE.take(codes, mode="clip"))
        listed = indices.tolist()
        runs = np.fromiter(map(calls.character_run, repeat(text), listed), np.int64, len(listed))
        boxes = np.frombuffer(
            calls.gathered(calls.character_box, 1, repeat(text), listed), np.float32
        )
        ink = np.frombuffer(
            calls.gathered(calls.character_ink, 4, repeat(text), listed), np.float64
        )
        spaces = np.where(np.diff(indices, prepend=-2) > 1, INFERRED_SPACE, NO_SPACE)
        after = np.flatnonzero((spaces > 0) & (codes[indices - 1] > ord("\r")) & (indices > 0))
        inferred = map(calls.is_inferred, repeat(text), (indices[after] - 1).tolist())
        spaces[after[np.fromiter(inferred, int, len(after)) == 0]] = TYPED_SPACE

        opens = np.diff(runs, prepend=0) != 0
        firsts, of_run = np.flatnonzero(opens), opens.cumsum() - 1
        sizes, angles, sheared = (part[of_run] for part in _setting(text, indices[firsts].tolist()))
    characters = Characters(
        codes[indices],
        canvas.as_shown(boxes.reshape(-1, 8)[:, :4]),
        canvas.as_shown(ink.reshape(-1, 4)[:, [0, 2, 1, 3]]),
        runs,
        spaces,
        sizes * canvas.unit,
        angles + 90 * canvas.turns,
        sheared,
        np.fromiter(map(calls.run_mode, runs[firsts].tolist()), int, len(firsts))[of_run],
    )
    on_page = geometry.inside(geometry.middles(characters.boxes), canvas.box)
    return characters.where(on_page), set(canvas.runs).difference(runs[firsts].tolist())


def _codes(text_page: pdfium.PdfTextPage) -> np.ndarray:
    count = max(text_page.count_chars(), 0)
    if count > MAX_CHARACTERS:
        raise LayoutLMError(f"{count:,} characters on one page; the limit is {MAX_CHARACTERS:,}.")
    text = calls.handle(calls.address(text_page.raw))
    buffer = (ctypes.c_ushort * (2 * count + 1))()
    whole = count and raw.FPDFText_GetText(text_page, 0, count, buffer) == count + 1
    codes = np.frombuffer(memoryview(buffer), np.uint16, count).astype(np.uint32)
    # The page's text, which is quick to get, drops some characters and masks others.
    asked = np.flatnonzero(codes >= 0xFFFD).tolist() if whole else list(range(count))
    codes[asked] = list(map(calls.character_code, repeat(text), asked))
    codes[codes == _LINE_END_HYPHEN] = ord("-")
    codes[(codes == 0) | (codes > 0x10FFFF)] = 0xFFFD
    return codes


def _setting(text: object, indices: list[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The size and angle of these characters, and whether they are sheared to look italic."""
    matrices = np.frombuffer(
        calls.gathered(calls.character_matrix, 1, repeat(text), indices), np.float32
    )
    a, b, c, d = np.nan_to_num(matrices.reshape(-1, 8)[:, :4]).astype(float).T
    # Many files set every font at size 1, and scale it with the matrix.
    stated = np.fromiter(map(calls.character_size, repeat(text), indices), float, len(indices))
    area, length = np.abs(a * d - b * c), np.hypot(a, b)
    sizes = np.abs(stated) * area / np.where(length > 0, length, 1)
    return sizes, np.degrees(np.arctan2(-b, a)), np.abs(a * c + b * d) > 0.1 * area


def _is_empty(run: int) -> bool:
    left, _, right, _ = calls.bounds(run)
    return right - left < 0.01


@contextlib.contextmanager
def _outlined(runs: list[int]) -> Iterator[None]:
    """PDFium skips a run that has no width, as when no font has its glyph. An outline gives one."""
    objects = [ctypes.cast(run, raw.FPDF_PAGEOBJECT) for run in runs]
    modes = [raw.FPDFTextObj_GetTextRenderMode(run) for run in objects]
    for run in objects:
        raw.FPDFTextObj_SetTextRenderMode(run, raw.FPDF_TEXTRENDERMODE_STROKE)
        raw.FPDFPageObj_SetStrokeWidth(run, 1)
        raw.FPDFPageObj_Transform(run, 1, 0, 0, 1, 0, 0)  # Makes it measure itself again.
    yield
    for run, mode in zip(objects, modes, strict=True):
        raw.FPDFTextObj_SetTextRenderMode(run, mode)
        raw.FPDFPageObj_Transform(run, 1, 0, 0, 1, 0, 0)
