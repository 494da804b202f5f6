"""The errors that OCR makes in a page's words."""

import dataclasses
import itertools
import re
from random import Random

from layoutlm_jax.document import Page

# Of the words that are misread: most pages are nearly clean, and a few are poor scans.
_RATES = (0.0, 0.02, 0.02, 0.05, 0.15)
_LOOK_ALIKES = {"a": "ec", "c": "e", "d": "c", "e": "ca", "i": "l", "l": "i1", "r": "t", "t": "il"}
_LOOK_ALIKES |= {"E": "S", "G": "SC", "J": ")}", "0": "O", "1": "47", "5": "S", ".": ",", ",": "."}


def misread(page: Page, draw: Random) -> Page:
    """Some words get a wrong or lost character or a stray mark, or fall in two."""
    rate, words, boxes, starts = draw.choice(_RATES), [], [], [0]
    for word, (left, top, right, bottom) in zip(page.words, page.boxes.tolist(), strict=True):
        pieces = _misread_word(word, draw) if len(word) > 2 and draw.random() < rate else [word]
        ends = [0, *itertools.accumulate(map(len, pieces))]
        edges = [left + (right - left) * end // ends[-1] for end in ends]
        words += pieces
        boxes += [[start, top, end, bottom] for start, end in itertools.pairwise(edges)]
        starts.append(len(words))
    gold = [span._replace(start=starts[span.start], end=starts[span.end]) for span in page.gold]
    return dataclasses.replace(page, words=words, boxes=boxes, gold=gold, styles=())  # type: ignore[arg-type]


def _misread_word(word: str, draw: Random) -> list[str]:
    kind, place = draw.random(), draw.randrange(1, len(word))
    if kind < 0.2:
        # Numbers part at their point, and words after a wide first letter.
        point = re.search(r"\.\d\d", word)
        cut = max(point.start() + draw.randint(0, 1), 1) if point else draw.choice((1, place))
        return [word[:cut], word[cut:]]
    if kind < 0.35:
        return [draw.choice((f"|{word}", f"{word}.", f"{word}|", f"{word},"))]
    if kind < 0.5:
        return [word[:place] + word[place + 1 :]]
    wrong = draw.choice(_LOOK_ALIKES.get(word[place], "ilnec" if word[place].isalpha() else "038"))
    return [word[:place] + wrong + word[place + 1 :]]
