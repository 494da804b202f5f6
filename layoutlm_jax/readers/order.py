"""One reading order for every source: row by row, with each phrase kept whole.

The order depends on the words and their boxes, never on the order in which they came.
"""

import dataclasses
import itertools

import numpy as np

from layoutlm_jax.document import GRID, Page
from layoutlm_jax.readers import direction
from layoutlm_jax.readers.geometry import levelled, turned

# The widest gap within a phrase, in line heights.
PHRASE_GAP = 1.2
# Up to 5 degrees either way, the gentlest first so that it wins a tie.
SLOPES = np.array(sorted(np.arange(-44, 45) / 500, key=abs))


def reading_order(page: Page) -> list[int]:
    """The indices of the page's words. Text that runs another way than most comes last."""
    page = _untilted(page)
    backwards = direction.is_right_to_left(page.words)
    text = "".join(page.words)
    mixed = not text.isascii() and direction.RIGHT_TO_LEFT.search(text)
    canonical = np.lexsort(page.boxes.T[::-1])
    if not np.diff(page.boxes[canonical], axis=0).any(axis=1).all():
        keys = list(zip(page.boxes.tolist(), page.words, strict=True))
        canonical = np.array(sorted(range(len(keys)), key=keys.__getitem__))
    turns = _turns(page, canonical)
    counts = np.bincount(turns, minlength=4)
    order: list[int] = []
    for quarter in sorted(np.flatnonzero(counts).tolist(), key=lambda quarter: -counts[quarter]):
        members = canonical[turns == quarter]
        level = turned(page.boxes[members], -quarter, GRID, GRID)
        indices = members.tolist()
        for row in phrases_by_line(level, _aspect(page, quarter)):
            for phrase in row[::-1] if backwards else row:
                if mixed:
                    words = [page.words[indices[index]] for index in phrase]
                    phrase = [phrase[place] for place in direction.as_read(words, backwards)]
                order += [indices[index] for index in phrase]
    return order


def printed_lines(page: Page) -> np.ndarray:
    """For each word of a level page, the number of its line, from the top."""
    lines = np.zeros(len(page.words), int)
    for number, row in enumerate(
        phrases_by_line(page.boxes, _aspect(page, 0)) if page.words else ()
    ):
        lines[list(itertools.chain(*row))] = number
    return lines


def upright(page: Page) -> Page:
    """The page as a reader would turn it, if its text is tilted, sideways or upside down.

    Models know level text only. The words keep their places in the list, so spans carry over.
    """
    page = _untilted(page)
    turns = _turns(page, np.arange(len(page.words)))
    quarter = int(np.bincount(turns, minlength=1).argmax())
    if not quarter:
        return page
    width, height = (page.height, page.width) if quarter % 2 else (page.width, page.height)
    boxes, turns = turned(page.boxes, -quarter, GRID, GRID), (turns - quarter) % 4
    return dataclasses.replace(page, boxes=boxes, turns=turns.tolist(), width=width, height=height)


def _untilted(page: Page) -> Page:
    """The page with its tilt taken out, and shrunk where that moves words past an edge."""
    if not (page.tilt and page.words):
        return page
    size = np.array([_aspect(page, 0), 1] * 2)
    boxes = levelled((page.boxes / GRID - 0.5) * size, page.tilt) / size
    boxes /= max(2 * np.abs(boxes).max(), 1)
    return dataclasses.replace(page, boxes=np.rint((boxes + 0.5) * GRID), tilt=0.0)


def _aspect(page: Page, quarters: int) -> float:
    """The page's width over its height, once it is turned."""
    aspect = page.width / page.height if 0 < page.width < np.inf > page.height > 0 else 1.0
    return 1 / aspect if quarters % 2 else aspect


def _turns(page: Page, indices: np.ndarray) -> np.ndarray:
    """The quarter turns of these words: as the source tells, or else as their shapes suggest."""
    if page.turns:
        return np.array(page.turns)[indices]
    boxes, words = page.boxes[indices], [page.words[index] for index in indices]
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T * [[_aspect(page, 0)], [1]]
    lengths = np.array([len(word) for word in words])
    tall = (lengths >= 4) & (heights > 1.5 * widths) & (widths > 0)
    wide = (lengths >= 3) & (widths > heights)
    turns = np.zeros(len(words), int)
    if not tall.any():
        return turns
    # Short words have no telling shape. They go with their phrase, or with the whole page.
    maybe = np.flatnonzero(~wide)
    level = turned(boxes[maybe], 1, GRID, GRID)
    phrases = [maybe[phrase] for phrase in find_phrases(level, _aspect(page, 1))]
    if tall.sum() <= wide.sum():
        phrases = [phrase for phrase in phrases if tall[phrase].any()]
    turns[np.concatenate(phrases)] = 3 if _runs_up(phrases, words, boxes) else 1
    return turns


