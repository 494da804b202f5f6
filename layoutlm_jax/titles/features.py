"""A block as numbers: the features of the FinTOC paper, and those that our model adds."""

import operator
import re
from collections.abc import Callable, Sequence

import numpy as np
from jaxtyping import Float

from layoutlm_jax.titles import numbering, typography
from layoutlm_jax.titles.blocks import Block

Features = Callable[[Block], dict[str, float]]
TOKEN = re.compile(r"\w+|[^\w\s]")
_YEAR = re.compile(r"\b(19|20)\d\d\b")


def paper(block: Block) -> dict[str, float]:
    """FinTOC's columns and 14 of the paper's 15 additions. The last is the CNN's answer."""
    text = block.text
    words, tokens = text.split(), TOKEN.findall(text)
    return {
        "begins_with_numbering": block.begins_with_numbering,
        "is_bold": block.bold,
        "is_italic": block.italic,
        "is_underlined": block.underlined,
        "is_all_caps": block.all_caps,
        "begins_with_cap": block.begins_with_cap,
        "page": block.page,
        "top": block.top,
        "left": block.left,
        "width": block.width,
        "height": block.height,
        "font_size": block.size,
        "dots": text.count("."),
        "ends_with_dot": text.endswith("."),
        "capitals": sum(map(str.isupper, text)),
        "characters": len(text),
        "words": len(words),
        "mean_word_length": sum(map(len, words)) / max(len(words), 1),
        "digits": sum(map(str.isdigit, text)),
        "capitalised_words": sum(word[0].isupper() for word in words),
        "mean_token_length": sum(map(len, tokens)) / max(len(tokens), 1),
    }


def ours(block: Block) -> dict[str, float]:
    text, given = block.text, paper(block)
    length, letters = max(len(text), 1), sum(map(str.isalpha, text))
    label = numbering.parse(text)
    del given["page"]  # It says nothing about another document.
    return {
        **given,
        "emphasised": block.bold or block.italic or block.underlined,
        "capital_share": given["capitals"] / max(letters, 1),
        "digit_share": given["digits"] / length,
        "letter_share": letters / length,
        "capitalised_share": given["capitalised_words"] / max(given["words"], 1),
        "ends_with_colon": text.endswith(":"),
        "ends_with_comma": text.endswith((",", ";")),
        "begins_in_lower_case": text[:1].islower(),
        "commas": text.count(","),
        "has_year": bool(_YEAR.search(text)),
        "in_brackets": text.startswith("(") and text.endswith(")"),
        "money_signs": sum(map(text.count, "$£€%")),
        "only_signs": not any(map(str.isalnum, text)),
        "names_division": bool(label and label.word),
        # Where a table gives no font size, the room that a character takes stands in for it.
        "width_per_character": block.width / length,
        "area_per_character": block.width * block.height / length,
        "flatness": block.width / length / max(block.height, 1),
        "middle": (block.left + block.right) / 2,
        "lines": block.lines,
        **block.placed._asdict(),
        "ruled": block.look.ruled,
        "tagged": block.look.tag > 0,
        "listed": block.listing is not None,
        "title_by_typography": block.context is not None and typography.is_title(block),
    }


def names(features: Features) -> list[str]:
    return list(features(Block.of("")))


def matrix(
    features: Features, blocks: Sequence[Block], chosen: Sequence[str] = ()
) -> Float[np.ndarray, "blocks features"]:
    """On a log scale, because a paragraph has a hundred times the characters of a title.

    A saved model names the features that it has `chosen`, so more can be added.
    """
    chosen = chosen or names(features)
    rows = np.array(list(map(operator.itemgetter(*chosen), map(features, blocks))), np.float32)
    return np.log1p(rows.reshape(len(blocks), len(chosen)).clip(min=0))
