"""Text whose font does not say which characters its glyphs are."""

import re

import numpy as np

from layoutlm_jax.document import Page
from layoutlm_jax.readers import geometry

# Control codes, private codes and U+FFFD: what a font with no map to Unicode yields.
_UNREADABLE = re.compile("[\x00-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_SYMBOL_FONT = re.compile("symbol|dings|dingbat|awesome|icon", re.IGNORECASE)
_BULLET = re.compile("[\x00-\x1f\x7f-\x9f\uf0a7\uf0b7]")
# Letters mapped to other letters or to signs. Codes and serial numbers can look the same.
_UNSPEAKABLE = re.compile(r"(?i)[b-df-hj-np-tv-xz]{5}|^[^aeiouy\x80-\uffff]*$")
_WORD_LIKE = re.compile(r"""[A-Za-z]{3}|[!"#&'*;<=>?@\\^]{2}""")


def is_garbled(page: Page) -> bool:
    """Whether many words are unreadable. Lone symbols, such as bullets, do not count."""
    if is_readable("".join(page.words)):
        return False
    words = [word for word in page.words if len(word) > 1] or page.words
    return sum(bool(_UNREADABLE.search(word[1:] or word)) for word in words) > len(words) / 5


def is_gibberish(page: Page) -> bool:
    sample = page.words[:: len(page.words) // 200 + 1]
    words = {word for word in set(sample) if len(word) > 3 and _WORD_LIKE.search(word)}
    return len(words) >= 10 and sum(bool(_UNSPEAKABLE.search(w)) for w in words) > len(words) / 2


def unmapped_words(page: Page) -> list[int]:
    """Words that lack characters. A symbol font's signs, such as bullets and ticks, are no loss."""
    if not _UNREADABLE.search("".join(page.words)):
        return []
    text_fonts = {
        style.font
        for word, style in zip(page.words, page.styles, strict=True)
        if len(set(word)) > 2 and not (_UNREADABLE.match(word) and word[1:].isalpha())
    }
    return [
        index
        for index, (word, style) in enumerate(zip(page.words, page.styles, strict=True))
        if _UNREADABLE.search(word[1:])
        or (_UNREADABLE.match(word) and style.font in text_fonts and not _BULLET.fullmatch(word))
        if not _SYMBOL_FONT.search(style.font) or re.search(r"\d", word)
    ]


def reading_of(word: str, box: np.ndarray, seen: Page) -> str | None:
    """What OCR found in a word's place, if it agrees with the characters that are known."""
    there = np.flatnonzero(geometry.inside(geometry.middles(seen.boxes), box))
    found = "".join(seen.words[index] for index in there.tolist())
    # A glyph may be a ligature of up to three letters.
    pattern = "".join(
        f".{{{len(part)},{3 * len(part)}}}" if place % 2 else re.escape(part)
        for place, part in enumerate(re.split(f"({_UNREADABLE.pattern}+)", word[:40]))
    )
    if not re.fullmatch(pattern, found):
        return None
    return found if len(found) == len(word) or not re.search(r"\d", found) else None


def is_readable(word: str) -> bool:
    return not _UNREADABLE.search(word)


def marked(word: str) -> str:
    """The word with U+FFFD for each unknown character, so that the loss shows."""
    return _UNREADABLE.sub("\ufffd", word)
