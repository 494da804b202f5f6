"""What was typed onto a PDF page or into its form, made part of the page so that it is read."""

import contextlib
import ctypes
import re
import textwrap
from collections.abc import Iterator

import pypdfium2 as pdfium
from pypdfium2 import raw

from layoutlm_jax.readers import pdfium_calls as calls
from layoutlm_jax.readers.widgets import wide_string

_NEVER_DRAWN = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
_NORMAL = raw.FPDF_ANNOT_APPEARANCEMODE_NORMAL


@contextlib.contextmanager
def flattened(
    document: pdfium.PdfDocument, index: int, content: bytes
) -> Iterator[tuple[pdfium.PdfPage, list[str]]]:
    """The open page with its annotations as content, and warnings. `content` is the whole file."""
    with contextlib.ExitStack() as stack:
        warnings: list[str] = []
        page = stack.enter_context(contextlib.closing(document[index]))
        if _prepare(page, warnings):
            before = _first_objects(page)
            page = stack.enter_context(
                contextlib.closing(_flatten(document, index, page, warnings))
            )
            if _first_objects(page)[: len(before)] != before:
                # Flattening loses fonts and pictures that the page inherits. A copy owns them.
                fresh = stack.enter_context(contextlib.closing(pdfium.PdfDocument(content)))
                fresh.init_forms()
                fresh[index].close()  # Gives the fields their appearances.
                copy = stack.enter_context(contextlib.closing(pdfium.PdfDocument.new()))
                copy.import_pages(fresh, [index])
                _prepare(page := copy[0], [])
                page = _flatten(copy, 0, page, [])
        yield page, warnings


def _flatten(
    document: pdfium.PdfDocument, index: int, page: pdfium.PdfPage, warnings: list[str]
) -> pdfium.PdfPage:
    """Closes the page, and opens it again. The file stays as it is."""
    # Flattening forgets a size that the page inherits, and takes US Letter.
    box = page.get_bbox()
    page.set_mediabox(*box)
    page.set_cropbox(*box)
    if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_FAIL:
        warnings.append("The page's form fields and annotations could not be read.")
    page.close()
    return document[index]


def _first_objects(page: pdfium.PdfPage) -> list[list[float]]:
    """Enough of the page's content to tell whether it changed."""
    count, handle = min(raw.FPDFPage_CountObjects(page), 500), calls.handle(calls.address(page.raw))
    return [calls.bounds(calls.page_object(handle, index)) for index in range(count)]


def _prepare(page: pdfium.PdfPage, warnings: list[str]) -> bool:
    """Readies each annotation for flattening, and tells whether there is any to draw."""
    drawn = False
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind, flags = raw.FPDFAnnot_GetSubtype(annotation), raw.FPDFAnnot_GetFlags(annotation)
        if flags & (raw.FPDF_ANNOT_FLAG_NOVIEW | raw.FPDF_ANNOT_FLAG_HIDDEN):
            raw.FPDFAnnot_SetFlags(annotation, flags | raw.FPDF_ANNOT_FLAG_HIDDEN)
        elif annotation and kind not in _NEVER_DRAWN:
            drawn = True
            if not raw.FPDFAnnot_HasKey(annotation, b"AP") and (text := _typed(annotation, kind)):
                _draw(annotation, text, warnings)
        raw.FPDFPage_CloseAnnot(annotation)
    return drawn


def _typed(annotation: raw.FPDF_ANNOTATION, kind: int) -> str:
    if kind == raw.FPDF_ANNOT_FREETEXT:
        return _string(annotation, b"Contents")
    is_text_field = kind == raw.FPDF_ANNOT_WIDGET and _string(annotation, b"FT") in ("Tx", "Ch")
    return _string(annotation, b"V") if is_text_field else ""


def _string(annotation: raw.FPDF_ANNOTATION, key: bytes) -> str:
    return wide_string(raw.FPDFAnnot_GetStringValue, annotation, key)


def _draw(annotation: raw.FPDF_ANNOTATION, text: str, warnings: list[str]) -> None:
    """Viewers set text that comes with no appearance themselves. PDFium does so only in forms."""
    box = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, box)
    (left, right), (bottom, top) = sorted((box.left, box.right)), sorted((box.bottom, box.top))
    stated = re.search(r"(\d+\.?\d*)\s+Tf", _string(annotation, b"DA"))
    size = (float(stated[1]) if stated else 0) or 10
    columns = max(int(min((right - left) / (0.5 * size), 1000)), 1)
    lines = [
        line
        for paragraph in text.splitlines()
        for line in textwrap.wrap(paragraph, columns, break_long_words=False)
    ]
    if not lines:
        return
    # Small enough for all of it to fit.
    size = min(size, (top - bottom) / (1.2 * len(lines)))
    size = min(size, (right - left) / (0.6 * max(map(len, lines))))
    encoded = [line.encode("cp1252", "replace") for line in lines]
    if [line.decode("cp1252") for line in encoded] != lines:
        warnings.append(f'Some letters of the annotation "{text[:60]}" could not be read.')
    # A font that the page does not name is Helvetica to PDFium.
    content = f"BT 0 g /Typed {size:f} Tf {1.2 * size:f} TL {left + 1:f} {top + 0.2 * size:f} Td "
    content += "".join(f"T* <{line.hex()}> Tj " for line in encoded) + "ET\0"
    wide = ctypes.create_string_buffer(content.encode("utf-16-le"))
    raw.FPDFAnnot_SetAP(annotation, _NORMAL, ctypes.cast(wide, raw.FPDF_WIDESTRING))
