"""The captions that a value may have: to its left, above it, and at the head of its column."""

import functools
import re
from typing import NamedTuple

from layoutlm_jax.extraction.zero_shot.glossary import Terms, is_known, terms
from layoutlm_jax.extraction.zero_shot.layout import Phrase, Run

# These say what kind of value follows, but not which.
GENERIC = frozenset({"number", "code", "date", "dated", "amount", "name", "from", "to"})
_MOST_TERMS, _LONGEST = 6, 120
_RATE = re.compile(r"@? ?\d[\d.,]* ?%|% ?\d+\b")
_BREAK = re.compile(r"((?:(?<![^\W\d])[A-Z]{1,4}[-/]?)?\d\S*)|[:;|•·]|, |(?<=\w{6})\. | [-–] |--+")


class Captions(NamedTuple):
    """`outer` stands before `left`, `heading` over the column, and `section` over the block."""

    left: Terms = ()
    left_trust: float = 0.0
    outer: Terms = ()
    skipped: int = 0  # Numbers between `left` and the value.
    above: Terms = ()
    above_trust: float = 0.0
    heading: Terms = ()
    section: Terms = ()


def captions_of(phrase: Phrase, start: int) -> Captions:
    """Those of a value that starts at `phrase.text[start]`."""
    before = phrase.text[max(start - _LONGEST, 0) : start]
    inline = bool(terms(before))
    left, outer, skipped, source = _to_the_left(phrase, before)
    trust = 0.0
    if source:
        gap = phrase.x0 - source.x1
        trust = 1.0 if gap < 12 else 0.95 if phrase.right is None or gap < 30 else 0.9
    if inline and not ends_in_a_caption(before):
        trust *= 0.9
    has_own = bool(source) and not skipped and (inline or _is_caption_of(source, phrase))
    above, above_trust, heading = _overhead(phrase)
    above_trust *= 0.4 if inline else 0.7 if has_own else 1.0
    return Captions(left, trust, outer, skipped, above, above_trust, heading, _section_of(phrase))


@functools.lru_cache(maxsize=2**16)
def caption_share(text: str) -> float:
    """How much `text` looks like a caption and not a value, from 0 to 1."""
    if text.endswith((":", "#")):
        return 1.0
    words = terms(text)
    numbers = len(re.findall(r"\d\S*", text))
    return sum(map(is_known, words)) / (len(words) + numbers) if words else 0.0


def follows_words(run: Run) -> bool:
    """Bare numbers fill tables. Only one that may have a caption of its own is a candidate."""
    phrase = run.phrase
    if run.start:
        return bool(
            re.search(r"(?:[^\W\d]|[#$€£¥₹])\W*$", phrase.text[max(run.start - 12, 0) : run.start])
        )
    left, above = phrase.left, phrase.above
    return bool((left and terms(left.text[-40:])) or (above and caption_share(above.text)))


def ends_in_a_caption(text: str) -> bool:
    last = terms(text)[-1:]
    return text.rstrip().endswith((":", "#")) or any(map(is_known, last))


def _is_caption_of(source: Phrase | None, phrase: Phrase) -> bool:
    return source is not None and caption_share(source.text) >= 0.5 and phrase.x0 - source.x1 < 12


def _to_the_left(phrase: Phrase, before: str) -> tuple[Terms, Terms, int, Phrase | None]:
    found: list[Terms] = []
    skipped, source = 0, None
    texts = [(phrase, before), *((each, each.text) for each in phrase.walk("left", 6))]
    for each, text in texts:
        if found and each.right and each.right.x0 - each.x1 > 12:
            break
        for piece in _pieces(text[-_LONGEST:]):
            if piece:
                found.append(piece)
                source = source or each
            elif not found:
                skipped += 1
            if len(found) == 2:
                return found[0], found[1], skipped, source
    return (found[0], (), skipped, source) if found else ((), (), 0, None)


@functools.lru_cache(maxsize=2**16)
def _pieces(text: str) -> list[Terms]:
    """From the right, the terms between numbers and punctuation. A number is an empty piece."""
    pieces: list[Terms] = []
    for index, part in enumerate(_BREAK.split(_RATE.sub(" ", text))):
        if index % 2:
            pieces += [()] * bool(part)
        elif found := terms(part):
            pieces.append(found[-_MOST_TERMS:])
    return pieces[::-1]


def _overhead(phrase: Phrase) -> tuple[Terms, float, Terms]:
    """The caption right above, how far it is trusted, and the first text above any numbers."""
    lower = phrase
    for other in phrase.walk("above", 30):
        gap, pieces = lower.y0 - other.y1, _pieces(other.text[-_LONGEST:])
        if gap > 6:
            break
        if not any(pieces):
            lower = other
            continue
        words = next(filter(None, pieces))
        # A heading may be wrapped, as in Invoice over Number.
        upper = other.above
        if upper and other.y0 - upper.y1 < 0.6 and {*words} <= GENERIC:
            words = (*terms(upper.text)[-2:], *words)
        right = other.right
        has_value = len(pieces) > 1 or (
            right and right.text[0].isdigit() and right.x0 - other.x1 < 25
        )
        if lower is not phrase or not all(pieces):
            return (), 0.0, () if has_value else words
        trust = 0.95 if gap < 1.8 else 0.8 if gap < 3.5 else 0.5
        if has_value:
            trust *= 0.65
        elif right and right.x0 - other.x1 < 12 and caption_share(right.text) < 0.3:
            trust *= 0.85
        return words, trust, words
    return (), 0.0, ()


def _section_of(phrase: Phrase) -> Terms:
    """The caption of the block of lines that `phrase` is in, such as Bill to."""
    lower = phrase
    for other in phrase.walk("above", 4):
        if lower.y0 - other.y1 > 3.5:
            break
        pieces = _pieces(other.text[-_LONGEST:])
        if pieces and all(pieces) and {*pieces[-1]} - GENERIC and caption_share(other.text) > 0.6:
            return pieces[-1]
        lower = other
    return ()
