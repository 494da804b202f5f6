"""How a model that is trained from values sees a page, in training and extraction alike."""

import dataclasses
import itertools
import re
from decimal import Decimal

import numpy as np

from layoutlm_jax.document import Document, Page
from layoutlm_jax.extraction import amounts, dates
from layoutlm_jax.readers.order import upright

# Stand-ins that are one token each in the released vocabulary, with a meaning close to theirs.
MONEY, LARGEST_MONEY = "$", "million"
_DATE, _TIME, _IDENTIFIER, _OTHER_NUMBER = "1999", "noon", "000", "0"

_CAPTION = re.compile(r"[^\W\d]{2}\.?[:#]+(?=[^\W_]|[$€£(])|^#(?=\d)")
_MONEY_LIKE = re.compile(r"[$€£¥₹]|[.,]\d\d\D*$")
_FIRST_PARTS = re.compile(r"(?:[^\W_]+|(.)\1*){1,3}", re.DOTALL)


def split_joined(document: Document) -> Document:
    """`06/09/20-06/15/20` becomes three words and `Order#:123` two, as a word has only one tag."""
    return dataclasses.replace(document, pages=[_split_page(page) for page in document.pages])


def simplified(document: Document) -> Document:
    """The same words in the same places, with every number replaced by a stand-in for its kind.

    Which digits a date has says nothing about its role, yet they take five tokens or more. This
    halves the work, and leaves the model no particular values to learn by heart.
    """
    distinct = {word for page in document.pages for word in page.words}
    stand_ins = {word: _stand_in(word) for word in distinct}
    money = {word: _amount(word) for word in distinct if stand_ins[word] == MONEY != word}
    largest = max(money.values(), default=None)
    stand_ins |= {word: LARGEST_MONEY for word, amount in money.items() if amount == largest}
    pages = [
        dataclasses.replace(upright(page), words=[stand_ins[word] for word in page.words])
        for page in document.pages
    ]
    return dataclasses.replace(document, pages=pages)


def _stand_in(word: str) -> str:
    digits = sum(map(str.isdigit, word))
    if digits and dates.is_date(word):
        return _DATE
    if digits and _MONEY_LIKE.search(word) and amounts.is_amount(word):
        return MONEY
    if re.search(r"\d:\d\d", word):
        return _TIME
    if digits >= 5 and re.fullmatch(r"\W?[\w/-]+\W?", word):
        return _IDENTIFIER
    if digits >= 2 and len(word) > 4 and 2 * sum(map(str.isalpha, word)) < len(word):
        return _OTHER_NUMBER
    start = _FIRST_PARTS.match(word)
    return re.sub(r"([\W_])\1+", r"\1", start.group()) if start else word


def _amount(word: str) -> Decimal:
    return Decimal(next(iter(amounts.readings(word).values())))


def _split_page(page: Page) -> Page:
    words, boxes, sources = [], [], []
    for index, (left, top, right, bottom) in enumerate(page.boxes.tolist()):
        word = page.words[index]
        step = (right - left) / max(len(word), 1)
        for start, end in itertools.pairwise([0, *_cuts(word), len(word)]):
            words.append(word[start:end])
            boxes.append([round(left + start * step), top, round(left + end * step), bottom])
            sources.append(index)
    turns = [page.turns[index] for index in sources] if page.turns else ()
    return Page(
        words,
        np.array(boxes),
        turns=turns,
        number=page.number,
        width=page.width,
        height=page.height,
    )


def _cuts(word: str) -> list[int]:
    cuts = {caption.end() for caption in _CAPTION.finditer(word)}
    if len(word) >= 12 and len(found := list(dates.find(word))) > 1:
        cuts.update(edge for date in found for edge in (date.start, date.end))
    return sorted(cuts - {0, len(word)})
