"""Amazon Textract: one response, or the list of a job's responses. Keys come folded."""

import math
import statistics
from typing import Any

from layoutlm_jax.document import GRID, Page
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.readers import limits, ocr_words

NAME = "Textract"


def recognises(content: Any) -> bool:
    first = content[0] if isinstance(content, list) and content else content
    if not isinstance(first, dict):
        return False
    blocks = first.get("blocks")
    return bool(first.keys() & {"documentmetadata", "jobstatus"}) or (
        isinstance(blocks, list) and any(isinstance(b, dict) and "blocktype" in b for b in blocks)
    )


def parse(content: Any) -> list[Page]:
    responses = content if isinstance(content, list) else [content]
    if (status := responses[-1].get("jobstatus")) in ("IN_PROGRESS", "FAILED"):
        raise LayoutLMError(f"the Textract job's status is {status}. Save a finished job's result.")
    if responses[-1].get("nexttoken"):
        raise LayoutLMError(
            "this is only part of a Textract result, as it has a NextToken. "
            "Save all of the job's responses in one JSON list."
        )
    parts = [
        part
        for response in responses
        for part in response.get("expensedocuments")
        or response.get("identitydocuments")
        or [response]
    ]
    words: dict[int, list[dict[str, Any]]] = {}
    number = 0
    for block in (block for part in parts for block in part["blocks"]):
        # Synchronous calls give no page numbers; a page's blocks follow its PAGE block.
        number = int(block.get("page") or number + (block["blocktype"] == "PAGE") or 1)
        on_page = words.setdefault(number, [])
        if block["blocktype"] == "WORD":
            on_page.append(block)
    limits.check_pages(len(words))
    return [_page(words[number], number) for number in sorted(words)]


def completeness(content: Any) -> tuple[int, list[str]]:
    """How many pages the document has, and what Textract says went wrong."""
    responses = content if isinstance(content, list) else [content]
    count = max(int((r.get("documentmetadata") or {}).get("pages") or 0) for r in responses)
    faults = [
        f"Textract reports {warning.get('errorcode')} on page(s) "
        f"{', '.join(map(str, warning.get('pages') or ['unknown']))}."
        for response in responses
        for warning in response.get("warnings") or []
    ]
    if not faults and any(r.get("jobstatus") == "PARTIAL_SUCCESS" for r in responses):
        faults = ["Textract read only part of the document (PARTIAL_SUCCESS)."]
    return count, list(dict.fromkeys(faults))


def _page(blocks: list[dict[str, Any]], number: int) -> Page:
    """Positions are shares of the page, whose size is not given. Only a tilt needs its shape."""
    page = ocr_words.page((_word(block, GRID) for block in blocks), GRID, GRID, number)
    if not page.tilt:
        return page
    width = round(GRID * _aspect([block["geometry"].get("polygon") or [] for block in blocks]))
    return ocr_words.page((_word(block, width) for block in blocks), width, GRID, number)


def _aspect(polygons: list[list[dict[str, float]]]) -> float:
    """The width over the height at which the corners of tilted words are right angles."""
    squares = []
    for first, second, _, last in (polygon for polygon in polygons if len(polygon) == 4):
        x, y = ((second[key] - first[key]) * (last[key] - first[key]) for key in "xy")
        if x * y < 0:
            squares.append(-y / x)
    aspect = math.sqrt(statistics.median(squares or [1]))
    return aspect if 0.2 < aspect < 5 else 1


def _word(block: dict[str, Any], width: int) -> ocr_words.Word:
    text, geometry = block["text"], block["geometry"]
    if polygon := geometry.get("polygon"):
        return ocr_words.outlined(text, ((at["x"] * width, at["y"] * GRID) for at in polygon))
    box = geometry["boundingbox"]
    left, top = box["left"] * width, box["top"] * GRID
    return ocr_words.Word(
        text, (left, top, left + box["width"] * width, top + box["height"] * GRID)
    )
