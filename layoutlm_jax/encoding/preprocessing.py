"""The steps that change a document's words before they are tokenized."""

import collections
import dataclasses
import itertools
import re

import numpy as np

from layoutlm_jax.document import Document, Page
from layoutlm_jax.encoding.input_rules import InputRules
from layoutlm_jax.encoding.lines import Lines
from layoutlm_jax.encoding.number_tokens import LARGEST_MONEY, amount, is_money

_CAPTION = re.compile(r"[^\W\d]{2}\.?[:#]+(?=[^\W_]|[$€£(])|^#(?=\d)")


def split_joined(document: Document, rules: InputRules) -> Document:
    """`06/09/20-06/15/20` becomes three words and `Order#:123` two, as a word has only one tag."""
    return dataclasses.replace(
        document, pages=[_split_page(page, rules) for page in document.pages]
    )


def mark_largest_amount(document: Document, rules: InputRules) -> Document:
    """Tells the model the document's largest amount, which it could not work out from one page."""
    distinct = {word for page in document.pages for word in page.words}
    money = {word: amount(word, rules) for word in distinct if is_money(word, rules)}
    largest = max(money.values(), default=None)
    marks = {word: LARGEST_MONEY for word, value in money.items() if value == largest}
    pages = [
        dataclasses.replace(page, words=[marks.get(word, word) for word in page.words])
        for page in document.pages
    ]
    return dataclasses.replace(document, pages=pages)


def _split_page(page: Page, rules: InputRules) -> Page:
    words, boxes, sources = [], [], []
    between_ends = _period_cuts(page, rules)
    for index, (left, top, right, bottom) in enumerate(page.boxes.tolist()):
        word = page.words[index]
        step = (right - left) / max(len(word), 1)
        cuts = sorted((_cuts(word, rules) | between_ends[index]) - {0, len(word)})
        for start, end in itertools.pairwise([0, *cuts, len(word)]):
            words.append(word[start:end])
            boxes.append([round(left + start * step), top, round(left + end * step), bottom])
            sources.append(index)
    turns = [page.turns[index] for index in sources] if page.turns else ()
    return dataclasses.replace(
        page, words=words, boxes=np.array(boxes), turns=turns, styles=(), gold=(), predicted=()
    )


def _period_cuts(page: Page, rules: InputRules) -> dict[int, set[int]]:
    """By word: both sides of the dash in `1-15 July 2021`."""
    lines, cuts = Lines.of(page.words, page.boxes), collections.defaultdict(set)
    for first, last in rules.find_periods(lines.text):
        for edge in (first.end, last.start):
            word, _ = lines.words_at(edge, edge + 1)
            cuts[word].add(edge - lines.starts[word])
    return cuts


def _cuts(word: str, rules: InputRules) -> set[int]:
    cuts = {caption.end() for caption in _CAPTION.finditer(word)}
    if len(word) >= 12 and len(found := list(rules.find_dates(word))) > 1:
        cuts.update(edge for date in found for edge in (date.start, date.end))
    return cuts
