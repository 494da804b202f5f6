"""PDF files, through PDFium. It is not thread-safe: read in parallel with processes."""

import contextlib
from collections.abc import Iterator

import pypdfium2 as pdfium

from layoutlm_jax.document import Page
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike
from layoutlm_jax.readers import limits, text_layer


def read_pages(path: PathLike) -> Iterator[Page]:
    """The text layer of each page, in the order in which the file draws it. Sizes are in points."""
    with opened(path) as document:
        for number, source in pages(document):
            yield text_layer.read(source, number)


def pages(document: pdfium.PdfDocument) -> Iterator[tuple[int, pdfium.PdfPage]]:
    """Each page with its number, open until the next one is asked for."""
    for index in range(len(document)):
        if document.formenv:
            # What was typed into a form is no part of the text layer until it is flattened.
            with contextlib.closing(document[index]) as form:
                pdfium.raw.FPDFPage_Flatten(form, pdfium.raw.FLAT_NORMALDISPLAY)
        with contextlib.closing(document[index]) as page:
            if not min(page.get_size()) >= 1:
                raise LayoutLMError(f"page {index + 1} is cropped to nothing. Undo the crop.")
            yield index + 1, page


@contextlib.contextmanager
def opened(path: PathLike) -> Iterator[pdfium.PdfDocument]:
    """The open file. PDFium's errors, also those within the block, become LayoutLMErrors."""
    with limits.naming(path):
        try:
            with contextlib.closing(pdfium.PdfDocument(limits.read_bytes(path))) as document:
                document.init_forms()
                limits.check_pages(len(document))
                yield document
        except pdfium.PdfiumError as error:
            if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
                raise LayoutLMError("the PDF needs a password. Save a copy without one.") from error
            raise LayoutLMError(
                "the file is damaged, cut off or not a PDF. Copy or export it again."
            ) from error
