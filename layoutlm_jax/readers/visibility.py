"""Which characters a person sees: those whose drawing changes the rendered page.

That one test covers white, transparent, clipped and painted-over text and layers that are off.
Two small renders, with and without text, settle nearly every character. A run that leaves no
clear trace there, or only where other text is drawn too, is rendered alone, larger and in colour.
"""

import itertools
import re
from typing import NamedTuple

import numpy as np
from pypdfium2 import raw

from layoutlm_jax.document import merged_boxes
from layoutlm_jax.errors import LayoutLMError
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
MAX_CLOSE_UPS = 20_000
# From this many words on, hidden text that lies on marks is taken for their transcript.
TRANSCRIPT_WORDS = 20
_ROUNDS = 4
_COPY_REACH = 14  # PDFium looks 7 characters back for a copy.
_NUMBER = re.compile(r"\W*\d+([.,/]\d+)+\W*")
# Points across a glyph: a few for all, then more for those that the few miss.
_SAMPLES = [np.linspace(-0.4, 0.4, count, dtype=np.float32) for count in (3, 5)]
_OUTWARDS = np.array([-1, -1, 1, 1], np.float32)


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
    if masking := _masking_runs(found, kept):
        found = characters.read_apart(canvas, masking)
        shown = _drawn(canvas, found)
        transcript = _transcript(canvas, found, shown)
        kept = shown | transcript
    transcript_runs = set(found.runs[transcript].tolist())
    cut_numbers = []
    for start, end in _cut_words(found, kept):
        word = found.text(start, end)
        if _NUMBER.fullmatch(word):
            cut_numbers.append("".join(itertools.compress(word, kept[start:end])))
        elif not re.search(r"\d", word):
            _complete(found, kept, start, end)
    return Seen(found.where(kept), skipped, transcript_runs, hidden, cut_numbers)


def _masking_runs(found: Characters, kept: np.ndarray) -> set[int]:
    """Runs with a hidden character just where one of the next run's could have been dropped."""
    hidden = np.flatnonzero(~kept)[:, None]
    near = (hidden + np.arange(-_COPY_REACH, _COPY_REACH + 1)).clip(0, len(kept) - 1)
    own, other = found.boxes[hidden], found.boxes[near]
    # One's edge on the other's far edge, and the same line: across the page or down it.
    slack = 0.08 * found.sizes[hidden][..., None]
    touch = (np.abs(own - other[..., [2, 3, 0, 1]]) < slack).any(axis=-1)
    in_line = (np.abs(own - other) < slack).sum(axis=-1) >= 2
    masks = touch & in_line & kept[near] & (found.runs[near] != found.runs[hidden])
    return set(found.runs[hidden[masks.any(axis=1), 0]].tolist())


def _cut_words(found: Characters, kept: np.ndarray) -> list[list[int]]:
    """The start and end of each word that shows only in part."""
    if kept.all():
        return []
    starts, ends = _pieces((found.spaces[1:] > 0) | (np.diff(found.runs) != 0))
    counts = np.add.reduceat(kept.astype(int), starts)
    return np.column_stack([starts, ends])[(counts > 0) & (counts < ends - starts)].tolist()


def _complete(found: Characters, kept: np.ndarray, start: int, end: int) -> None:
    """Keeps the missing end of a word, as a reader supplies it, within the box of what shows."""
    edge = start + int(kept[start:end].argmin())
    # Other text that goes on from the very spot is a correction, and not the next cell.
    there = np.abs(found.boxes[:, ::3] - found.boxes[edge, ::3]) < 0.05 * found.sizes[edge]
    if not (kept[edge:end].any() or (kept & there.all(axis=1)).any()):
        kept[edge:end], found.boxes[edge:end] = True, found.boxes[edge - 1]
        found.spaces[end : end + 1] = characters.TYPED_SPACE


