"""From characters to words, as a person joins them: accents, spaced letters and raised cents."""

import itertools
import re
import statistics
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from layoutlm_jax.readers import geometry
from layoutlm_jax.readers.characters import NO_SPACE, TYPED_SPACE, Characters
from layoutlm_jax.readers.direction import RIGHT_TO_LEFT

# In line heights: the gap that parts two words, and the least and most between spaced letters.
WORD_GAP = 0.22
LETTER_SPACING = 0.08, 0.65
# Raised cents and footnote marks are at most this share of their number's size.
SMALL_DIGITS = 0.85

_LIGATURE = re.compile("[ﬀﬁﬂﬃﬄ]")
_MARKS = (
    "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328"
)
_ACCENTS = dict(zip(map(ord, "`´ˆ^˜~¯˘˙¨˚˝ˇ¸˛" + _MARKS), _MARKS * 2, strict=True))
_IS_ACCENT = np.isin(np.arange(max(_ACCENTS) + 2), list(_ACCENTS))
_MAX_ACCENTS = 5_000
_LAM_ALEF = re.compile("\u0644[\u0622\u0623\u0625\u0627]")
# In a right-to-left word, a number or a Latin name stays as it is. So does a letter with its marks.
_UNIT = re.compile(
    r"[A-Za-z\d]+(?:[.,:/\u066b\u066c-][A-Za-z\d]+)*|.[\u0591-\u05bd\u05c1\u05c2\u064b-\u065f]*"
)


class Words(NamedTuple):
    texts: list[str]
    starts: np.ndarray  # The first character of each.
    warnings: list[str]


def with_accents(found: Characters) -> Characters:
    """An accent that is drawn over or under a letter becomes part of that letter."""
    accents = np.flatnonzero(_IS_ACCENT.take(found.codes, mode="clip"))[:_MAX_ACCENTS]
    if not len(accents):
        return found
    codes, spaces, kept = found.codes.copy(), found.spaces.copy(), np.ones(len(found.codes), bool)
    for accent, middle in zip(accents, geometry.middles(found.ink[accents]), strict=True):
        # Over a capital, it may be above the font's height.
        below = middle + np.array([0, 0.3 * found.sizes[accent]])
        under = geometry.inside(middle, found.boxes) | geometry.inside(below, found.boxes)
        for letter in sorted(np.flatnonzero(under), key=lambda letter: abs(letter - accent)):
            base = chr(codes[letter]).replace("ı", "i")
            whole = unicodedata.normalize("NFC", base + _ACCENTS[found.codes[accent]])
            if base.isalpha() and len(whole) == 1:
                codes[letter], kept[accent] = ord(whole), False
                if abs(letter - accent) < 4:
                    # The step to the accent and back is no space.
                    steps = spaces[accent : accent + 2]
                    steps[steps != TYPED_SPACE] = NO_SPACE
                break
    return found._replace(codes=codes, spaces=spaces).where(kept)


def words(found: Characters, level: np.ndarray) -> Words:
    """`level` holds each character's box, turned so that its line runs from left to right."""
    left, top, right, bottom = level.T
    height = np.maximum(np.maximum(bottom - top, right - left), 1e-6)
    height = np.maximum(height[1:], height[:-1])
    # Each of these is about a character and the next.
    gaps = (left[1:] - right[:-1]) / height
    jumps = ((left[:-1] - right[1:]) / height > WORD_GAP) | (np.abs(np.diff(top + bottom)) > height)
    breaks = (found.spaces[1:] > NO_SPACE) | (gaps > WORD_GAP) | jumps
    _join_spaced_letters(found, np.where(jumps, np.inf, gaps), breaks)
    points = list(_small_digits(found, gaps, np.abs(np.diff(top + bottom)) < 2 * height, breaks))

    starts = np.flatnonzero(np.concatenate([[True], breaks]))
    spaced = np.insert(found.codes, starts[1:], ord(" ")).astype("<u4")
    text = spaced.tobytes().decode("utf-32-le", "surrogatepass")
    texts, warnings = text.split(" "), []
    for index, point, sure in reversed(points):
        word = np.searchsorted(starts, index, side="right") - 1
        place = index - starts[word]
        texts[word] = texts[word][:place] + point + texts[word][place:]
        if not sure:
            warnings = [f'Small digits were read as cents, as in "{texts[word]}".']
    if not text.isascii() and RIGHT_TO_LEFT.search(text):
        texts = [
            _in_script_order(*word, level) for word in zip(texts, starts.tolist(), strict=True)
        ]
    # PDFium gives a character past U+FFFF as two halves, which UTF-16 joins.
    text = " ".join(texts).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return Words(text.split(" "), starts, warnings)


