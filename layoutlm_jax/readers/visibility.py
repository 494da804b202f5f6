"""Which characters a person sees: those whose drawing changes the rendered page.

That one test covers white, transparent, clipped and painted-over text and layers that are off.
Two small renders, with and without text, settle nearly every character. A run that leaves no
clear trace there, or only where other text is drawn too, is rendered again with fewer
neighbours, and in the end alone, larger and in colour.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from pypdfium2 import raw

from layoutlm_jax.document import merged_boxes
from layoutlm_jax.readers import characters, geometry
from layoutlm_jax.readers import pdfium_calls as calls
from layoutlm_jax.readers.canvas import Canvas
from layoutlm_jax.readers.characters import Characters

# Of 255: the least change that the eye notices, and the least that is a mark on a scan.
FAINTEST, MARK = 10, 32
# In pixels of the preview: the smallest type that can be read, and how far a glyph's blur reaches.
SMALLEST, BLUR = 1.5, 0.75
# A glyph that shows less of its height or width than this is a sliver.
SLIVER = 0.35
CLOSE_UP = 3
# From this many words on, hidden text that lies on marks is taken for their transcript.
TRANSCRIPT_WORDS = 20
_ROUNDS = 4
# So many doubtful runs take as long one by one as another preview does.
_FEW_RUNS = 30
_NUMBER = re.compile(r"\W*\d+([.,/]\d+)+\W*")
_SAMPLES = np.array([0.08, 0.36, 0.64, 0.92], np.float32)


class Seen(NamedTuple):
    characters: Characters
    skipped_runs: set[int]  # Drawn, but passed over by PDFium as copies.
    transcript_runs: set[int]  # The OCR layer of a scan.
    hidden: str  # The text of runs that do not show at all.
    cut_numbers: list[str]  # What shows of numbers that show only in part.


def read(canvas: Canvas) -> Seen:
    """The page's visible characters. Runs that are wholly hidden are taken off the canvas."""
    hidden = ""
    for _ in range(_ROUNDS):
        found, skipped = characters.read(canvas)
        shown = _drawn(canvas, found)
        transcript = _transcript(canvas, found, shown)
        kept = shown | transcript
        gone = set() if kept.all() else set(np.setdiff1d(found.runs, found.runs[kept]).tolist())
        if not gone:
            break
        # PDFium infers spaces from hidden runs too, and skips a visible copy of one.
        hidden += "".join(map(chr, found.codes[np.isin(found.runs, list(gone))].tolist()))
        canvas.runs = [run for run in canvas.runs if run not in gone]
    transcript_runs = set(found.runs[transcript].tolist())
    return Seen(found.where(kept), skipped, transcript_runs, hidden, [*_cut_numbers(found, kept)])


def _cut_numbers(found: Characters, kept: np.ndarray) -> Iterator[str]:
    if kept.all():
        return
    starts, ends = _pieces((found.spaces[1:] > 0) | (np.diff(found.runs) != 0))
    counts = np.add.reduceat(kept.astype(int), starts)
    cut = (counts > 0) & (counts < ends - starts)
    for start, end in zip(starts[cut], ends[cut], strict=True):
        if _NUMBER.fullmatch(found.text(start, end)):
            yield "".join(map(chr, found.codes[start:end][kept[start:end]].tolist()))


