"""Choosing and hiding tokens for masked LM, as BERT does. Boxes stay as they are."""

import numpy as np

from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.encoding.windows import Window
from layoutlm_jax.training.objectives import IGNORED


def mask(
    window: Window, tokenizer: Tokenizer, share: float, generator: np.random.Generator
) -> tuple[Window, np.ndarray]:
    """The window with `share` of its ordinary tokens chosen, and the true ids of those.

    Of the chosen, 80% become [MASK], 10% a random ordinary token, and 10% stay.
    """
    ordinary = 1 + np.flatnonzero(window.tokens[1:-1] != tokenizer.unknown)
    # Rounded at random: the rate is right on average, and a row's total has a tight bound.
    count = int(share * len(ordinary) + generator.random())
    chosen = generator.permutation(ordinary)[:count]
    targets = np.full_like(window.tokens, IGNORED)
    targets[chosen] = window.tokens[chosen]

    random_ids = generator.integers(tokenizer.size - len(tokenizer.special_ids), size=count)
    for special in sorted(tokenizer.special_ids):
        random_ids += random_ids >= special
    fate, tokens = generator.random(count), window.tokens.copy()
    tokens[chosen] = np.where(
        fate < 0.8, tokenizer.mask, np.where(fate < 0.9, random_ids, tokens[chosen])
    )
    return window._replace(tokens=tokens), targets
