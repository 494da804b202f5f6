"""Pages from plain text, as a typewriter would print it."""

import re
import textwrap

import numpy as np

from layoutlm_jax.document import Document, Page, Style


def typed(*texts, name="typed"):
    return Document(name, [_page(text, number) for number, text in enumerate(texts, 1)])


def _page(text, number):
    words, boxes = [], []
    for row, line in enumerate(textwrap.dedent(text).strip("\n").splitlines()):
        for word in re.finditer(r"\S+", line):
            words.append(word[0])
            top = 50 + 16 * row
            boxes.append([50 + 10 * word.start(), top, 50 + 10 * word.end(), top + 12])
    styles = [Style("Courier", 10, False, False)] * len(words)
    boxes = np.array(boxes).reshape(-1, 4)
    return Page(words, boxes, styles=styles, number=number, width=600, height=800)