def _pieces(breaks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Starts and ends, given whether there is a break between each character and the next."""
    edges = np.flatnonzero(np.concatenate([[True], breaks, [True]]))
    return edges[:-1], edges[1:]


def _drawn(canvas: Canvas, found: Characters) -> np.ndarray:
    if not len(found.codes):
        return np.zeros(0, bool)
    runs, of_run = np.unique(found.runs, return_inverse=True)
    modes = np.fromiter(map(calls.run_mode, runs.tolist()), int, len(runs))
    ink = np.nan_to_num(found.ink).clip(0, [canvas.width, canvas.height] * 2)
    sides = ink[:, 2:] - ink[:, :2]
    # Some fonts state a tiny size and have large glyphs.
    sizes = np.zeros(len(runs))
    np.maximum.at(sizes, of_run, np.maximum(found.sizes, np.maximum(*sides.T)))
    inked = (modes != raw.FPDF_TEXTRENDERMODE_INVISIBLE) & (sizes * canvas.scale >= SMALLEST)
    painted, has_glyph = inked[of_run], np.minimum(*sides.T) > 0.02
    tested, shown = painted & has_glyph, np.zeros(len(ink), bool)

    def screen(chosen: np.ndarray, drawn: list[int]) -> None:
        preview = canvas.preview(drawn)
        shown[chosen] |= _traced(
            preview, canvas.background, ink[chosen] * canvas.scale, found.runs[chosen]
        )

    if tested.any():
        screen(tested, canvas.runs)
    # Where each letter is a run of its own, narrow ones need their neighbours out of the way.
    for _ in range(2):
        doubtful = list(dict.fromkeys(found.runs[tested & ~shown].tolist()))
        if len(doubtful) > 2 * _FEW_RUNS:
            for half in (doubtful[::2], doubtful[1::2]):
                screen(tested & np.isin(found.runs, half), half)
    if len(left := np.flatnonzero(tested & ~shown)):
        left = left[np.argsort(found.runs[left], kind="stable")]
        for group in np.split(left, np.flatnonzero(np.diff(found.runs[left])) + 1):
            run = int(found.runs[group[0]])
            shown[group] = _drawn_alone(canvas, run, ink[group], found.boxes[group])
    # A glyph that no font here has cannot be tested. It goes with the rest of its run.
    trusted = (np.bincount(of_run, shown) > 0) | (np.bincount(of_run, has_glyph) == 0)
    return shown | (painted & ~has_glyph & trusted[of_run])


def _traced(
    drawn: np.ndarray, without: np.ndarray, ink: np.ndarray, runs: np.ndarray
) -> np.ndarray:
    """Whether points spread over each glyph change, where no other run could have changed them."""
    changed = np.maximum(without, drawn) - np.minimum(without, drawn) >= FAINTEST
    # Glyphs snap to pixels, so a dot or a stem may be beside its place.
    slack = np.maximum(2 - (ink[:, 2:] - ink[:, :2]), 0) / 2
    left, top, right, bottom = np.hstack([ink[:, :2] - slack, ink[:, 2:] + slack]).T
    x = (left + _SAMPLES[:, None] * (right - left)).astype(np.int32).clip(max=drawn.shape[1] - 1)
    y = (top + _SAMPLES[:, None] * (bottom - top)).astype(np.int32).clip(max=drawn.shape[0] - 1)
    hits = changed.ravel().take(y[:, None] * drawn.shape[1] + x)  # Rows, columns, characters.

    # Pieces of runs, cut at wide gaps, stand in for their characters.
    apart = (runs[1:] != runs[:-1]) | (np.abs(np.diff(left)) + np.abs(np.diff(top)) > 20)
    starts, ends = _pieces(apart)
    pieces = merged_boxes(ink, starts) + np.array([-BLUR, -BLUR, BLUR, BLUR])
    own, other = geometry.overlapping(pieces)
    own, other = (side[runs[starts[own]] != runs[starts[other]]] for side in (own, other))
    pair, index = geometry.ranges(starts[own], ends[own])
    near = pieces[other[pair]].T
    columns = (near[0] < x[:, index] + 0.5) & (x[:, index] + 0.5 < near[2])
    rows = (near[1] < y[:, index] + 0.5) & (y[:, index] + 0.5 < near[3])
    row, column, shared = np.nonzero(rows[:, None] & columns)
    hits[row, column, index[shared]] = False
    # Of a thin glyph one row or column is enough; of others it would be a sliver.
    columns, rows = (hits.any(axis=axis).sum(axis=0) for axis in (0, 1))
    return (columns > (right - left > 3)) & (rows > (bottom - top > 3))


def _drawn_alone(canvas: Canvas, run: int, ink: np.ndarray, boxes: np.ndarray) -> list[bool]:
    # Where a font is missing, the glyph that stands in may be elsewhere in the character's box.
    middles = geometry.middles(boxes)
    core = (0.6 * boxes + 0.4 * np.hstack([middles, middles])).clip(0, np.tile(canvas.box[2:], 2))
    places = np.hstack([np.fmin(ink, core)[:, :2], np.fmax(ink, core)[:, 2:]])
    area = np.concatenate([places[:, :2].min(axis=0) - 1, places[:, 2:].max(axis=0) + 1])
    scale = min(CLOSE_UP * canvas.scale, 2000 / (area[2:] - area[:2]).max())
    without, drawn = (canvas.render(runs, area, scale, colour=True) for runs in ([], [run]))
    change = np.maximum(without, drawn) - np.minimum(without, drawn)
    changed = (change >= FAINTEST).view(np.uint32)[..., 0] > 0
    if not changed.any():
        return [False] * len(ink)
    places, least = (
        (places - area[[0, 1, 0, 1]]) * scale,
        (ink[:, 2:] - ink[:, :2]) * scale * SLIVER,
    )
    parts = (
        geometry.window(changed, place) for place in (places + np.array([0, -1, 0, 1])).tolist()
    )
    return [
        part.any(axis=0).sum() > width and part.any(axis=1).sum() > height
        for part, (width, height) in zip(parts, least.tolist(), strict=True)
    ]


def _transcript(canvas: Canvas, found: Characters, shown: np.ndarray) -> np.ndarray:
    """Hidden characters that spell out what the page shows by other means, as on a scan."""
    result = np.zeros(len(shown), bool)
    if (np.count_nonzero(~shown) <= min(np.count_nonzero(shown), TRANSCRIPT_WORDS)) and not any(
        map(_is_stencil, set(found.runs[~shown].tolist()))
    ):
        return result
    background = canvas.background.astype(np.int16)
    # Letters have edges both ways, which rules and fills do not.
    across = np.abs(np.diff(background, axis=1, append=background[:, -1:])) >= MARK
    down = np.abs(np.diff(background, axis=0, append=background[-1:])) >= MARK
    marks = across & down
    breaks = (found.spaces[1:] > 0) | (shown[1:] != shown[:-1]) | (np.diff(found.runs) != 0)
    starts, ends = _pieces(breaks)
    boxes = merged_boxes(found.boxes, starts) * canvas.scale
    hidden = np.flatnonzero(~shown[starts])
    counts = np.array([geometry.window(marks, boxes[word]).sum() for word in hidden])
    lettered = hidden[counts >= 2 * (ends - starts)[hidden]]
    many = len(lettered) >= max(TRANSCRIPT_WORDS, 0.6 * len(hidden))
    whole = len(lettered) > len(starts) - len(hidden) and counts.sum() > marks.sum() / 3
    for word in hidden:
        if many or whole:
            part = geometry.window(background, boxes[word])
            result[starts[word] : ends[word]] = part.size and np.ptp(part) >= MARK
        elif _is_stencil(int(found.runs[starts[word]])):
            result[starts[word] : ends[word]] = word in lettered
    # Text that is really drawn wins over a transcript of the same place.
    word, other = geometry.overlapping(boxes)
    covered = shown[starts[other]] & geometry.inside(geometry.middles(boxes)[word], boxes[other])
    alike = found.sizes[starts[other]] < 2 * found.sizes[starts[word]]
    result[geometry.ranges(starts[word[covered & alike]], ends[word[covered & alike]])[1]] = False
    return result


def _is_stencil(run: int) -> bool:
    """Whether the run paints nothing itself, but lets something else show through its outline."""
    return calls.run_mode(run) == raw.FPDF_TEXTRENDERMODE_CLIP
