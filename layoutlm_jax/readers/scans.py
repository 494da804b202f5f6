"""Scans and photos, through Tesseract."""

import dataclasses
import io
import math
import os
import re
import subprocess
from collections.abc import Iterator

import numpy as np
from PIL import Image

from layoutlm_jax.document import GRID, Page
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike
from layoutlm_jax.readers import geometry, hocr, limits, pictures

# Tesseract reads small print far better once a page has about this many pixels, and no better
# beyond the second number.
FEWEST_PIXELS, MOST_PIXELS = 5_000_000, 16_000_000
MAX_SIDE = 32_000  # Tesseract's own limit.
MAX_SECONDS = 600
# Of 100: the confidence that a word needs which only a second look finds.
SURE = 70
# Its page segmentation modes. In the first, it finds out which way up the picture is.
_WHOLE_PAGE, _SCATTERED = "1", "11"


def read_picture(path: PathLike, language: str) -> Iterator[Page]:
    for number, picture in enumerate(pictures.frames(path), 1):
        width, height = picture.size
        scale = suitable_scale(width, height, wanted=1)
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        page = recognise(picture.convert("L").resize(size, Image.Resampling.LANCZOS), language)
        yield dataclasses.replace(page, number=number, width=width, height=height)


def recognise(picture: Image.Image, language: str) -> Page:
    """The words of a grey picture. It is cleaned and straightened, but boxes are on it as given."""
    from layoutlm_jax.readers import scan_cleaning  # SciPy is slow to import.

    straight, tilt = scan_cleaning.prepared(picture)
    page = _tesseract(straight, language, _WHOLE_PAGE)
    # Its layout analysis drops lone figures and whole rows without a word.
    level = page.words and not any(page.turns)
    if level and (
        rest := scan_cleaning.unread(straight, page.boxes * np.tile(straight.size, 2) / GRID)
    ):
        more = _tesseract(rest, language, _SCATTERED, SURE)
        words, boxes = [*page.words, *more.words], np.vstack([page.boxes, more.boxes])
        page = dataclasses.replace(page, words=words, boxes=boxes, turns=())
    if not tilt:
        return page
    boxes = geometry.tilted((page.boxes / GRID - 0.5) * np.tile(straight.size, 2), tilt)
    boxes = ((boxes / np.tile(picture.size, 2) + 0.5) * GRID).round().clip(0, GRID)
    width, height = picture.size
    return dataclasses.replace(page, boxes=boxes, tilt=tilt + page.tilt, width=width, height=height)


def _tesseract(picture: Image.Image, language: str, mode: str, least_confidence: int = -1) -> Page:
    if not re.fullmatch(r"\w[\w/+]*", language):
        raise limits.SetupError(f'"{language}" is no language code. Try "eng" or "fra+eng".')
    pixels = io.BytesIO()
    picture.save(pixels, "PPM")
    options = ["-l", language, "--psm", mode, "--dpi", "300", "-c", "tessedit_create_hocr=1"]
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
    pages = [] if result.returncode else hocr.parse(result.stdout, least_confidence)
    if not pages:
        raise LayoutLMError(f"Tesseract failed: {complaints[-200:]}")
    return pages[0]


def suitable_scale(width: float, height: float, wanted: float) -> float:
    """The scale nearest to `wanted` that suits Tesseract."""
    fewest, most = (math.sqrt(pixels / (width * height)) for pixels in (FEWEST_PIXELS, MOST_PIXELS))
    return min(max(wanted, min(fewest, 3 * wanted)), most, MAX_SIDE / max(width, height))
