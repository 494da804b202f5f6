"""What a reader sees at a glance: each word's caption, its column's heading, and its neighbours.

A phrase is a run of close words on one line, and each number stands alone. Its caption is the
nearest phrase to the left, and its heading the nearest above, whatever numbers lie between. The
first phrase of the heading's row, or the one over that, is mostly the title of its table.
"""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float, Int

from layoutlm_jax.document import merged_boxes
from layoutlm_jax.stand_ins import Summary, run_on

# The columns of a word's cues. Phrases count from 1, so 0 is none.
RANK, PHRASE, CAPTION, HEADING, TITLE, OVER_TITLE, FIRST_TRAIT = range(7)
TRAITS, TRAIT_VALUES = 8, 5
COLUMNS = FIRST_TRAIT + TRAITS

Cues = Int[np.ndarray, "words columns"]
# From each phrase to each other one that lies in a given direction; otherwise infinite.
Distances = Float[np.ndarray, "phrases phrases"]


def cues_of(words: Summary) -> Cues:
    """Takes time by the square of the words, so give it a window's and not a page's."""
    starts = _phrase_starts(words)
    first = np.flatnonzero(starts)
    boxes = merged_boxes(words.boxes, first).astype(np.float32)
    ranks, numbers = words.ranks[first], words.is_number[first]
    texts = np.logical_or.reduceat(_has_letters(words.shown.tolist()), first) & ~numbers
    leftwards, upwards = _distances(boxes)

    def nearest_text(distances: Distances) -> tuple[np.ndarray, np.ndarray, Distances]:
        """Its number, how far it is, and the distances of the numbers on the way."""
        to_text = np.where(texts, distances, np.inf)
        far = to_text.min(axis=1)
        passed = np.where(numbers & (distances < far[:, None]), distances, np.inf)
        return np.where(far < np.inf, to_text.argmin(axis=1) + 1, 0), far, passed

    def against_nearest(passed: Distances) -> np.ndarray:
        other = np.where(passed.min(axis=1) < np.inf, ranks[passed.argmin(axis=1)], 0)
        return np.where(ranks * other > 0, 2 + np.sign(np.abs(ranks) - np.abs(other)), 0)

    caption, to_caption, before = nearest_text(leftwards)
    heading, _, above = nearest_text(upwards)
    after, below = nearest_text(leftwards.T)[2], nearest_text(upwards.T)[2]
    traits = (
        *(np.isfinite(passed).sum(axis=1) for passed in (before, after, above, below)),
        *map(against_nearest, (before, after)),
        (ranks[:, None] == ranks).sum(axis=1) * (ranks != 0),
        np.digitize(to_caption, (30, 100, 300, np.inf)),
    )
    phrases = np.arange(len(first)) + 1
    title = _leftmost(np.where((caption > 0) & (traits[0] == 0), caption, phrases))[heading]
    related = (phrases, caption, heading, title, np.append(0, heading)[title])
    columns = (ranks, *related, *np.minimum(traits, TRAIT_VALUES - 1))
    return np.stack(columns, axis=1)[starts.cumsum() - 1]


def _phrase_starts(words: Summary) -> Bool[np.ndarray, " words"]:
    close = run_on(words.shown.tolist(), words.boxes, letters=2)
    return np.append(True, ~close | words.is_number[1:] | words.is_number[:-1])


def _leftmost(neighbours: Int[np.ndarray, " phrases"]) -> np.ndarray:
    """By a phrase's number, the end of its chain of left neighbours."""
    ends = np.append(0, neighbours)
    while (ends[ends] != ends).any():
        ends = ends[ends]
    return ends


def _has_letters(words: Sequence[str]) -> list[bool]:
    return [any(map(str.isalpha, word)) for word in words]


def _distances(boxes: Float[np.ndarray, "phrases 4"]) -> tuple[Distances, Distances]:
    """Leftwards along a row, and upwards along a column."""
    left, top, right, bottom = boxes.T
    across, down = (left + right) / 2, (top + bottom) / 2
    rise, gap, height = down[:, None] - down, left[:, None] - right, bottom - top
    level = np.abs(rise) <= 0.6 * np.maximum(height[:, None], height)
    is_left = level & (across[:, None] > across)
    is_above = ~level & (rise > 0) & (np.maximum(gap, gap.T) < 0)
    return np.where(is_left, gap, np.inf), np.where(is_above, rise, np.inf)
