"""Pages as pictures: of scans and photos, and of PDFs."""

import contextlib
import io
import math
import warnings
from collections.abc import Iterator
from pathlib import PurePath

import pypdfium2 as pdfium
from PIL import Image, ImageOps

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike
from layoutlm_jax.readers import limits, pdf

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp", ".heic")
_DECODERS = ("PNG", "JPEG", "TIFF", "BMP", "WEBP")
# The most height that a page's picture has, for each unit of width.
_MAX_TALLNESS = 20
_NEW_SUBFILE_TYPE, _SUBFILE_TYPE = 254, 255


def page_picture(path: PathLike, number: int, width: int) -> Image.Image | None:
    """Page `number`, from 1, as its boxes see it. None for formats that hold no picture."""
    suffix = PurePath(path).suffix.lower()
    if suffix == ".pdf":
        with pdf.opened(path) as document:
            page = document[number - 1]
            size = _fitted(page.get_width(), page.get_height(), width)
            return render(page, size[0] / page.get_width()).resize(size)
    if suffix in SUFFIXES:
        with limits.naming(path):
            picture = next(frames(path, first=number))
        return picture.resize(_fitted(*picture.size, width), Image.Resampling.LANCZOS)
    return None


def render(page: pdfium.PdfPage, scale: float) -> Image.Image:
    """A PDF page with `scale` pixels to the point."""
    return page.render(scale=scale).to_pil().convert("RGB")


def frames(path: PathLike, first: int = 1) -> Iterator[Image.Image]:
    """The pages of a picture file, upright and on white. Only a TIFF has several."""
    content = limits.read_bytes(path)
    with _decoding():
        file = Image.open(io.BytesIO(content), formats=_DECODERS)
        count = getattr(file, "n_frames", 1) if file.format == "TIFF" else 1
    limits.check_pages(count)
    with _decoding():
        indices = [index for index in range(count) if not _is_preview(file, index)] or [0]
    count = len(indices)
    if not 1 <= first <= count:
        raise LayoutLMError(f"there is no page {first}; the file has {count}.")
    for index in indices[first - 1 :]:
        with _decoding():
            file.seek(index)
            if math.prod(file.size) > limits.MAX_PIXELS:
                raise Image.DecompressionBombError
            picture = _on_white(ImageOps.exif_transpose(file))
        yield _with_square_pixels(picture, file.info.get("dpi", (1, 1)))


def _is_preview(file: Image.Image, index: int) -> bool:
    """A TIFF marks a frame that is a smaller copy or a mask, in a new tag or an old one."""
    file.seek(index)
    tags = getattr(file, "tag_v2", {})
    return bool(tags.get(_NEW_SUBFILE_TYPE, 0) & 0b101) or tags.get(_SUBFILE_TYPE) == 2


@contextlib.contextmanager
def _decoding() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            yield
    except Image.DecompressionBombError as error:
        raise LayoutLMError(
            f"the picture is past the limit of {limits.MAX_PIXELS:,} pixels. Make it smaller."
        ) from error
    except Exception as error:  # Pillow's decoders answer damage with errors of many kinds.
        raise LayoutLMError(
            "the picture is damaged, cut off or of another kind, such as HEIC. "
            "Save it again as PNG, JPEG or TIFF."
        ) from error


def _on_white(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):
        # Pillow would clip 16-bit values to 255, which whitens all but pure black.
        return picture.convert("I").point(lambda value: value / 256).convert("L")
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        return Image.alpha_composite(white, picture.convert("RGBA")).convert("RGB")
    return picture.convert("L" if picture.mode in ("1", "L") else "RGB")


def _with_square_pixels(picture: Image.Image, dpi: tuple[float, float]) -> Image.Image:
    """A fax has half as many lines to the inch as dots."""
    across, down = map(float, dpi)
    if not 1.5 * down < across < 2.5 * down:
        return picture
    return picture.resize((picture.width, round(picture.height * across / down)))


def _fitted(width: float, height: float, most_width: int) -> tuple[int, int]:
    scale = most_width / max(width, height / _MAX_TALLNESS)
    return max(round(width * scale), 1), max(round(height * scale), 1)
