"""Scans, photos and PDF pages whose text layer is of no use, through Tesseract."""

import dataclasses
import io
import logging
import math
import os
import re
import subprocess
from collections.abc import Iterator

import pypdfium2 as pdfium
from PIL import Image

from layoutlm_jax.document import Page
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike
from layoutlm_jax.readers import hocr, limits, pdf, pictures, text_layer

log = logging.getLogger(__name__)

# Tesseract reads small print far better once a page has about this many pixels, and no better
# beyond the second number.
FEWEST_PIXELS, MOST_PIXELS = 5_000_000, 16_000_000
MAX_SIDE = 32_000  # Tesseract's own limit.
MAX_SECONDS = 600
# A scan may carry this many words of real text: a fax header, a stamp, a page number.
STAMP_WORDS = 40
# Control codes, private codes and U+FFFD: what a font with no map to Unicode yields.
_UNREADABLE = re.compile("[\x00-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
# Letters mapped to other letters or to signs. Codes and serial numbers can look the same.
_UNSPEAKABLE = re.compile(r"(?i)[b-df-hj-np-tv-xz]{5}|^[^aeiouy\x80-\uffff]*$")
_WORD_LIKE = re.compile(r"""[A-Za-z]{3}|[!"#&'*;<=>?@\\^]{2}""")


def read_picture(path: PathLike, language: str) -> Iterator[Page]:
    for number, picture in enumerate(pictures.frames(path), 1):
        width, height = picture.size
        scale = _scale(width, height, wanted=1)
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        page = recognise(picture.convert("L").resize(size, Image.Resampling.LANCZOS), language)
        yield dataclasses.replace(page, number=number, width=width, height=height)


def read_pdf(path: PathLike, language: str) -> Iterator[Page]:
    """Each page's text layer, or its OCR where that layer is missing, garbled or only a stamp."""
    with pdf.opened(path) as document:
        for number, source in pdf.pages(document):
            page = text_layer.read(source, number)
            try:
                page = _mended(page, source, os.fspath(path), language)
            except limits.SetupError as error:
                if not page.words:
                    raise limits.SetupError(
                        f"page {number} has no text layer, and {error}"
                    ) from error
                log.warning("%s, page %d: text may be missing, as %s", path, number, error)
            yield page


def is_garbled(page: Page) -> bool:
    """Whether many words are unreadable. Lone symbols, such as bullets, do not count."""
    words = [word for word in page.words if len(word) > 1] or page.words
    return sum(bool(_UNREADABLE.search(word[1:] or word)) for word in words) > len(words) / 5


def _is_gibberish(page: Page) -> bool:
    words = {word for word in page.words if len(word) > 3 and _WORD_LIKE.search(word)}
    return len(words) >= 10 and sum(bool(_UNSPEAKABLE.search(w)) for w in words) > len(words) / 2


def recognise(picture: Image.Image, language: str) -> Page:
    """The words of a grey picture. Tesseract finds out which way up it is."""
    if not re.fullmatch(r"\w[\w/+]*", language):
        raise limits.SetupError(f'"{language}" is no language code. Try "eng" or "fra+eng".')
    pixels = io.BytesIO()
    picture.save(pixels, "PPM")
    options = ["-l", language, "--psm", "1", "--dpi", "300", "-c", "tessedit_create_hocr=1"]
    try:
        result = subprocess.run(
            ["tesseract", "stdin", "stdout", *options],
            input=pixels.getvalue(),
            capture_output=True,
            timeout=MAX_SECONDS,
            # Its threads gain little, and fight with those of other readers and the model.
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        )
    except FileNotFoundError as error:
        raise limits.SetupError(
            "OCR needs Tesseract, which is not installed. "
            'Run "apt install tesseract-ocr" or "brew install tesseract".'
        ) from error
    except subprocess.TimeoutExpired as error:
        raise LayoutLMError(f"OCR of one page took over {MAX_SECONDS} s. Scan it again.") from error
    complaints = result.stderr.decode(errors="replace").strip()
    if missing := re.search(r"Failed loading language '(?!osd')(.+)'", complaints):
        raise limits.SetupError(
            f'Tesseract lacks the language "{missing[1]}". Codes have three letters, as in "fra"; '
            'install one with "apt install tesseract-ocr-CODE" or "brew install tesseract-lang".'
        )
    pages = [] if result.returncode else hocr.parse(result.stdout)
    if not pages:
        raise LayoutLMError(f"Tesseract failed: {complaints[-200:]}")
    return pages[0]


def _mended(page: Page, source: pdfium.PdfPage, name: str, language: str) -> Page:
    garbled = is_garbled(page)
    if garbled:
        log.warning("%s, page %d: the text layer is garbled; trying OCR.", name, page.number)
    elif _is_gibberish(page):
        log.warning(
            "%s, page %d: the text layer may be garbled. If the page shows other text than it "
            "yields, save it as a picture.",
            *(name, page.number),
        )
        return page
    elif page.words and (len(page.words) > STAMP_WORDS or _picture_share(source) < 0.5):
        return page
    picture = pictures.render(source, _scale(page.width, page.height, 300 / 72)).convert("L")
    if picture.entropy() == 0:
        return page
    seen = recognise(picture, language)
    # Real text on a letterhead is exact; OCR must find much more to be worth its errors.
    if not garbled and len(seen.words) <= 1.5 * len(page.words):
        return page
    return dataclasses.replace(seen, number=page.number, width=page.width, height=page.height)


def _picture_share(page: pdfium.PdfPage) -> float:
    """How much of the page its pictures cover."""
    area = 0.0
    for image in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
        matrix, part = image.get_matrix(), image
        while part := part.container:
            matrix = matrix.multiply(part.get_matrix())
        area += abs(matrix.a * matrix.d - matrix.b * matrix.c)
    return area / math.prod(page.get_size())


def _scale(width: float, height: float, wanted: float) -> float:
    """The scale nearest to `wanted` that suits Tesseract."""
    fewest, most = (math.sqrt(pixels / (width * height)) for pixels in (FEWEST_PIXELS, MOST_PIXELS))
    return min(max(wanted, min(fewest, 3 * wanted)), most, MAX_SIDE / max(width, height))
