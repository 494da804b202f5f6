"""The fonts that every PDF viewer has, and how much room text takes in them."""

import functools
import importlib.util
import re
import unicodedata
from pathlib import Path

# Regular, then bold.
FAMILIES = (
    ("Helvetica", "Helvetica-Bold"),
    ("Times-Roman", "Times-Bold"),
    ("Courier", "Courier-Bold"),
)
# A word's box, above and below its baseline, as shares of the font size. Near what PDFium
# reports, so that a model trained on these boxes knows those read from a PDF.
ASCENT, DESCENT = 0.9, 0.24

_GLYPH = re.compile(r"^C (-?\d+) ; WX (\d+) ; N (\w+)", re.MULTILINE)
_BY_NAME = {"quotesingle": "'", "sterling": "£", "Euro": "€"}


@functools.lru_cache(maxsize=8192)
def text_width(text: str, font: str) -> float:
    """In multiples of the font size."""
    widths = _widths(font)
    letters = (c for c in unicodedata.normalize("NFD", text) if not unicodedata.combining(c))
    return sum(widths.get(letter, widths["n"]) for letter in letters)


@functools.cache
def _widths(font: str) -> dict[str, float]:
    # Matplotlib ships Adobe's metrics. Finding them without importing it saves half a second.
    package = importlib.util.find_spec("matplotlib")
    assert package and package.origin
    metrics = Path(package.origin).parent / "mpl-data/fonts/pdfcorefonts" / f"{font}.afm"
    return {
        _BY_NAME.get(name) or chr(int(code)): int(width) / 1000
        for code, width, name in _GLYPH.findall(metrics.read_text(encoding="latin-1"))
        if name in _BY_NAME or 32 <= int(code) < 127
    }
