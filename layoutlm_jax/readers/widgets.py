"""The fillable fields of a PDF form, with what was entered into them."""

import contextlib
import ctypes
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from layoutlm_jax.document import GRID
from layoutlm_jax.readers.geometry import turned

MOST_WIDGETS = 3000  # On one page.
_HIDDEN = raw.FPDF_ANNOT_FLAG_NOVIEW | raw.FPDF_ANNOT_FLAG_HIDDEN
_PASSWORD = 1 << 13


class Widget(NamedTuple):
    """A place to fill in, with its box on the page's grid. Only a tick box has `ticked`.

    `name` is the tooltip, or else the name that the form's author gave it.
    """

    box: list[int]
    text: str = ""
    ticked: bool | None = None
    name: str = ""
    confidence: float = 1.0  # That it was read right.


def page_widgets(document: pdfium.PdfDocument, index: int) -> list[Widget]:
    """Text typed onto the page as a note counts as a field too."""
    with contextlib.closing(document[index]) as page:
        return [*_widgets(page, document.formenv.raw if document.formenv else None)]


def _widgets(page: pdfium.PdfPage, form: Any) -> Iterator[Widget]:
    for index in range(min(raw.FPDFPage_GetAnnotCount(page), MOST_WIDGETS)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        shown = annotation and not raw.FPDFAnnot_GetFlags(annotation) & _HIDDEN
        widget = _widget(annotation, form, _box(annotation, page)) if shown else None
        raw.FPDFPage_CloseAnnot(annotation)
        if widget and widget.box[0] < widget.box[2] and widget.box[1] < widget.box[3]:
            yield widget


def _widget(annotation: Any, form: Any, box: list[int]) -> Widget | None:
    def entry(key: bytes) -> str:
        return wide_string(raw.FPDFAnnot_GetStringValue, annotation, key)

    kind = raw.FPDFAnnot_GetSubtype(annotation)
    if kind == raw.FPDF_ANNOT_FREETEXT:
        return Widget(box, " ".join(entry(b"Contents").split()))
    if kind != raw.FPDF_ANNOT_WIDGET:
        return None
    # A widget that no form lists is still shown, and then has only its own entries.
    listed = raw.FPDFAnnot_GetFormFieldType(form, annotation) if form else -1
    name, value = entry(b"TU") or entry(b"T"), entry(b"V")
    if listed > 0:
        name = wide_string(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
        name = name or wide_string(raw.FPDFAnnot_GetFormFieldName, form, annotation)
        value = wide_string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
        if raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & _PASSWORD:
            return None
    if listed in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
        value = ", ".join(_chosen(annotation, form)) or value
    elif listed in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON) or (
        listed <= 0 and entry(b"AS")
    ):
        state = entry(b"AS")
        ticked = state != "Off" if state else bool(raw.FPDFAnnot_IsChecked(form, annotation))
        return Widget(box, ticked=ticked, name=name)
    elif listed != raw.FPDF_FORMFIELD_TEXTFIELD and entry(b"FT") not in ("Tx", "Ch"):
        return None
    return Widget(box, " ".join(value.split()), name=name)


def _chosen(annotation: Any, form: Any) -> Iterator[str]:
    """A list's value is a code. These are the words that are shown for it."""
    for option in range(raw.FPDFAnnot_GetOptionCount(form, annotation)):
        if raw.FPDFAnnot_IsOptionSelected(form, annotation, option):
            yield wide_string(raw.FPDFAnnot_GetOptionLabel, form, annotation, option)


def wide_string(getter: Callable[..., int], *arguments: Any) -> str:
    """From one of PDFium's functions that fill a buffer with UTF-16."""
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    getter(*arguments, buffer, size)
    return bytes(buffer)[:-2].decode("utf-16-le", "replace")


def _box(annotation: Any, page: pdfium.PdfPage) -> list[int]:
    rect = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, rect)
    left, bottom, right, top = page.get_bbox()
    xs = sorted((x - left) / max(right - left, 1e-6) for x in (rect.left, rect.right))
    ys = sorted((top - y) / max(top - bottom, 1e-6) for y in (rect.top, rect.bottom))
    box = np.nan_to_num([[xs[0], ys[0], xs[1], ys[1]]]).clip(0, 1) * GRID
    return turned(box, page.get_rotation() // 90, GRID, GRID)[0].round().astype(int).tolist()
