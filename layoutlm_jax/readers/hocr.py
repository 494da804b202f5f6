"""hOCR: HTML whose classes mark pages, lines and words, and whose titles give their boxes."""

import collections
import dataclasses
import re
from html.parser import HTMLParser

from layoutlm_jax.document import Page
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.readers import limits, ocr_words

NAME = "hOCR"
_LINES = {"ocr_line", "ocrx_line", "ocr_header", "ocr_caption", "ocr_textfloat"}
_WORDS = {"ocrx_word", "ocr_word"}


def recognises(content: bytes) -> bool:
    return re.search(rb"""class\s*=\s*["']?[\w ]{0,80}\bocr_page\b""", content) is not None


def parse(content: bytes) -> list[Page]:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise LayoutLMError("the hOCR is not UTF-8. Save it as UTF-8.") from error
    parser = _Parser()
    parser.feed(text)
    parser.close()
    if any(element.role == "page" for element in parser.open):
        raise LayoutLMError("the hOCR ends in the middle of a page. Export it again.")
    return parser.pages


@dataclasses.dataclass
class _Element:
    tag: str
    role: str = ""
    box: ocr_words.Box = (0, 0, 0, 0)
    turns: int = 0
    # How many texts and words had been read when it opened.
    first_text: int = 0
    first_word: int = 0


class _Parser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pages: list[Page] = []
        self.open = [_Element("")]
        self._open_tags: collections.Counter[str] = collections.Counter()
        self._texts: list[str] = []
        self._words: list[ocr_words.Word] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        classes = set((given.get("class") or "").split())
        title = re.sub(r'"[^"]*"', "", given.get("title") or "")
        properties = {parts[0]: parts[1:] for parts in map(str.split, title.split(";")) if parts}
        element = _Element(
            tag, turns=self.open[-1].turns, first_text=len(self._texts), first_word=len(self._words)
        )
        if "textangle" in properties:
            element.turns = ocr_words.quarter_turns(-float(properties["textangle"][0]))
        if "ocr_page" in classes or (classes & (_LINES | _WORDS) and "bbox" in properties):
            element.role = (
                "page" if "ocr_page" in classes else "word" if classes & _WORDS else "line"
            )
            left, top, right, bottom = map(float, properties["bbox"])
            element.box = left, top, right, bottom
        self.open.append(element)
        self._open_tags[tag] += 1

    def handle_data(self, data: str) -> None:
        self._texts.append(data)

    def handle_endtag(self, tag: str) -> None:
        # HTML lets elements such as <br> and <p> go unclosed; they end with their parent.
        while self._open_tags[tag]:
            element = self.open.pop()
            self._open_tags[element.tag] -= 1
            self._finish(element)
            if element.tag == tag:
                break

    def _finish(self, element: _Element) -> None:
        if not element.role:
            return
        texts = self._texts[element.first_text :]
        del self._texts[element.first_text :]
        if element.role == "page":
            limits.check_pages(len(self.pages) + 1)
            self.pages.append(ocr_words.page(self._words, *element.box[2:], len(self.pages) + 1))
            self._words = []
        elif len(self._words) == element.first_word:
            # A word's characters may have an element each, with line breaks between them.
            text = "".join(map(str.strip, texts) if element.role == "word" else texts)
            self._words.append(ocr_words.Word(text, element.box, element.turns))
