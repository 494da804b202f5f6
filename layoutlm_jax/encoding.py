"""A page as overlapping windows of tokens."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from layoutlm_jax.document import GRID, Page
from layoutlm_jax.stand_ins import summarize
from layoutlm_jax.tokenizer import Tokenizer

NO_WORD = -1


class Window(NamedTuple):
    """Tokens from [CLS] to [SEP]. `words` says which word's tag each token gives, if any.

    `ranks` order the page's amounts and dates where numbers have stand-ins, and are 0 otherwise.
    """

    tokens: Int[np.ndarray, " tokens"]
    boxes: Int[np.ndarray, "tokens 4"]
    words: Int[np.ndarray, " tokens"]
    ranks: Int[np.ndarray, " tokens"]


def encode(
    page: Page, tokenizer: Tokenizer, length: int, overlap: int, number_tokens: bool = False
) -> list[Window]:
    """Every word is tagged once: at its first piece, in the window where that is most central."""
    shown, ranks = (
        summarize(page.words)
        if number_tokens
        else (page.words, np.zeros(len(page.words), np.int32))
    )
    pieces = tokenizer.pieces(shown)
    if not pieces:
        return []
    counts = np.fromiter(map(len, pieces), np.int32, len(pieces))
    tokens = np.fromiter(itertools.chain.from_iterable(pieces), np.int32)
    boxes, ranks = page.boxes.repeat(counts, axis=0), ranks.repeat(counts)
    words = np.full(len(tokens), NO_WORD, np.int32)
    words[counts.cumsum() - counts] = np.arange(len(counts))

    starts, size = _cut(len(tokens), length - 2, overlap)
    middles = [(left + size + right) // 2 for left, right in itertools.pairwise(starts)]
    windows = []
    for start, first, last in zip(starts, [0, *middles], [*middles, len(tokens)], strict=True):
        window = Window(
            *(np.zeros((size + 2, *a.shape[1:]), np.int32) for a in (tokens, boxes, words, ranks))
        )
        window.tokens[1:-1] = tokens[start : start + size]
        window.tokens[0], window.tokens[-1] = tokenizer.cls, tokenizer.sep
        window.boxes[1:-1] = boxes[start : start + size]
        window.boxes[0], window.boxes[-1] = 0, GRID
        window.ranks[1:-1] = ranks[start : start + size]
        window.words[:] = NO_WORD
        window.words[1 + first - start : 1 + last - start] = words[first:last]
        windows.append(window)
    return windows


def _cut(tokens: int, room: int, overlap: int) -> tuple[list[int], int]:
    """The starts and the size of the fewest equal windows that cover the tokens."""
    if tokens <= room:
        return [0], tokens
    count = math.ceil((tokens - overlap) / (room - overlap))
    size = math.ceil((tokens - overlap) / count) + overlap
    return [index * (tokens - size) // (count - 1) for index in range(count)], size
