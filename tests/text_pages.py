"""Documents from pages of text, as a typewriter would set them."""

import re
import textwrap

from layoutlm_jax.document import Document, Page


def typed(*pages):
    return Document("typed", [_page(text, number) for number, text in enumerate(pages, 1)])


def _page(text, number):
    found = [
        (word[0], [20 + 6 * word.start(), 30 + 13 * row, 20 + 6 * word.end(), 41 + 13 * row])
        for row, line in enumerate(textwrap.dedent(text).splitlines())
        for word in re.finditer(r"\S+", line)
    ]
    words, boxes = zip(*found, strict=True) if found else ((), ())
    return Page.from_pixels(words, boxes, 640, 840, number=number)
