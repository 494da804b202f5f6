"""Separates values that are printed without a space, since a word can have only one tag."""

import dataclasses
import itertools
import re

import numpy as np

from layoutlm_jax.document import Document, Page
from layoutlm_jax.extraction import dates

_CAPTION = re.compile(r"[^\W\d]{2}\.?[:#]+(?=[^\W_]|[$€£(])|^#(?=\d)")


def split_joined(document: Document) -> Document:
    """`06/09/20-06/15/20` becomes three words and `Order#:123` two. Spans are not kept."""
    return dataclasses.replace(document, pages=[_split_page(page) for page in document.pages])


def _split_page(page: Page) -> Page:
    words, boxes = [], []
    for word, (left, top, right, bottom) in zip(page.words, page.boxes.tolist(), strict=True):
        step = (right - left) / max(len(word), 1)
        for start, end in itertools.pairwise([0, *_cuts(word), len(word)]):
            words.append(word[start:end])
            boxes.append([round(left + start * step), top, round(left + end * step), bottom])
    return Page(words, np.array(boxes), number=page.number, width=page.width, height=page.height)


def _cuts(word: str) -> list[int]:
    cuts = {caption.end() for caption in _CAPTION.finditer(word)}
    if len(word) >= 12 and len(found := list(dates.find(word))) > 1:
        cuts.update(edge for date in found for edge in (date.start, date.end))
    return sorted(cuts - {0, len(word)})
