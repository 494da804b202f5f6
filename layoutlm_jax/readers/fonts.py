"""What a PDF font is called, and whether it is bold or italic."""

import ctypes
import re
import struct

from pypdfium2 import raw

_BOLD_NAME = re.compile(r"bold|black|heavy|demi|-bd|-medi(ital)?$|^cmbx|^sfbx", re.IGNORECASE)
_ITALIC_NAME = re.compile(r"(?i:ital|-obl|obli|kursiv|^cmti)|[a-z-]It(MT)?$")
# Printer drivers name fonts "CIDFont+F1" or "TT5F3t00".
_SERIAL_NAME = re.compile(r"^(CIDFont\+)?F\d+$|^TT\w+t00$|^$")
_ITALIC_FLAG, _FORCE_BOLD_FLAG = 1 << 6, 1 << 18


def describe(address: int) -> tuple[str, bool, bool]:
    """The name, without its subset prefix, then bold and italic.

    PDFium's weight is not used: it is guessed from stem widths, which files state at random.
    """
    font, buffer = ctypes.cast(address, raw.FPDF_FONT), ctypes.create_string_buffer(256)
    raw.FPDFFont_GetBaseFontName(font, buffer, len(buffer))
    name = re.sub(r"^[A-Z]{6}\+", "", buffer.value.decode(errors="replace"))
    flags = max(raw.FPDFFont_GetFlags(font), 0)
    style = _true_type_style(_program(font)) if _SERIAL_NAME.match(name) else 0
    bold = _BOLD_NAME.search(name) or flags & _FORCE_BOLD_FLAG or style & 1
    italic = _ITALIC_NAME.search(name) or flags & _ITALIC_FLAG or style & 2
    return name, bool(bold), bool(italic)


def lacks_ideographs(address: int) -> bool:
    """Whether it is a Chinese, Japanese or Korean font whose glyphs the file leaves out."""
    font, width = ctypes.cast(address, raw.FPDF_FONT), ctypes.c_float()
    if raw.FPDFFont_GetIsEmbedded(font) == 1:
        return False
    return bool(raw.FPDFFont_GetGlyphWidth(font, ord("一"), 1, width)) and width.value > 0.9


def _program(font: raw.FPDF_FONT) -> bytes:
    size = ctypes.c_size_t()
    if raw.FPDFFont_GetIsEmbedded(font) != 1 or not raw.FPDFFont_GetFontData(font, None, 0, size):
        return b""
    program = (ctypes.c_uint8 * size.value)()
    raw.FPDFFont_GetFontData(font, program, size.value, size)
    return bytes(program)


def _true_type_style(program: bytes) -> int:
    """macStyle, from the table "head": 1 is bold and 2 is italic. 0 for other kinds of font."""
    entry = program.find(b"head", 12, 1024)
    if entry % 16 != 12:
        return 0
    try:
        (table,) = struct.unpack_from(">I", program, entry + 8)
        return struct.unpack_from(">H", program, table + 44)[0]
    except struct.error:
        return 0