def _pieces(breaks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Starts and ends, given whether there is a break between each character and the next."""
    edges = np.flatnonzero(np.concatenate([[True], breaks, [True]]))
    return edges[:-1], edges[1:]


def _drawn(canvas: Canvas, found: Characters) -> np.ndarray:
    if not len(found.codes):
        return np.zeros(0, bool)
    starts, ends = _pieces(np.diff(found.runs) != 0)
    of_run = np.repeat(np.arange(len(starts)), ends - starts)
    modes = found.modes[starts]
    ink = np.fmin(np.fmax(found.ink.T, 0), np.tile(canvas.box[2:], 2)[:, None]).T
    sides = ink[:, 2:] - ink[:, :2]
    # Some fonts state a tiny size and have large glyphs.
    sizes = np.maximum.reduceat(np.maximum(found.sizes, np.maximum(*sides.T)), starts)
    inked = (modes != raw.FPDF_TEXTRENDERMODE_INVISIBLE) & (sizes * canvas.scale >= SMALLEST)
    painted, has_glyph = inked[of_run], np.minimum(*sides.T) > 0.02
    tested, shown = painted & has_glyph, np.zeros(len(ink), bool)

    if tested.any():
        drawn = canvas.preview(canvas.runs)
        places = ink.T.compress(tested, axis=1).astype(np.float32) * np.float32(canvas.scale)
        runs = _joined_runs(found, starts)[of_run[tested]]
        shown[tested] = _traced(drawn, canvas.background, places, runs)
    if len(left := np.flatnonzero(tested & ~shown)):
        left = left[np.argsort(found.runs[left], kind="stable")]
        cuts = np.flatnonzero(np.diff(found.runs[left])) + 1
        if len(cuts) >= MAX_CLOSE_UPS:
            raise LayoutLMError(
                f"a page has over {MAX_CLOSE_UPS:,} pieces of text that are hidden or overlap. "
                "Save it as a picture."
            )
        for group in np.split(left, cuts):
            run = int(found.runs[group[0]])
            shown[group] = _drawn_alone(canvas, run, ink[group], found.boxes[group])
    # A glyph that no font here has cannot be tested. It goes with the rest of its run.
    trusted = (np.bincount(of_run, shown) > 0) | (np.bincount(of_run, has_glyph) == 0)
    return shown | (painted & ~has_glyph & trusted[of_run])


def _joined_runs(found: Characters, starts: np.ndarray) -> np.ndarray:
    """A number for each run, shared by single letters that go on from each other in one paint.

    Some files make each letter a run. Kept apart, narrow ones would need a render each.
    """
    before, after = (found.boxes.take(starts[1:] - step, axis=0).T for step in (1, 0))
    slack = 0.2 * found.sizes[starts[1:]]
    joined = (np.abs(after[0] - before[2]) < slack) & (np.abs(after[3] - before[3]) < slack)
    joined &= found.modes[starts[1:]] == found.modes[starts[:-1]]
    single = np.diff(starts, append=len(found.runs)) == 1
    joined &= single[1:] & single[:-1]
    if joined.any():
        asked = np.flatnonzero(np.append(joined, False) | np.append(False, joined))
        paints = np.zeros((5, len(starts)), np.int64)
        paints[:, asked] = calls.paints(found.runs[starts[asked]].tolist())
        joined &= ~np.diff(paints).any(axis=0)
    return np.append(0, np.cumsum(~joined))


def _traced(
    drawn: np.ndarray, without: np.ndarray, ink: np.ndarray, runs: np.ndarray
) -> np.ndarray:
    """Whether points spread over each glyph change, where no other run could have changed them.

    `ink` is in pixels, with a row for each edge.
    """
    # Pieces of runs, cut at wide gaps, stand in for their characters.
    starts, ends = _pieces((np.diff(runs) != 0) | (np.abs(np.diff(ink[:2])).sum(axis=0) > 20))
    pieces = merged_boxes(ink.T, starts)
    own, other = geometry.overlapping(pieces + _OUTWARDS * (BLUR + 0.5) / 2)
    foreign = runs[starts[own]] != runs[starts[other]]
    pair, crowded = geometry.ranges(starts[own[foreign]], ends[own[foreign]])
    neighbours = (pieces + _OUTWARDS * BLUR - 0.5).T.take(other[foreign][pair], axis=1)
    # Glyphs snap to pixels, so a dot or a stem may be beside its place.
    middles, sides = (ink[:2] + ink[2:]) / 2, np.maximum(ink[2:] - ink[:2], 2)
    last = np.array(drawn.shape[::-1], np.float32)[:, None, None] - 1

    traced = np.zeros(len(runs), bool)
    for samples in _SAMPLES:
        asked = np.flatnonzero(~traced)
        middle, side = middles.take(asked, axis=1), sides.take(asked, axis=1)
        x, y = (middle[:, None] + samples[:, None] * side[:, None]).clip(0, last).astype(np.intp)
        points = (y * drawn.shape[1])[:, None] + x  # Rows, columns, characters.
        hits = np.abs(drawn.take(points).astype(np.int16) - without.take(points)) >= FAINTEST

        left, top, right, bottom = neighbours.compress(~traced[crowded], axis=1)
        index = (np.cumsum(~traced) - 1)[crowded[~traced[crowded]]]
        xs, ys = (values.astype(np.float32).take(index, axis=1) for values in (x, y))
        shared = ((top < ys) & (ys < bottom))[:, None] & (left < xs) & (xs < right)
        sample, place = np.divmod(np.flatnonzero(shared), max(len(index), 1))
        hits.reshape(len(samples) ** 2, len(asked))[sample, index[place]] = False
        # Of a thin glyph one row or column is enough; of others it would be a sliver.
        counts = [hits.any(axis=axis).sum(axis=0, dtype=np.uint8) for axis in (0, 1)]
        traced[asked] = (counts > (side > 3)).all(axis=0)
    return traced


def _drawn_alone(canvas: Canvas, run: int, ink: np.ndarray, boxes: np.ndarray) -> list[bool]:
    # Where a font is missing, the glyph that stands in may be elsewhere in the character's box.
    core = 0.8 * boxes + 0.2 * boxes[:, [2, 3, 0, 1]]
    places = np.fmax(ink * _OUTWARDS, core * _OUTWARDS).clip(max=canvas.box)
    area, places = (places.max(axis=0) + 1) * _OUTWARDS, places * _OUTWARDS
    scale = min(CLOSE_UP * canvas.scale, 2000 / max(area[2:] - area[:2]))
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


def letter_marks(pixels: np.ndarray) -> np.ndarray:
    """Pixels with an edge both ways, which letters are full of, and rules and fills are not."""
    pixels, marks = pixels.astype(np.int16), np.zeros(pixels.shape, bool)
    across, down = (
        np.abs(pixels[:-1, :-1] - other) for other in (pixels[:-1, 1:], pixels[1:, :-1])
    )
    marks[:-1, :-1] = np.minimum(across, down) >= MARK
    return marks


def _transcript(canvas: Canvas, found: Characters, shown: np.ndarray) -> np.ndarray:
    """Hidden characters that spell out what the page shows by other means, as on a scan."""
    result = np.zeros(len(shown), bool)
    # A stencil paints nothing itself, but lets something else show through its outline.
    stencils = found.modes == raw.FPDF_TEXTRENDERMODE_CLIP
    if np.sum(~shown) <= min(shown.sum(), TRANSCRIPT_WORDS) and not stencils.any():
        return result
    background = canvas.background
    marks = letter_marks(background)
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
        elif stencils[starts[word]]:
            result[starts[word] : ends[word]] = word in lettered
    # Text that is really drawn wins over a transcript of the same place.
    own, other = geometry.overlapping(boxes)
    covered = shown[starts[other]] & geometry.inside(geometry.middles(boxes)[own], boxes[other])
    alike = found.sizes[starts[other]] < 2 * found.sizes[starts[own]]
    result[geometry.ranges(starts[own[covered & alike]], ends[own[covered & alike]])[1]] = False
    return result