def _join_spaced_letters(found: Characters, gaps: np.ndarray, breaks: np.ndarray) -> None:
    """Where every letter stands apart, only the gaps that are wider than the rest part words."""
    least, most = LETTER_SPACING
    apart = np.concatenate([[True], gaps > least, [True]])
    alone = apart[1:] & apart[:-1]
    linked = alone[1:] & alone[:-1] & (gaps < 3 * most) & (np.abs(np.diff(found.sizes)) < 0.1)
    edges = np.flatnonzero(np.diff(linked, prepend=False, append=False)).reshape(-1, 2)
    for start, end in edges[edges[:, 1] - edges[:, 0] >= 2].tolist():
        gap, typed = gaps[start:end], found.spaces[start + 1 : end + 1] == TYPED_SPACE
        spacing = statistics.median_low((gap if typed.all() else gap[~typed]).tolist())
        inner = (gap < spacing + 0.7 * WORD_GAP) & (typed.all() | ~typed)
        letters = found.text(start, end + 1)
        if spacing <= most and inner.sum() >= 2 and _is_text(letters, typed.all()):
            breaks[start:end] &= ~inner


def _is_text(letters: str, typed_apart: bool) -> bool:
    """Tells spaced words from a row of narrow cells, such as the days of a week."""
    if re.search(r"\d[.,/]\d\d", letters):
        return True
    if not typed_apart:
        return len(set(letters)) > 2 and (len(letters) > 3 or letters.isalpha())
    vowels = len(re.findall("[aeiou]", letters, re.IGNORECASE))
    alphabet = list(letters) == sorted(letters)
    return len(letters) > 3 and 4 * vowels >= sum(map(str.isalpha, letters)) > 3 and not alphabet


def _small_digits(
    found: Characters, gaps: np.ndarray, on_line: np.ndarray, breaks: np.ndarray
) -> Iterator[tuple[int, str, bool]]:
    """Two small digits right after a whole number are its cents. Others are a footnote's mark.

    Mends `breaks`, and yields where a decimal mark goes, which, and whether that is certain.
    """
    digit = (found.codes >= ord("0")) & (found.codes <= ord("9"))
    smaller = digit[1:] & (found.sizes[1:] <= SMALL_DIGITS * found.sizes[:-1])
    for last in np.flatnonzero(smaller & on_line & (np.abs(gaps) < 1.5 * WORD_GAP)).tolist():
        first, end = last, last + 2
        while first and not breaks[first - 1]:
            first -= 1
        while end < len(digit) and digit[end] and not breaks[end - 1]:
            end += 1
        number = found.text(first, last + 1)
        around = found.text(first - 1, first) + number + found.text(end, end + 1)
        priced = any(unicodedata.category(sign) == "Sc" for sign in around)
        if re.search(r"\d[.,]$", number) and end - last == 3:
            breaks[last] &= not priced
        elif digit[last]:
            complete = re.search(r"[.,]\d\d?$", number)
            year = re.fullmatch(r"(19|20)\d\d", number) and not priced
            spaced = found.spaces[last + 1] == TYPED_SPACE and not priced
            breaks[last] = bool(complete or year or spaced or end - last != 3)
            if not breaks[last]:
                yield last + 1, "," if re.search(r"\d\.\d", number) else ".", priced


def _in_script_order(word: str, start: int, level: np.ndarray) -> str:
    """Orders a right-to-left word by where its letters stand, whatever order they came in."""
    if not RIGHT_TO_LEFT.search(word):
        return word
    places = geometry.middles(level[start : start + len(word)])[:, 0].round(2).tolist()
    units = [(places[min(at.start(), len(places) - 1)], at[0]) for at in _UNIT.finditer(word)]
    glyphs = []
    for _, group in itertools.groupby(sorted(units, key=lambda unit: -unit[0]), lambda u: u[0]):
        letters = [letter for _, letter in group]
        # PDFium reverses the letters of a ligature along with the line, unless it knows the glyph.
        glyphs += letters if _LAM_ALEF.fullmatch("".join(letters)) else letters[::-1]
    return unicodedata.normalize("NFKC", "".join(glyphs))
