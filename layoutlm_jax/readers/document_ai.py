"""Google Document AI: a Document, alone or in its response. Keys come folded.

Google's JSON leaves out every zero and empty list, and puts large integers in quotes.
"""

from typing import Any

from layoutlm_jax.document import Page
from layoutlm_jax.readers import limits, ocr_words

NAME = "Google Document AI"


def recognises(content: Any) -> bool:
    document = content.get("document", content) if isinstance(content, dict) else None
    pages = document.get("pages") if isinstance(document, dict) else None
    return isinstance(pages, list) and any(
        isinstance(page, dict) and page.keys() & {"tokens", "dimension"} for page in pages
    )


def parse(content: Any) -> list[Page]:
    document = content.get("document", content)
    limits.check_pages(len(document["pages"]))
    pages = []
    for position, page in enumerate(document["pages"], 1):
        width, height = page["dimension"]["width"], page["dimension"]["height"]
        tokens = (
            outlined(_text(layout, document["text"]), layout["boundingpoly"], width, height)
            for layout in (token["layout"] for token in page.get("tokens", []))
        )
        number = int(page.get("pagenumber") or position)
        pages.append(ocr_words.page(ocr_words.joined(tokens), width, height, number))
    return pages


def completeness(content: Any) -> tuple[int, list[str]]:
    """A long document comes in shards, which do not tell how many pages it has."""
    document = content.get("document", content)
    shard, faults = document.get("shardinfo") or {}, []
    if (count := int(shard.get("shardcount") or 1)) > 1:
        number = int(shard.get("shardindex") or 0) + 1
        faults.append(f"This is shard {number} of {count}: the other pages are in other files.")
    if message := (document.get("error") or {}).get("message"):
        faults.append(f'Document AI reports "{message}".')
    return 0, faults


def outlined(text: str, polygon: dict[str, Any], width: float, height: float) -> ocr_words.Word:
    """A word from a BoundingPoly, which gives shares of the page, the page's own unit, or both."""
    if shares := polygon.get("normalizedvertices"):
        points = [(at.get("x", 0) * width, at.get("y", 0) * height) for at in shares]
    else:
        points = [(at.get("x", 0), at.get("y", 0)) for at in polygon["vertices"]]
    return ocr_words.outlined(text, points)


def _text(layout: dict[str, Any], text: str) -> str:
    """A token's text, with the space that follows it, if one does."""
    pieces, end = [], 0
    for segment in layout["textanchor"].get("textsegments", []):
        end = int(segment["endindex"])
        pieces.append(text[int(segment.get("startindex", 0)) : end])
    return "".join(pieces) + " " * text[end : end + 1].isspace()
