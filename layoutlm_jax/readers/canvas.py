"""An open PDF page, which can be rendered in part, and with any choice of its text."""

import collections
import ctypes
import functools
import math
from collections.abc import Iterable
from itertools import repeat

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from layoutlm_jax.readers import pdfium_calls as calls
from layoutlm_jax.readers.geometry import turned

# A preview has a pixel to the point, as long as that gives between so many pixels.
PREVIEW_PIXELS = 400_000, 4_000_000
_MAX_SIDE = 30_000


class Canvas:
    """Places are in points from the top left, as a viewer shows the page.

    A run is one of PDFium's text objects, known by its address. `unit` is the page's UserUnit.
    """

    def __init__(self, page: pdfium.PdfPage, unit: float = 1.0) -> None:
        self.page, self.unit = page, unit
        self.width, self.height = (side * unit for side in page.get_size())
        self.turns, self._frame = page.get_rotation() // 90, page.get_bbox()
        fewest, most = (math.sqrt(count / (self.width * self.height)) for count in PREVIEW_PIXELS)
        self.scale = min(max(1, fewest), most, _MAX_SIDE / max(self.width, self.height))
        self.runs: list[int] = []
        self.word_runs: list[int] = []  # The run that opens each word, once the text layer is read.
        self._pictures: list[tuple[float, float, float, float]] = []
        count, handle = raw.FPDFPage_CountObjects(page), calls.handle(calls.address(page.raw))
        self._collect(map(calls.page_object, repeat(handle), range(count)), pdfium.PdfMatrix())
        self._shown = set(self.runs)

    def _collect(self, objects: Iterable[int], matrix: pdfium.PdfMatrix) -> None:
        addresses = np.fromiter(objects, np.int64)
        kinds = np.fromiter(
            map(calls.object_type, map(calls.handle, addresses.tolist())), int, len(addresses)
        )
        self.runs += addresses[kinds == raw.FPDF_PAGEOBJ_TEXT].tolist()
        others = (kinds == raw.FPDF_PAGEOBJ_IMAGE) | (kinds == raw.FPDF_PAGEOBJ_FORM)
        for address, kind in zip(addresses[others].tolist(), kinds[others], strict=True):
            if kind == raw.FPDF_PAGEOBJ_IMAGE:
                self._pictures.append(matrix.on_rect(*calls.bounds(address)))
            else:
                inner, count = raw.FS_MATRIX(), calls.form_size(address)
                raw.FPDFPageObj_GetMatrix(ctypes.cast(address, raw.FPDF_PAGEOBJECT), inner)
                parts = map(calls.form_object, repeat(calls.handle(address)), range(count))
                self._collect(parts, pdfium.PdfMatrix.from_raw(inner).multiply(matrix))

    @functools.cached_property
    def box(self) -> np.ndarray:
        return np.array([0, 0, self.width, self.height])

    @functools.cached_property
    def pictures(self) -> np.ndarray:
        """The boxes of the pictures, as far as they are on the page."""
        boxes = np.nan_to_num(self.as_shown(np.reshape(self._pictures, (-1, 4))))
        boxes = boxes.clip(0, [self.width, self.height] * 2)
        return boxes[(boxes[:, 2:] > boxes[:, :2]).all(axis=1)]

    def as_shown(self, boxes: np.ndarray) -> np.ndarray:
        """From PDF space, where y points up, to points from the top left of the page as shown."""
        left, bottom, right, top = self._frame
        x0, y0, x1, y1 = boxes.T.astype(float, order="C")
        flipped = np.array([x0 - left, top - y0, x1 - left, top - y1]).T
        return turned(flipped, self.turns, right - left, top - bottom) * self.unit

    def show(self, runs: Iterable[int]) -> None:
        """From now on only these runs are drawn and read. The file stays as it is."""
        wanted = set(runs)
        for on, changed in enumerate((self._shown - wanted, wanted - self._shown)):
            collections.deque(
                map(calls.set_active, map(calls.handle, changed), repeat(on)), maxlen=0
            )
        self._shown = wanted

    def render(
        self, runs: Iterable[int], box: np.ndarray, scale: float, colour: bool = False
    ) -> np.ndarray:
        """The box with no text but these runs: (rows, columns) of grey, or of four bytes each."""
        self.show(runs)
        left, top, right, bottom = map(float, box)
        width, height = (max(math.ceil(side * scale), 1) for side in (right - left, bottom - top))
        pixels = np.full((height, width, 4) if colour else (height, width), 255, np.uint8)
        kind = raw.FPDFBitmap_BGRx if colour else raw.FPDFBitmap_Gray
        bitmap = raw.FPDFBitmap_CreateEx(width, height, kind, pixels.ctypes.data, pixels.strides[0])
        zoom = scale * self.unit
        matrix = raw.FS_MATRIX(zoom, 0, 0, zoom, -left * scale, -top * scale)
        clip = raw.FS_RECTF(0, 0, width, height)
        raw.FPDF_RenderPageBitmapWithMatrix(bitmap, self.page, matrix, clip, 0)
        raw.FPDFBitmap_Destroy(bitmap)
        return pixels

    def preview(self, runs: Iterable[int]) -> np.ndarray:
        return self.render(runs, self.box, self.scale)

    @functools.cached_property
    def background(self) -> np.ndarray:
        """The preview without any text."""
        return self.preview(())
