"""From a PDF, a scan or OCR output to blocks in reading order, with all that is known of them."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import numpy as np

from layoutlm_jax.document import Page
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike
from layoutlm_jax.readers import font_maps, formats, limits, mixed_pages, pdf, pictures
from layoutlm_jax.readers.canvas import Canvas
from layoutlm_jax.readers.text_layer import OCR_FONT
from layoutlm_jax.titles import looks, ocr_styles, pieces, printed_contents
from layoutlm_jax.titles.blocks import Block
from layoutlm_jax.titles.context import in_context
from layoutlm_jax.titles.ocr_styles import Scan
from layoutlm_jax.titles.segmentation import page_blocks

log = logging.getLogger(__name__)

# A page with more typed words is no scan with a stamp.
STAMP_WORDS = 20


def read_blocks(path: PathLike, language: str = "eng") -> list[Block]:
    """`language` is Tesseract's, for pages that need OCR."""
    blocks: list[Block] = []
    scans: list[Scan] = []
    if is_pdf(path):
        reader = _PdfReader(os.fspath(path), language, blocks, scans)
        for _ in pdf.read_pages(path, reader.add):
            pass
        reader.report()
    else:
        scans += _scans(path, language)
    for page in ocr_styles.styled(scans):
        blocks += page_blocks(page)
    if not blocks:
        raise LayoutLMError(
            f"{path} has no readable text, which titles are found by. If it is a scan, OCR found "
            "nothing: check --language, or scan it again."
        )
    return understood(sorted(blocks, key=lambda block: block.page))


def understood(blocks: Sequence[Block]) -> list[Block]:
    """One document's bare blocks, with their context and their entries in the printed contents."""
    return printed_contents.located(pieces.with_labels_joined(in_context(blocks)))


def is_pdf(path: PathLike) -> bool:
    """Downloads often lack the suffix, so whatever is not named as another format is one."""
    suffix = PurePath(os.fspath(path)).suffix.lower()
    return suffix == ".pdf" or suffix not in formats.SUFFIXES


class _PdfReader:
    """Turns each page into blocks while it is open. Scans wait, to be sized together."""

    def __init__(self, name: str, language: str, blocks: list[Block], scans: list[Scan]) -> None:
        self.name, self.language, self.blocks, self.scans = name, language, blocks, scans
        self.unread: list[int] = []
        self.cause = ""

    def add(self, page: Page, canvas: Canvas) -> Page:
        garbled, typed = font_maps.is_garbled(page), page
        recognised = 2 * sum(style.font == OCR_FONT for style in page.styles) > len(page.words)
        if garbled or (not recognised and len(page.words) <= STAMP_WORDS and _shows_text(canvas)):
            try:
                page = mixed_pages.with_ocr(page, canvas, self.language, garbled=garbled)
            except limits.SetupError as error:
                self.unread.append(page.number)
                self.cause = str(error)
                if garbled:
                    return page
        if recognised or len(page.words) > len(typed.words) or garbled:
            scale = 2 * canvas.scale
            pixels = canvas.render(canvas.runs if garbled else (), canvas.box, scale)
            self.scans.append(ocr_styles.measured(page, pixels))
        else:
            self.blocks += page_blocks(typed, looks.of_words(typed, canvas))
        return page

    def report(self) -> None:
        if self.unread:
            message = (
                f"{self.name}: no readable text on {len(self.unread)} page(s), first on page "
                f"{self.unread[0]}: {self.cause}"
            )
            if not (self.blocks or self.scans):
                raise LayoutLMError(message)
            log.warning("%s", message)


def _shows_text(canvas: Canvas) -> bool:
    """OCR takes a hundred times as long as a text layer does, and most such pages are photos."""
    if not np.ptp(canvas.background):
        return False
    from layoutlm_jax.readers import lettering  # SciPy is slow to import.

    return lettering.holds_text(canvas, canvas.box)


def _scans(path: PathLike, language: str) -> Iterator[Scan]:
    pages = formats.read(path, language=language, word_order="given").pages
    if PurePath(os.fspath(path)).suffix.lower() in pictures.SUFFIXES:
        for page, picture in zip(pages, pictures.frames(path), strict=True):
            yield ocr_styles.measured(ocr_styles.on_paper(page), np.asarray(picture.convert("L")))
    else:
        yield from (ocr_styles.measured(ocr_styles.on_paper(page), None) for page in pages)
