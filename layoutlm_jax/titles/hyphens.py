"""Words that a line's end broke."""

import re
from collections.abc import Iterable

from layoutlm_jax.titles.blocks import Block

_BROKEN_WORD = re.compile(r"(?<![^\W\d_])([^\W\d_]+)[-\u00ad\u2010] ([^\W\d_]+)")
# After these, a hyphen stands for a part left out, as in "short- and long-term".
_CONJUNCTIONS = {"and", "or", "to", "und", "oder", "bzw", "et", "ou", "en", "of", "y", "e", "o"}


class Vocabulary:
    """A document's words, which tell a compound from a broken word."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        spelt = {word for block in blocks for word in block.text.split()}
        self._words = {word.strip(".,;:()").casefold() for word in spelt}

    def unbroken(self, text: str) -> str:
        return _BROKEN_WORD.sub(self._joined, text)

    def _joined(self, match: re.Match) -> str:
        first, second = match.groups()
        if (first + second).casefold() in self._words:
            return first + second
        if second.casefold() in _CONJUNCTIONS:
            return match[0]
        compound = not self._words.isdisjoint((f"{first}-{second}".casefold(), first.casefold()))
        return f"{first}-{second}" if compound or second.istitle() else first + second