def _runs_up(phrases: list[np.ndarray], words: list[str], boxes: np.ndarray) -> bool:
    """Phrases, here listed from the bottom up, tend to open with a capital and to start in line."""
    ends = [(phrase[0], phrase[-1]) for phrase in phrases]
    capitals = sum(words[low][:1].isupper() - words[high][:1].isupper() for low, high in ends)
    prose = [pair for pair in ends if all(words[index][:1].isalpha() for index in pair)]
    bottoms = {boxes[low, 3] // 3 for low, _ in prose}
    tops = {boxes[high, 1] // 3 for _, high in prose}
    return capitals + len(tops) - len(bottoms) >= 0


def phrases_by_line(boxes: np.ndarray, aspect: float) -> list[list[list[int]]]:
    """Rows of phrases of upright words, from the left. `aspect` is the page's width over height."""
    phrases = find_phrases(boxes, aspect)
    x, y = (boxes[:, :2] + boxes[:, 2:]).T / 2
    heights = np.maximum(boxes[:, 3] - boxes[:, 1], 1)
    levels = y - _skew(x * aspect, y, heights, phrases) * x * aspect
    # OCR boxes fit the ink, so a lone dash is far lower than the line that it stands on.
    sizes, lefts = np.maximum(heights, 0.75 * np.median(heights)), boxes[:, 0].tolist()
    members, lengths = list(itertools.chain(*phrases)), list(map(len, phrases))
    of_phrase = np.repeat(np.arange(len(phrases)), lengths)
    means = ((np.bincount(of_phrase, part[members]) / lengths).tolist() for part in (levels, sizes))
    rows: list[list[list[int]]] = []
    row_level, row_size = -np.inf, 0.0
    for level, size, phrase in sorted(zip(*means, phrases, strict=True)):
        if level - row_level > min(size, row_size) * 0.6:
            rows.append([])
            row_level, row_size = level, size
        rows[-1].append(phrase)
    return [sorted(row, key=lambda phrase: lefts[phrase[0]]) for row in rows]


def find_phrases(boxes: np.ndarray, aspect: float) -> list[list[int]]:
    """Sweeps from left to right, and joins each word to the one that it follows closely."""
    corners = np.column_stack([boxes[:, :3], np.maximum(boxes[:, 3], boxes[:, 1] + 1)]).tolist()
    phrases: list[list[int]] = []
    ending_in: dict[int, list[int]] = {}
    latest = [-1] * (GRID + 1)  # The last word that the sweep met at each height.
    for index in np.argsort(boxes[:, 0], kind="stable").tolist():
        left, top, _, bottom = corners[index]
        best, best_fit, height = -1, 0.0, bottom - top
        for other in ending_in.keys() & latest[top:bottom]:
            _, other_top, other_right, other_bottom = corners[other]
            other_height = other_bottom - other_top
            low, high = (height, other_height) if height < other_height else (other_height, height)
            if (left - other_right) * aspect <= PHRASE_GAP * high:
                shared = min(low, bottom - other_top, other_bottom - top)
                if shared >= low / 2 and (shared / high, best) > (best_fit, other):
                    best, best_fit = other, shared / high
        if best < 0:
            phrases.append([])
        ending_in[index] = phrases[-1] if best < 0 else ending_in.pop(best)
        ending_in[index].append(index)
        latest[top:bottom] = [index] * height
    return phrases


def _skew(x: np.ndarray, y: np.ndarray, heights: np.ndarray, phrases: list[list[int]]) -> float:
    """The slope along which most words line up, of those that the phrases themselves allow."""
    first, last = np.array([(phrase[0], phrase[-1]) for phrase in phrases]).T
    misfit = np.abs(y[last] - y[first] - SLOPES[:, None] * (x[last] - x[first])).sum(axis=1)
    slopes = [0.0, *SLOPES[misfit < 1.05 * misfit[0]]]
    if len(slopes) == 1:
        return 0.0
    step = np.median(heights) / 6

    def sharpness(slope: float) -> float:
        levels = (y - slope * x) / step
        profile = np.convolve(np.bincount((levels - levels.min()).astype(int)), [1, 2, 1])
        return float(profile @ profile)

    return max(slopes, key=sharpness)
