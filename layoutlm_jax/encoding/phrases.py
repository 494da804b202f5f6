"""Phrases, and the caption and the column heading of each.

A phrase is a run of close words on one line; a number is a phrase of its own. A phrase's caption is
the nearest text to its left, and its heading the nearest text above, whatever numbers lie between.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Int

from layoutlm_jax.document import merged_boxes

# From each phrase to each other one that lies in a given direction; otherwise infinite.
Distances = Float[np.ndarray, "phrases others"]


class Phrases:
    """A new phrase also starts at each word in `breaks`."""

    def __init__(
        self,
        words: Sequence[str],
        boxes: Int[np.ndarray, "words 4"],
        is_number: Bool[np.ndarray, " words"],
        breaks: Iterable[int] = (),
    ) -> None:
        close = is_followed_closely(words, boxes, letters=2)
        starts = np.append(True, ~close | is_number[1:] | is_number[:-1])
        starts[list(breaks)] = True
        self.first_words = np.flatnonzero(starts)
        self.of_word = starts.cumsum() - 1
        self.boxes = merged_boxes(boxes, self.first_words).astype(np.float32)
        self.is_number = is_number[self.first_words]
        has_letters = [any(map(str.isalpha, word)) for word in words]
        self.is_text = np.logical_or.reduceat(has_letters, self.first_words) & ~self.is_number

    def distances(self, chosen: Any = slice(None)) -> tuple[Distances, Distances]:
        """From the chosen phrases leftwards along their rows, and upwards along their columns."""
        left, top, right, bottom = self.boxes[chosen].T[..., None]
        other_left, other_top, other_right, other_bottom = self.boxes.T
        rise, gap = (top + bottom - other_top - other_bottom) / 2, left - other_right
        same_row = np.abs(rise) <= 0.6 * np.maximum(bottom - top, other_bottom - other_top)
        is_left = same_row & (left + right > other_left + other_right)
        is_above = ~same_row & (rise > 0) & (gap < 0) & (other_left < right)
        return np.where(is_left, gap, np.inf), np.where(is_above, rise, np.inf)

    def nearest_text(self, distances: Distances) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the nearest phrase of text, or -1 if there is none; and how far it is."""
        to_text = np.where(self.is_text, distances, np.inf)
        far = to_text.min(axis=1)
        return np.where(far < np.inf, to_text.argmin(axis=1), -1), far


def looks_numeric(word: str) -> bool:
    return sum(map(str.isdigit, word)) > sum(map(str.isalpha, word))


def is_followed_closely(
    words: Sequence[str], boxes: np.ndarray, letters: int
) -> Bool[np.ndarray, " gaps"]:
    """Whether the next word is on the same line, within the width of so many letters."""
    left, top, right, bottom = boxes.T
    letter = (right - left) / np.maximum([len(word) for word in words], 1)
    close = np.abs(left[1:] - right[:-1]) <= letters * np.maximum(letter[1:], letter[:-1])
    return close & (top[1:] <= bottom[:-1]) & (top[:-1] <= bottom[1:])
