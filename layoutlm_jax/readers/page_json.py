"""One page as JSON, in the form that PAYSLIPS uses."""

import logging
from typing import Any

import numpy as np

from layoutlm_jax.document import GRID, GRID_SLACK, Document, Page, box_array
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.labels import to_spans

log = logging.getLogger(__name__)


def parse(content: Any, name: str, outside: str = "other") -> Document:
    """The page with its words in the file's order. `name` is its id, and starts every error."""
    try:
        return Document(name, [_page(content, name, outside)])
    except LayoutLMError as error:
        raise LayoutLMError(f"{name}: {error}") from error


def _page(content: Any, name: str, outside: str) -> Page:
    fields = {key.casefold(): content[key] for key in content} if isinstance(content, dict) else {}
    words, boxes = fields.get("words"), fields.get("boxes", fields.get("actual_boxes"))
    if not isinstance(words, list) or not isinstance(boxes, list):
        raise LayoutLMError('a page is an object with the lists "words" and "boxes".')
    gold = to_spans(_tags(fields.get("labels"), len(words)), outside)
    corners, size = box_array(boxes), _page_size(fields)
    if size and _are_pixels(corners, size, fields.keys() >= {"boxes", "actual_boxes"}, name):
        return Page.from_pixels(words, corners, *size, gold=gold)
    if corners.max(initial=0) <= 1 + GRID_SLACK / GRID and (corners % 1).any():
        corners = corners * GRID
    width, height = size or (GRID, GRID)
    return Page(words, corners, gold=gold, width=width, height=height)


def _tags(labels: Any, words: int) -> list[str]:
    if labels is None:
        return []
    if not isinstance(labels, list) or not all(isinstance(tag, str | None) for tag in labels):
        raise LayoutLMError('"labels" must be a list of names such as "B-TOTAL", not of numbers.')
    if len(labels) != words:
        raise LayoutLMError(f"{words} words but {len(labels)} labels. Give one label a word.")
    return [tag or "" for tag in labels]


def _page_size(fields: dict[str, Any]) -> tuple[float, float] | None:
    width, height = fields.get("page_width"), fields.get("page_height")
    if width is None and height is None:
        return None
    try:
        return float(width), float(height)  # type: ignore[arg-type]
    except (TypeError, ValueError) as error:
        raise LayoutLMError('give both "page_width" and "page_height", as numbers.') from error


def _are_pixels(boxes: np.ndarray, size: tuple[float, float], has_both: bool, name: str) -> bool:
    """A stated page size means pixels, unless the file or the numbers say otherwise."""
    reach = boxes.reshape(-1, 2).max(axis=0, initial=0)
    if (reach > GRID + GRID_SLACK).any():
        return True
    if has_both or reach.max() < 2 or (reach > np.multiply(size, 1 + GRID_SLACK / GRID)).any():
        return False
    if min(size) > 2 * GRID and reach.min() > GRID / 2:
        log.warning(
            "%s: read as pixels, all boxes lie in the top left corner. If they are on the 0-1000 "
            'grid already, remove "page_width" and "page_height".',
            name,
        )
    return True
