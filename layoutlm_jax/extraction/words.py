"""How a model that is trained from values sees a page, in training and extraction alike."""

import dataclasses
import itertools
import re

import numpy as np

from layoutlm_jax.document import Document, Page
from layoutlm_jax.extraction import dates
from layoutlm_jax.readers.order import upright
from layoutlm_jax.stand_ins import LARGEST_MONEY, amount, is_money

_CAPTION = re.compile(r"[^\W\d]{2}\.?[:#]+(?=[^\W_]|[$€£(])|^#(?=\d)")


def split_joined(document: Document) -> Document:
    """`06/09/20-06/15/20` becomes three words and `Order#:123` two, as a word has only one tag."""
    return dataclasses.replace(document, pages=[_split_page(page) for page in document.pages])


def simplified(document: Document) -> Document:
    """The pages upright, with a mark for the largest amount, which no single page could tell."""
    distinct = {word for page in document.pages for word in page.words}
    money = {word: amount(word) for word in distinct if is_money(word)}
    largest = max(money.values(), default=None)
    marks = {word: LARGEST_MONEY for word, value in money.items() if value == largest}
    pages = [
        dataclasses.replace(upright(page), words=[marks.get(word, word) for word in page.words])
        for page in document.pages
    ]
    return dataclasses.replace(document, pages=pages)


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
