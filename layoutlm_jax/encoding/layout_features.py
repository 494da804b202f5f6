"""Each word's layout features: its caption, its column's heading, and the numbers around it."""

import numpy as np
from jaxtyping import Int

from layoutlm_jax.encoding.number_tokens import InputWords
from layoutlm_jax.encoding.phrases import Distances, Phrases

# The columns. PHRASE to OVER_TITLE name phrases, counted from 1 so that 0 is none. TITLE is the
# first phrase of the heading's row, and OVER_TITLE the one above that: one is the table's title.
RANK, PHRASE, CAPTION, HEADING, TITLE, OVER_TITLE, FIRST_CATEGORICAL = range(7)
CATEGORICAL, CATEGORIES = 8, 5
COLUMNS = FIRST_CATEGORICAL + CATEGORICAL


def layout_features(words: InputWords) -> Int[np.ndarray, "words columns"]:
    """The time is quadratic in the words, so pass one window, not a whole page."""
    phrases = Phrases(words.texts.tolist(), words.boxes, words.is_number)
    ranks = words.ranks[phrases.first_words]
    leftwards, upwards = phrases.distances()

    def numbers_before_text(distances: Distances) -> Distances:
        _, to_text = phrases.nearest_text(distances)
        return np.where(phrases.is_number & (distances < to_text[:, None]), distances, np.inf)

    def compared_with_nearest(numbers: Distances) -> np.ndarray:
        """1, 2 or 3 for smaller, equal or larger; 0 if the two do not compare."""
        other = np.where(numbers.min(axis=1) < np.inf, ranks[numbers.argmin(axis=1)], 0)
        return np.where(ranks * other > 0, 2 + np.sign(np.abs(ranks) - np.abs(other)), 0)

    caption, to_caption = phrases.nearest_text(leftwards)
    caption, heading = caption + 1, phrases.nearest_text(upwards)[0] + 1
    sides = [numbers_before_text(way) for way in (leftwards, leftwards.T, upwards, upwards.T)]
    counts = [np.isfinite(numbers).sum(axis=1) for numbers in sides]
    repeats = (ranks[:, None] == ranks).sum(axis=1) * (ranks != 0)
    categorical = (
        *counts,
        *map(compared_with_nearest, sides[:2]),
        repeats,
        np.digitize(to_caption, (30, 100, 300, np.inf)),
    )
    own = np.arange(len(ranks)) + 1
    title = _leftmost(np.where((caption > 0) & (counts[0] == 0), caption, own))[heading]
    related = (own, caption, heading, title, np.append(0, heading)[title])
    columns = (ranks, *related, *np.minimum(categorical, CATEGORIES - 1))
    return np.stack(columns, axis=1)[phrases.of_word]


def _leftmost(neighbours: Int[np.ndarray, " phrases"]) -> np.ndarray:
    """Follows each phrase's left neighbours to the last. The result is indexed from 1."""
    ends = np.append(0, neighbours)
    while (ends[ends] != ends).any():
        ends = ends[ends]
    return ends
