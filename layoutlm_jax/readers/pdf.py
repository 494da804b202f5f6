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
        for number in range(1, len(document) + 1):
            with contextlib.closing(document[number - 1]) as page:
                yield text_layer.read(page, number)


@contextlib.contextmanager
def opened(path: PathLike) -> Iterator[pdfium.PdfDocument]:
    """The open file. PDFium's errors, also those within the block, become LayoutLMErrors."""
    with limits.naming(path):
        try:
            with contextlib.closing(pdfium.PdfDocument(limits.read_bytes(path))) as document:
                limits.check_pages(len(document))
                yield document
        except pdfium.PdfiumError as error:
            if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
                raise LayoutLMError("the PDF needs a password. Save a copy without one.") from error
            raise LayoutLMError(
                "the file is damaged, cut off or not a PDF. Copy or export it again."
            ) from error
