"""hOCR: HTML whose classes mark pages, lines and words, and whose titles give their boxes."""

import collections
import dataclasses
import math
import re
from html.parser import HTMLParser

from layoutlm_jax.document import Page
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.readers import limits, ocr_words

NAME = "hOCR"
# Tesseract's confidence, of 100, below which a number is worth a look.
UNSURE = 50
_LINES = {"ocr_line", "ocrx_line", "ocr_header", "ocr_caption", "ocr_textfloat"}
_WORDS = {"ocrx_word", "ocr_word"}


def recognises(content: bytes) -> bool:
    return re.search(rb"""class\s*=\s*["']?[\w ]{0,80}\bocr_page\b""", content) is not None


def parse(content: bytes, least_confidence: float = -math.inf) -> list[Page]:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise LayoutLMError("the hOCR is not UTF-8. Save it as UTF-8.") from error
    parser = _Parser(least_confidence)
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
    tilt: float = 0.0
    # Whether it holds readings that the engine thought less likely.
    rejected: bool = False
    confidence: float = 100.0
    # How many texts and words had been read when it opened.
    first_text: int = 0
    first_word: int = 0


class _Parser(HTMLParser):
    def __init__(self, least_confidence: float) -> None:
        super().__init__()
        self.least_confidence = least_confidence
        self.pages: list[Page] = []
        self.unsure: list[str] = []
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
        element.tilt = self.open[-1].tilt
        if properties.get("baseline") and not element.turns:
            element.tilt = math.degrees(math.atan(float(properties["baseline"][0])))
        # Tesseract's alternatives are known by their ids; the standard's are in <del>.
        choice = "ocr_symbol" in classes or (
            "ocrx_cinfo" in classes
            and re.match("lstm_choices|choice|timestep", given.get("id") or "")
        )
        element.rejected = self.open[-1].rejected or bool(choice) or tag == "del"
        if element.rejected:
            classes = set()
        if "ocr_page" in classes or (classes & (_LINES | _WORDS) and "bbox" in properties):
            element.role = (
                "page" if "ocr_page" in classes else "word" if classes & _WORDS else "line"
            )
            left, top, right, bottom = map(float, properties["bbox"])
            element.box = left, top, right, bottom
            element.confidence = float((properties.get("x_wconf") or ["100"])[0])
        self.open.append(element)
        self._open_tags[tag] += 1

    def handle_data(self, data: str) -> None:
        if not self.open[-1].rejected:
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
            page = ocr_words.page(self._words, *element.box[2:], len(self.pages) + 1)
            if self.unsure:
                quoted = ", ".join(f'"{text[:30]}"' for text in self.unsure[:5])
                warning = f"OCR is unsure of {len(self.unsure)} number(s), such as {quoted}."
                page = dataclasses.replace(page, warnings=(warning,))
            self.pages.append(page)
            self._words, self.unsure = [], []
        elif len(self._words) == element.first_word and element.confidence >= self.least_confidence:
            # A word's characters may have an element each, with line breaks between them.
            text = "".join(map(str.strip, texts) if element.role == "word" else texts)
            self._words.append(ocr_words.Word(text, element.box, element.turns, element.tilt))
            if element.confidence < UNSURE and re.search(r"\d\d", text):
                self.unsure.append(text)
