"""ALTO XML, versions 1 to 4."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from layoutlm_jax.document import Page
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.readers import limits, ocr_words

NAME = "ALTO"


def parse(content: bytes) -> list[Page]:
    try:
        root = ElementTree.fromstring(content)
    except DefusedXmlException as error:
        raise LayoutLMError("XML that declares entities is not read. Remove them.") from error
    except (ParseError, LookupError) as error:
        raise LayoutLMError(
            f"not valid XML: {error}. If it was cut off, export it again."
        ) from error
    if _name(root).lower() != "alto":
        raise limits.UnknownFormatError(f"this XML is <{_name(root)}>, not ALTO or hOCR.")
    pages = root.findall(".//{*}Page")
    limits.check_pages(len(pages))
    return [
        ocr_words.page(_words(page), *_size(page), number) for number, page in enumerate(pages, 1)
    ]


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _size(page: Element) -> tuple[float, float]:
    """The page's size is optional. Without it, margins are taken to be equal on both sides."""
    space = page.find("{*}PrintSpace")
    if "WIDTH" in page.attrib or space is None:
        return float(page.attrib["WIDTH"]), float(page.attrib["HEIGHT"])
    left, top, right, bottom = _box(space)
    return left + right, top + bottom


def _words(page: Element) -> Iterator[ocr_words.Word]:
    for block in page.iterfind(".//{*}TextBlock"):
        turns = ocr_words.quarter_turns(-float(block.get("ROTATION", page.get("ROTATION", 0))))
        for line in block.iterfind("{*}TextLine"):
            strings = line.findall("{*}String")
            texts = [string.attrib["CONTENT"] for string in strings]
            if texts and line.find("{*}HYP") is not None:
                texts[-1] += "-"
            if all("HPOS" in string.attrib for string in strings):
                for text, string in zip(texts, strings, strict=True):
                    yield ocr_words.Word(text, _box(string, line), turns)
            else:
                yield ocr_words.Word(" ".join(texts), _box(line), turns)


def _box(element: Element, line: Element | None = None) -> ocr_words.Box:
    """What a word leaves out of its position is that of its line."""
    given = ({} if line is None else line.attrib) | element.attrib
    left, top, width, height = (float(given[key]) for key in ("HPOS", "VPOS", "WIDTH", "HEIGHT"))
    return left, top, left + width, top + height
