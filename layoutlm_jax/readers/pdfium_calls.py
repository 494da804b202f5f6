"""PDFium's functions on plain addresses, which saves making an object for each of many calls."""

import ctypes
from collections.abc import Callable, Iterable
from itertools import islice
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
object_type = _plain(raw.FPDFPageObj_GetType)
set_active = _plain(raw.FPDFPageObj_SetIsActive)
_fill_colour = _plain(raw.FPDFPageObj_GetFillColor)
_mark_count = _plain(raw.FPDFPageObj_CountMarks)
_object_bounds = _plain(raw.FPDFPageObj_GetBounds)

# Pointers to the cells of one buffer, made once: making them costs more than the calls do.
_BATCH = 1024
_buffer = np.zeros((_BATCH, 4), np.float64)
_cells = [
    [handle(_buffer.ctypes.data + 32 * row + 8 * column) for row in range(_BATCH)]
    for column in range(4)
]
_edges = (ctypes.c_float * 4)()
_edge_cells = [ctypes.byref(_edges, 4 * edge) for edge in range(4)]


def gathered(function: Callable[..., Any], outputs: int, *arguments: Iterable[Any]) -> bytes:
    """The 32 bytes that each call writes, through 1 or 4 pointers that follow its arguments."""
    parts, sources = [], list(map(iter, arguments))
    while count := len(
        list(map(function, *(islice(s, _BATCH) for s in sources), *_cells[:outputs]))
    ):
        parts.append(_buffer[:count].tobytes())
    return b"".join(parts)


def paints(objects: list[int]) -> np.ndarray:
    """Rows of red, green, blue and opacity, and of how many marks, such as layers, each is in."""
    handles = list(map(handle, objects))
    colours = np.frombuffer(gathered(_fill_colour, 4, handles), np.uint32).reshape(-1, 8)[:, ::2]
    return np.vstack([colours.T, np.fromiter(map(_mark_count, handles), int, len(handles))])


def bounds(page_object: int) -> list[float]:
    """Left, bottom, right and top, in the space of the page or form that holds the object."""
    _object_bounds(handle(page_object), *_edge_cells)
    return _edges[:]
