"""Any supported file as a Document."""

import contextlib
import functools
import itertools
import json
import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any

from etils import epath

from layoutlm_jax.document import Document, Page
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike, absolute
from layoutlm_jax.readers import (
    alto,
    azure,
    docile_ocr,
    document_ai,
    google_vision,
    hocr,
    limits,
    mixed_pages,
    page_json,
    pictures,
    scans,
    textract,
)
from layoutlm_jax.readers.reorder import in_reading_order

log = logging.getLogger(__name__)

SUFFIXES = (".pdf", *pictures.SUFFIXES, ".json", ".hocr", ".alto", ".xml")
# Read when named, but not looked for in folders, where most are not hOCR.
_WEB_PAGES = (".html", ".htm", ".xhtml")
# Each has NAME, recognises, parse and completeness, and gets JSON with folded keys.
_SERVICES = (textract, azure, document_ai, google_vision)


def read(
    path: PathLike,
    *,
    language: str = "eng",
    word_order: str = "reading",
    outside_label: str = "other",
) -> Document:
    """Reads a PDF, a scan or photo, OCR output or a page's JSON. The document's id is `path`.

    `language` is Tesseract's, such as "fra+eng". With `word_order="given"`, words keep the file's
    order. `outside_label` is the label, besides O, of words in no field. Any fault in the file is
    a LayoutLMError that names it.
    """
    if word_order not in ("reading", "given"):
        raise limits.SetupError(f'word_order is "reading" or "given", not "{word_order}".')
    name = os.fspath(path)
    with limits.naming(name):
        pages, warnings = _pages(name, language, outside_label)
        limits.check_pages(len(pages))
        if not pages:
            raise LayoutLMError("the file has no pages. Export it again.")
    if not any(page.words for page in pages):
        warnings.append("No text was found.")
    for warning in warnings:
        log.warning("%s: %s", name, warning)
    for page in pages:
        for warning in page.warnings:
            log.info("%s, page %d: %s", name, page.number, warning)
    if word_order == "reading":
        pages = [in_reading_order(page, name) for page in pages]
    return Document(name, pages, warnings=tuple(warnings))


def find_files(paths: Iterable[PathLike]) -> list[epath.Path]:
    """Each named file, and the documents in each named folder and below it, sorted by name."""
    found: list[epath.Path] = []
    entered: set[epath.Path] = set()
    for path in map(epath.Path, paths):
        found += _documents_below(path, entered) if path.is_dir() else [path]
    return list(dict.fromkeys(found))


def _documents_below(folder: epath.Path, entered: set[epath.Path]) -> Iterator[epath.Path]:
    # Links may lead to a folder twice, or in a circle.
    if absolute(folder) in entered:
        return
    entered.add(absolute(folder))
    with limits.naming(folder):
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    for path in paths:
        if path.is_dir():
            yield from _documents_below(path, entered)
        elif path.suffix.lower() in SUFFIXES:
            yield path


def _pages(name: str, language: str, outside_label: str) -> tuple[list[Page], list[str]]:
    """The pages, and warnings about the file as a whole."""
    suffix = PurePath(name).suffix.lower()
    if suffix == ".pdf":
        return list(mixed_pages.read_pdf(name, language)), []
    if suffix in pictures.SUFFIXES:
        return list(scans.read_picture(name, language)), []
    if suffix not in (*SUFFIXES, *_WEB_PAGES):
        limits.check_file(name)
        raise limits.UnknownFormatError(
            f"only these kinds of file are read: {', '.join(SUFFIXES)}."
        )
    content = limits.read_bytes(name)
    if suffix == ".json":
        return _json_pages(content, name, outside_label)
    markup = hocr if suffix in (".hocr", *_WEB_PAGES) or hocr.recognises(content) else alto
    with _parsing(markup.NAME):
        return markup.parse(content), []


def _json_pages(text: bytes, name: str, outside_label: str) -> tuple[list[Page], list[str]]:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise LayoutLMError(
            f"not valid JSON: {error}. If it was cut off, export it again."
        ) from error
    if _is_page(content[0] if isinstance(content, list) and content else content):
        return list(page_json.parse(content, name, outside_label).pages), []
    if _is_docile(content):
        with _parsing("DocILE OCR"):
            return list(docile_ocr.parse(content, name).pages), []
    # Client libraries save the same answer as BlockType, blockType or block_type.
    content = json.loads(text, object_hook=lambda item: {_fold(key): item[key] for key in item})
    for service in _SERVICES:
        with _parsing(service.NAME):
            if service.recognises(content):
                pages, (count, faults) = service.parse(content), service.completeness(content)
                return pages, [*_missing(pages, count), *faults]
    raise limits.UnknownFormatError(
        'this JSON is in no known format: a page with "words" and "boxes", '
        f"{', '.join(service.NAME for service in _SERVICES)} or DocILE OCR."
    )


def _missing(pages: list[Page], count: int) -> Iterator[str]:
    """A warning that names the pages which an answer lacks, of at least `count`."""
    numbers = sorted({0, *(page.number for page in pages)})
    numbers.append(max(numbers[-1], count) + 1)
    gaps = [
        f"{before + 1}" if after == before + 2 else f"{before + 1}-{after - 1}"
        for before, after in itertools.pairwise(numbers)
        if after > before + 1
    ]
    if gaps:
        yield f"The OCR answer lacks page(s) {', '.join(gaps)}. Their values are missing."


@functools.lru_cache(maxsize=1024)
def _fold(key: str) -> str:
    return key.replace("_", "").lower()


def _is_page(content: Any) -> bool:
    """Half a page counts, so that a mistyped key is an error and not a file passed over."""
    marks = {"words", "boxes", "actualboxes", "bboxes"}
    return isinstance(content, dict) and not marks.isdisjoint(map(_fold, content))


def _is_docile(content: Any) -> bool:
    pages = content.get("pages") if isinstance(content, dict) else None
    return isinstance(pages, list) and any(
        isinstance(page, dict) and "page_idx" in page for page in pages
    )


@contextlib.contextmanager
def _parsing(format_name: str) -> Iterator[None]:
    """Lets each parser trust its format: a missing or ill-typed part is reported from here."""
    try:
        yield
    except (
        ArithmeticError,
        AssertionError,
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
        RecursionError,
    ) as error:
        cause = (
            f"{error} is missing" if isinstance(error, KeyError) else "a value is of the wrong kind"
        )
        raise LayoutLMError(
            f"this looks like {format_name}, but {cause}. Export it again."
        ) from error
