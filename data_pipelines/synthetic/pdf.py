"""A generated document as a PDF with a text layer."""

import ctypes
import io

import pypdfium2 as pdfium
from pypdfium2 import raw

from layoutlm_jax.data_pipelines.synthetic import fonts
from layoutlm_jax.document import GRID, Document, Page
from layoutlm_jax.files import PathLike, write_file


def write_pdf(document: Document, path: PathLike) -> None:
    """Every word is stretched to its box. The pages need styles, and sizes in points."""
    write_file(path, pdf_bytes(document))


def pdf_bytes(document: Document) -> bytes:
    content = io.BytesIO()
    with pdfium.PdfDocument.new() as pdf:
        for page in document.pages:
            _draw(pdf, page)
        pdf.save(content)
    return content.getvalue()


def _draw(pdf: pdfium.PdfDocument, page: Page) -> None:
    canvas = pdf.new_page(page.width, page.height)
    # Boxes were rounded down to the grid, so the middle of a grid cell is the best guess.
    boxes = (page.boxes + 0.5) * ([page.width, page.height] * 2) / GRID
    for word, (left, _, right, bottom), style in zip(page.words, boxes, page.styles, strict=True):
        text = raw.FPDFPageObj_NewTextObj(pdf, style.font.encode(), style.size)
        # The space tells readers where the word ends, however near the next one is.
        characters = ctypes.create_string_buffer(f"{word} \0".encode("utf-16-le"))
        raw.FPDFText_SetText(text, ctypes.cast(characters, raw.FPDF_WIDESTRING))
        stretch = (right - left) / (fonts.text_width(word, style.font) * style.size)
        baseline = page.height - bottom + fonts.DESCENT * style.size
        raw.FPDFPageObj_Transform(text, stretch, 0, 0, 1, left, baseline)
        raw.FPDFPage_InsertObject(canvas, text)
    canvas.gen_content()
