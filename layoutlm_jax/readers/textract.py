"""Amazon Textract: one response, or the list of a job's responses. Keys come folded."""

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
    words: dict[int, list[ocr_words.Word]] = {}
    number = 0
    for block in (block for part in parts for block in part["blocks"]):
        # Synchronous calls give no page numbers; a page's blocks follow its PAGE block.
        number = int(block.get("page") or number + (block["blocktype"] == "PAGE") or 1)
        on_page = words.setdefault(number, [])
        if block["blocktype"] == "WORD":
            on_page.append(_word(block["text"], block["geometry"]))
    limits.check_pages(len(words))
    # Positions are shares of the page, whose size is not given.
    return [ocr_words.page(words[number], GRID, GRID, number) for number in sorted(words)]


def _word(text: str, geometry: dict[str, Any]) -> ocr_words.Word:
    if polygon := geometry.get("polygon"):
        return ocr_words.outlined(text, ((at["x"] * GRID, at["y"] * GRID) for at in polygon))
    left, top, width, height = (
        geometry["boundingbox"][key] * GRID for key in ("left", "top", "width", "height")
    )
    return ocr_words.Word(text, (left, top, left + width, top + height))
