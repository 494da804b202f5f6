"""A page as overlapping windows of tokens."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from layoutlm_jax.document import GRID, Page
from layoutlm_jax.encoding.input_rules import InputRules
from layoutlm_jax.encoding.layout_features import COLUMNS, layout_features
from layoutlm_jax.encoding.number_tokens import InputWords, with_number_tokens
from layoutlm_jax.encoding.tokenizer import Tokenizer

NO_WORD = -1


class Window(NamedTuple):
    """Tokens from [CLS] to [SEP]. `words` says which word's tag each token gives, if any.

    `features` are the layout features, which are 0 without number tokens.
    """

    tokens: Int[np.ndarray, " tokens"]
    boxes: Int[np.ndarray, "tokens 4"]
    words: Int[np.ndarray, " tokens"]
    features: Int[np.ndarray, "tokens columns"]


def encode(
    page: Page,
    tokenizer: Tokenizer,
    length: int,
    overlap: int,
    number_rules: InputRules | None = None,
) -> list[Window]:
    """Every word is tagged once: at its first piece, in the window where that is most central.

    With `number_rules`, numbers become number tokens. The later words of a date then have no piece,
    and take the tag of its first word.
    """
    if not page.words:
        return []
    replaced = with_number_tokens(page, number_rules) if number_rules else None
    pieces = tokenizer.pieces(replaced.texts.tolist() if replaced else page.words)
    counts = np.fromiter(map(len, pieces), np.int32, len(pieces))
    tokens = np.fromiter(itertools.chain.from_iterable(pieces), np.int32)
    owners = np.arange(len(counts)).repeat(counts)
    boxes = (replaced or page).boxes[owners]
    words = np.full(len(tokens), NO_WORD, np.int32)
    words[counts.cumsum() - counts] = replaced.sources if replaced else np.arange(len(counts))

    starts, size = _cut(len(tokens), length - 2, overlap)
    middles = [(left + size + right) // 2 for left, right in itertools.pairwise(starts)]
    windows = []
    for start, first, last in zip(starts, [0, *middles], [*middles, len(tokens)], strict=True):
        window = Window(*(np.zeros((size + 2, *s), np.int32) for s in ((), (4,), (), (COLUMNS,))))
        window.tokens[1:-1] = tokens[start : start + size]
        window.tokens[0], window.tokens[-1] = tokenizer.cls, tokenizer.sep
        window.boxes[1:-1] = boxes[start : start + size]
        window.boxes[0], window.boxes[-1] = 0, GRID
        window.words[:] = NO_WORD
        window.words[1 + first - start : 1 + last - start] = words[first:last]
        if replaced:
            inside, places = np.unique(owners[start : start + size], return_inverse=True)
            visible = InputWords(*(column[inside] for column in replaced))
            window.features[1:-1] = layout_features(visible)[places]
        windows.append(window)
    return windows


def _cut(tokens: int, room: int, overlap: int) -> tuple[list[int], int]:
    """The starts and the size of the fewest equal windows that cover the tokens."""
    if tokens <= room:
        return [0], tokens
    count = math.ceil((tokens - overlap) / (room - overlap))
    size = math.ceil((tokens - overlap) / count) + overlap
    return [index * (tokens - size) // (count - 1) for index in range(count)], size
