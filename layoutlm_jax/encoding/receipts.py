"""Changes to a model's input that photographed receipts need. Saved models rely on them."""

import dataclasses
import re

import numpy as np

from layoutlm_jax.document import GRID, Page

_WHOLE_AMOUNT = re.compile(
    r"(?P<minus>[-(]?)(?:[^\W\d]{1,3}\.?)?"  # Such as Rp.
    r"(?P<digits>[1-9]\d{0,2}(?:[.,]\d{3}){1,4}|[1-9]\d{1,6}0)(?:[.,](?:00?|-)?)?\)?"
)


def with_whole_amounts(page: Page) -> Page:
    """Gives amounts that have no cents the form that number tokens know: 75.000 becomes 750.00."""

    def respelt(word: str) -> str:
        if not (found := _WHOLE_AMOUNT.fullmatch(word)):
            # Such a mark tells a unit price, which is worth more than its size.
            return "@" if word.startswith("@") else word
        digits = re.sub(r"\D", "", found["digits"])
        return f"{'-' * bool(found['minus'])}{digits[:-2]}.{digits[-2:]}"

    return dataclasses.replace(page, words=list(map(respelt, page.words)))


def cropped(page: Page) -> Page:
    """Without the margins on the left and the right."""
    if not page.words:
        return page
    left = page.boxes[:, 0].min()
    scale = GRID / max(page.boxes[:, 2].max() - left, 1)
    boxes = np.rint((page.boxes - [left, 0, left, 0]) * [scale, 1, scale, 1])
    return dataclasses.replace(page, boxes=boxes, width=page.width / scale)
