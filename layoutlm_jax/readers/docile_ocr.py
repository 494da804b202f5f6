"""DocILE's OCR files, which are docTR's export: pages of blocks of lines of words."""

from typing import Any

import numpy as np

from layoutlm_jax.document import GRID, GRID_SLACK, Document, Page
from layoutlm_jax.errors import LayoutLMError


def parse(content: Any, name: str) -> Document:
    """The pages with their words in the file's order. `name` is the id, and starts every error."""
    pages = content.get("pages") if isinstance(content, dict) else None
    if not isinstance(pages, list):
        raise LayoutLMError(f'{name}: DocILE\'s OCR is an object with a list of "pages".')
    return Document(name, [_page(page, number, name) for number, page in enumerate(pages, 1)])


def _page(page: Any, number: int, name: str) -> Page:
    try:
        words = [
            word for block in page["blocks"] for line in block["lines"] for word in line["words"]
        ]
        height, width = map(float, page.get("dimensions") or (GRID, GRID))
        texts = [word["value"] for word in words]
        return Page(texts, _boxes(words), number=number, width=width, height=height)
    except LayoutLMError as error:
        raise LayoutLMError(f"{name}, page {number}: {error}") from error
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise LayoutLMError(
            f'{name}, page {number}: expected "blocks" of "lines" of "words", each word with a '
            f'"value" and a "geometry" of points ({error!r}). Export the OCR again.'
        ) from error


def _boxes(words: list[Any]) -> np.ndarray:
    if not words:
        return np.zeros((0, 4))
    # The official evaluator goes by the snapped boxes, which fit the ink.
    points = np.array([word.get("snapped_geometry") or word["geometry"] for word in words], float)
    if points.ndim != 3 or points.shape[1:] not in ((2, 2), (4, 2)):
        raise ValueError("a geometry is two corners, or four on a tilted page")
    if (points > 1 + GRID_SLACK / GRID).any():
        raise LayoutLMError('"geometry" must run from 0 to 1. Divide pixels by the page\'s size.')
    return np.hstack([points.min(axis=1), points.max(axis=1)]) * GRID
