"""Google Cloud Vision: the text of an image, or of a file's pages. Keys come folded."""

from collections.abc import Iterator
from typing import Any

from layoutlm_jax.document import Page
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.readers import document_ai, limits, ocr_words

NAME = "Google Vision"


def recognises(content: Any) -> bool:
    return any(
        response.keys() & {"fulltextannotation", "textannotations"}
        or (response is not content and response.keys() & {"error", "context"})
        for response in _responses(content)
    )


def parse(content: Any) -> list[Page]:
    responses = list(_responses(content))
    limits.check_pages(len(responses))
    pages: list[Page] = []
    for response in responses:
        if message := (response.get("error") or {}).get("message"):
            raise LayoutLMError(f'Google Vision answered "{message}". Send the file again.')
        annotation = response.get("fulltextannotation") or {}
        if response.get("textannotations") and not annotation.get("pages"):
            raise LayoutLMError("no page size is given. Save the fullTextAnnotation too.")
        first = int((response.get("context") or {}).get("pagenumber") or len(pages) + 1)
        blank = {"width": 1, "height": 1}
        for number, page in enumerate(annotation.get("pages") or [blank], first):
            words = ocr_words.joined(_pieces(page, response))
            pages.append(ocr_words.page(words, page["width"], page["height"], number))
    return pages


def completeness(content: Any) -> tuple[int, list[str]]:
    """How many pages the file has, if the answer tells."""
    items = content if isinstance(content, list) else [content, *content.get("responses", [])]
    return max((int(item.get("totalpages") or 0) for item in items), default=0), []


def _responses(content: Any) -> Iterator[dict[str, Any]]:
    """A batch holds responses, and the response for a file holds one for each page."""
    if isinstance(content, list):
        for item in content:
            yield from _responses(item)
    elif isinstance(content, dict):
        yield from _responses(content["responses"]) if "responses" in content else [content]


def _pieces(page: dict[str, Any], response: dict[str, Any]) -> Iterator[ocr_words.Word]:
    """Vision parts words at punctuation. The page's text tells where the spaces really are."""
    text = (response.get("fulltextannotation") or {}).get("text", "")
    words = _spelled_words(page) or _listed_words(response, text)
    starts, cursor = [], 0
    for piece, _ in words:
        while text[cursor : cursor + 1].isspace():
            cursor += 1
        starts.append(text.find(piece, cursor, cursor + len(piece) + 20))
        cursor = cursor if starts[-1] < 0 else starts[-1] + len(piece)
    for (piece, polygon), start, end in zip(words, starts, [*starts[1:], -1], strict=False):
        written = text[start:end] if 0 <= start <= end else f"{piece} "
        yield document_ai.outlined(written, polygon, page["width"], page["height"])


def _spelled_words(page: dict[str, Any]) -> list[tuple[str, Any]]:
    return [
        ("".join(symbol["text"] for symbol in word["symbols"]), word["boundingbox"])
        for block in page.get("blocks", [])
        for paragraph in block.get("paragraphs", [])
        for word in paragraph.get("words", [])
        if word.get("symbols")
    ]


def _listed_words(response: dict[str, Any], text: str) -> list[tuple[str, Any]]:
    """Document AI's export to this format has no symbols, and drops some last characters.

    In Vision's own answers, the first entry is the whole text.
    """
    words = [(at["description"], at["boundingpoly"]) for at in response.get("textannotations", [])]
    return words[1:] if len(words) > 1 and words[0][0].strip() == text.strip() else words
