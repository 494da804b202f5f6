"""PDFium's functions on plain addresses, which saves making an object for each of many calls."""

import collections
import ctypes
from collections.abc import Callable
from itertools import repeat
from typing import Any

import numpy as np
from pypdfium2 import raw


def address(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


def _plain(function: Any, result: Any = ctypes.c_int) -> Callable[..., Any]:
    """Takes Python's integers for C's, and `handle(...)` for pointers: the quickest conversions."""
    call = ctypes.PYFUNCTYPE(result)(address(function))
    call.argtypes = None  # type: ignore[assignment]
    return call


def _by_address(function: Any, result: Any, *arguments: Any) -> Callable[..., Any]:
    return ctypes.PYFUNCTYPE(result, *arguments)(address(function))


handle = ctypes.c_void_p.from_param
_POINTER, _INT = ctypes.c_void_p, ctypes.c_int
_ADDRESS = ctypes.c_size_t

character_code = _plain(raw.FPDFText_GetUnicode, ctypes.c_uint)
character_run = _plain(raw.FPDFText_GetTextObject, _ADDRESS)
character_box = _plain(raw.FPDFText_GetLooseCharBox)
character_ink = _plain(raw.FPDFText_GetCharBox)
character_matrix = _plain(raw.FPDFText_GetMatrix)
character_size = _plain(raw.FPDFText_GetFontSize, ctypes.c_double)
is_inferred = _plain(raw.FPDFText_IsGenerated)
page_object = _plain(raw.FPDFPage_GetObject, _ADDRESS)
form_object = _plain(raw.FPDFFormObj_GetObject, _ADDRESS)
form_size = _by_address(raw.FPDFFormObj_CountObjects, _INT, _POINTER)
run_font = _by_address(raw.FPDFTextObj_GetFont, _ADDRESS, _POINTER)
run_mode = _by_address(raw.FPDFTextObj_GetTextRenderMode, _INT, _POINTER)
object_type = _by_address(raw.FPDFPageObj_GetType, _INT, _POINTER)
set_active = _by_address(raw.FPDFPageObj_SetIsActive, _INT, _POINTER, _INT)
_object_bounds = _by_address(raw.FPDFPageObj_GetBounds, _INT, *[_POINTER] * 5)

# Pointers to the cells of one buffer, made once: making them costs more than the calls do.
_BATCH = 1024
_buffer = np.zeros((_BATCH, 4), np.float64)
_cells = [handle(_buffer.ctypes.data + 8 * cell) for cell in range(4 * _BATCH)]


def gathered(function: Callable[..., Any], text: Any, indices: list[int], outputs: int) -> bytes:
    """The 32 bytes that a function writes for each character, through 1 or 4 pointers."""
    parts = []
    for start in range(0, len(indices), _BATCH):
        batch = indices[start : start + _BATCH]
        pointers = (_cells[output::4] for output in range(outputs))
        collections.deque(map(function, repeat(text), batch, *pointers), maxlen=0)
        parts.append(_buffer[: len(batch)].tobytes())
    return b"".join(parts)


def bounds(page_object: int) -> list[float]:
    """Left, bottom, right and top, in the space of the page or form that holds the object."""
    edges = (ctypes.c_float * 4)()
    _object_bounds(page_object, *range(ctypes.addressof(edges), ctypes.addressof(edges) + 16, 4))
    return edges[:]
