"""Azure: Form Recognizer 2 and Read, and Document Intelligence 3 and 4. Keys come folded."""

from typing import Any

from layoutlm_jax.document import Page
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.readers import limits, ocr_words

NAME = "Azure"


def recognises(content: Any) -> bool:
    return isinstance(content, dict) and (
        bool(content.keys() & {"analyzeresult", "readresults"})
        or content.keys() >= {"modelid", "pages"}
        or content.keys() >= {"status", "lastupdateddatetime"}
    )


def parse(content: Any) -> list[Page]:
    if (status := content.get("status", "succeeded")).lower() != "succeeded":
        raise LayoutLMError(
            f"the Azure job's status is \"{status}\". Save a finished job's result."
        )
    # The client libraries save the result without its envelope.
    result = content.get("analyzeresult", content)
    pages = result["readresults"] if "readresults" in result else result["pages"]
    limits.check_pages(len(pages))
    return [_page(page, number) for number, page in enumerate(pages, 1)]


def completeness(content: Any) -> tuple[int, list[str]]:
    """Azure does not tell how many pages the file has."""
    result = content.get("analyzeresult", content)
    faults = [*(result.get("errors") or []), *(result.get("warnings") or [])]
    return 0, [f'Azure reports "{fault["message"]}".' for fault in faults]


def _page(page: dict[str, Any], position: int) -> Page:
    if "page" in page and "lines" not in page:
        raise LayoutLMError("the Azure result has no words. Ask with includeTextDetails=true.")
    words = page.get("words") or [
        word for line in page.get("lines") or [] for word in line.get("words") or [line]
    ]
    number = int(page.get("pagenumber") or page.get("page") or position)
    return ocr_words.page(map(_word, words), page["width"], page["height"], number)


def _word(word: dict[str, Any]) -> ocr_words.Word:
    text = word["content"] if "content" in word else word["text"]
    outline = word.get("boundingbox") or word.get("boundingpolygon") or word["polygon"]
    if isinstance(outline[0], dict):
        return ocr_words.outlined(text, ((point["x"], point["y"]) for point in outline))
    return ocr_words.outlined(text, zip(outline[::2], outline[1::2], strict=True))
