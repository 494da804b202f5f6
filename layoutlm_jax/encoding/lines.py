"""A page's words as one text, for patterns that reach over several words."""

import bisect
import itertools
from collections.abc import Sequence

import numpy as np

from layoutlm_jax.encoding.phrases import is_followed_closely


class Lines:
    """Each piece is a word with the gap after it."""

    def __init__(self, pieces: Sequence[str]) -> None:
        self.text = "".join(pieces)
        self.starts = [0, *itertools.accumulate(map(len, pieces))]

    @classmethod
    def of(cls, words: Sequence[str], boxes: np.ndarray) -> "Lines":
        """A line break stands between words that are far apart."""
        close = [*is_followed_closely(words, boxes, letters=4), False]
        return cls([word + "\n "[bool(near)] for word, near in zip(words, close, strict=False)])

    def words_at(self, start: int, end: int) -> tuple[int, int]:
        """The first and the last word of `text[start:end]`."""
        return bisect.bisect(self.starts, start) - 1, bisect.bisect(self.starts, end - 1) - 1
