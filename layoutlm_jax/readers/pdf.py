"""PDF files, through PDFium. It is not thread-safe: read in parallel with processes."""

import contextlib
import dataclasses
import io
import logging
from collections.abc import Callable, Iterator

import pypdfium2 as pdfium

from layoutlm_jax.document import Page
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike
from layoutlm_jax.readers import annotations, limits, text_layer
from layoutlm_jax.readers.canvas import Canvas

# No paper is smaller, in points. Such a page may be measured in a larger unit.
_SMALL_PAGE = 200

# Static XFA forms, such as tax forms, are read in full, so its advice to rebuild PDFium misleads.
logging.getLogger(pdfium.PdfDocument.__module__).addFilter(lambda x: "XFA" not in x.getMessage())


def read_pages(
    path: PathLike, complete: Callable[[Page, Canvas], Page] | None = None
) -> Iterator[Page]:
    """The text layer of each page, in the order in which the file draws it. Sizes are in points.

    `complete` may add to each page while it is still open.
    """
    with limits.naming(path):
        content = limits.read_bytes(path)
    with opened(path, content) as document:
        if document.get_formtype() == pdfium.raw.FORMTYPE_XFA_FULL:
            raise LayoutLMError(
                "this is a dynamic XFA form, whose pages are only a placeholder. "
                "Open it in Adobe Reader, print it to PDF, and use that copy."
            )
        units = _user_units(document, content)
        for index in range(len(document)):
            with annotations.flattened(document, index, content) as (source, warnings):
                unit = units.get(index, 1.0)
                if not min(source.get_size()) * unit >= 1:
                    raise LayoutLMError(f"page {index + 1} is cropped to nothing. Undo the crop.")
                canvas = Canvas(source, unit)
                page = text_layer.read(canvas, index + 1)
                if warnings:
                    page = dataclasses.replace(page, warnings=(*warnings, *page.warnings))
                yield complete(page, canvas) if complete else page


def _user_units(document: pdfium.PdfDocument, content: bytes) -> dict[int, float]:
    """Points to the unit, by page. PDFium does not tell; pypdf is slow, so it is seldom asked."""
    sizes = map(document.get_page_size, range(len(document)))
    if b"/UserUnit" not in content and all(max(size) >= _SMALL_PAGE for size in sizes):
        return {}
    import pypdf

    try:
        units = [float(page.user_unit) for page in pypdf.PdfReader(io.BytesIO(content)).pages]
    except Exception:  # It answers damage that PDFium gets past with errors of many kinds.
        return {}
    return {index: unit for index, unit in enumerate(units) if 0 < unit <= 75_000}


@contextlib.contextmanager
def opened(path: PathLike, content: bytes | None = None) -> Iterator[pdfium.PdfDocument]:
    """The open file. PDFium's errors, also those within the block, become LayoutLMErrors."""
    with limits.naming(path):
        try:
            content = content or limits.read_bytes(path)
            with contextlib.closing(pdfium.PdfDocument(content)) as document:
                document.init_forms()
                limits.check_pages(len(document))
                yield document
        except pdfium.PdfiumError as error:
            if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
                raise LayoutLMError("the PDF needs a password. Save a copy without one.") from error
            raise LayoutLMError(
                "the file is damaged, cut off or not a PDF. Copy or export it again."
            ) from error
