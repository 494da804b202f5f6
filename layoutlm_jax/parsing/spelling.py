"""Text rewritten in the spellings that the core parsers know."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable

# Look-alikes of the hyphen, and Arabic and Adlam marks between thousands and before the fraction.
_MARKS = {"‐": "-", "‒": "-", "٬": ",", "،": ",", "⹁": ",", "٫": "."}


def plain(text: str) -> str:
    """With ASCII digits and spaces, and without the unseen marks of right-to-left text."""
    return text if text.isascii() else "".join(map(_plain, unicodedata.normalize("NFC", text)))


@functools.lru_cache(maxsize=4096)
def _plain(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    category = unicodedata.category(character)
    if category in ("Cf", "No"):  # A raised footnote mark must not become one more digit.
        return "" if category == "Cf" else "†"
    return "".join(_MARKS.get(each, each) for each in unicodedata.normalize("NFKC", character))


def any_of(words: Iterable[str]) -> str:
    """A pattern that tries the longest word first."""
    return "|".join(map(re.escape, sorted({*words}, key=lambda word: (-len(word), word)))) or "(?!)"


class Respelt:
    """A plain text that is being rewritten, and still knows where each part of it came from."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._starts, self._ends = list(range(len(text))), list(range(1, len(text) + 1))
        if not text.isascii():
            self.replace(r"[^\W\d]?[^\x00-\x7f][\u0300-\u036f]*", lambda match: plain(match[0]))

    def replace(self, pattern: str | re.Pattern[str], by: Callable[[re.Match[str]], str]) -> None:
        parts, done = [], 0
        for match in re.finditer(pattern, self.text):
            (start, end), new = match.span(), by(match)
            if new != match[0]:
                first, last = self.source(start, end)
                parts.append(self._part(done, start))
                parts.append((new, [first] * len(new), [last] * len(new)))
                done = end
        if parts:
            texts, starts, ends = zip(*parts, self._part(done, len(self.text)), strict=True)
            self.text = "".join(texts)
            self._starts, self._ends = [*itertools.chain(*starts)], [*itertools.chain(*ends)]

    def source(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` stood in the first text."""
        return self._starts[start], self._ends[end - 1]

    def _part(self, start: int, end: int) -> tuple[str, list[int], list[int]]:
        return self.text[start:end], self._starts[start:end], self._ends[start:end]
