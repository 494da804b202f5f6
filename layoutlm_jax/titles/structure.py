"""What a PDF says of its own structure: the heading tags of a tagged file, and links to pages."""

import ctypes
import itertools
import re
from collections.abc import Iterator

import numpy as np
from pypdfium2 import raw

from layoutlm_jax.readers import geometry
from layoutlm_jax.readers.canvas import Canvas

# A heading's level, and its number on the page.
Tag = tuple[int, int]

_UNTAGGED = 0, 0
MAX_DEPTH = 40
MAX_LINKS = 1000
_HEADING = re.compile(r"H([1-9]?)")
# These hold no heading, and most of a file's tags.
_PASSED_OVER = {"P", "Table", "Figure", "TOC", "Note", "Link"}


def headings(canvas: Canvas) -> list[Tag]:
    """For each word, the heading tag that it is in."""
    tree = raw.FPDF_StructTree_GetForPage(canvas.page)
    tags: dict[int, Tag] = {}
    if tree:
        serials = itertools.count(1)
        for index in range(raw.FPDF_StructTree_CountChildren(tree)):
            if element := raw.FPDF_StructTree_GetChildAtIndex(tree, index):
                tags.update(_marked(element, serials))
        raw.FPDF_StructTree_Close(tree)
    if not tags:
        return [_UNTAGGED] * len(canvas.word_runs)
    marks = {
        run: raw.FPDFPageObj_GetMarkedContentID(ctypes.cast(run, raw.FPDF_PAGEOBJECT))
        for run in set(canvas.word_runs)
    }
    return [tags.get(marks[run], _UNTAGGED) for run in canvas.word_runs]


def _marked(
    element: raw.FPDF_STRUCTELEMENT,
    serials: Iterator[int],
    tag: Tag = _UNTAGGED,
    sections: int = 0,
    depth: int = 0,
) -> Iterator[tuple[int, Tag]]:
    """The id of each piece of the page's content that is in a heading, with that heading."""
    name = (ctypes.c_char * 64)()
    raw.FPDF_StructElement_GetType(element, name, len(name))
    kind = name.raw.decode("utf-16-le", "replace").rstrip("\0")
    if heading := _HEADING.fullmatch(kind):
        tag = int(heading[1] or max(sections, 1)), next(serials)
    if depth > MAX_DEPTH or (kind in _PASSED_OVER and tag == _UNTAGGED):
        return
    for index in range(raw.FPDF_StructElement_CountChildren(element)):
        if child := raw.FPDF_StructElement_GetChildAtIndex(element, index):
            yield from _marked(child, serials, tag, sections + (kind == "Sect"), depth + 1)
        elif tag != _UNTAGGED:
            mark = raw.FPDF_StructElement_GetChildMarkedContentID(element, index)
            if mark >= 0:
                yield mark, tag


def link_targets(canvas: Canvas, boxes: np.ndarray) -> list[int]:
    """For each box, in points, the page of this file that a link on it leads to, or 0."""
    targets, middles = np.zeros(len(boxes), int), geometry.middles(boxes)
    document, place, link = canvas.page.pdf, ctypes.c_int(), raw.FPDF_LINK()
    for _ in range(MAX_LINKS):
        if not raw.FPDFLink_Enumerate(canvas.page, place, link):
            break
        target, area = raw.FPDFLink_GetDest(document, link), raw.FS_RECTF()
        if target and raw.FPDFLink_GetAnnotRect(link, area):
            shown = canvas.as_shown(np.array([[area.left, area.bottom, area.right, area.top]]))
            number = raw.FPDFDest_GetDestPageIndex(document, target) + 1
            targets[geometry.inside(middles, shown)] = number
    return targets.tolist()
