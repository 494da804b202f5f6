import shutil

import numpy as np
import pytest
from PIL import ExifTags, Image

from layoutlm_jax import LayoutLMError, read
from layoutlm_jax.readers import pictures
from layoutlm_jax.readers.order import upright
from tests.pdf_files import stream, text, write_pdf

needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")
SMALL = "/MediaBox [0 0 300 150]"
LINES = [
    "Statement of earnings for the month",
    "Gross payment before any deductions",
    "Income tax withheld by the employer",
    "Net amount paid into your account",
]


@pytest.fixture
def scan(tmp_path):
    def draw(*lines):
        content = "".join(text(line, 30, 120 - 25 * row, size=14) for row, line in enumerate(lines))
        path = write_pdf(tmp_path / "drawn.pdf", content, page=SMALL)
        return pictures.page_picture(path, 1, 600).convert("L")

    return draw


def scanned_pdf(path, picture, *contents):
    """`/X Do` in a content stream draws the picture."""
    entries = f"/Subtype /Image /Width {picture.width} /Height {picture.height}"
    image = stream(
        picture.tobytes().decode("latin-1"),
        f"{entries} /ColorSpace /DeviceGray /BitsPerComponent 8",
    )
    return write_pdf(path, *contents, page=SMALL, objects=[image])


WHOLE_PAGE = "q 300 0 0 150 0 0 cm /X Do Q\n"


@needs_tesseract
def test_photo_is_turned_as_its_exif_says(tmp_path, scan):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    scan("Net pay 1,250.00").rotate(90, expand=True).save(tmp_path / "a.JPG", exif=exif)
    page = read(tmp_path / "a.JPG").pages[0]
    assert page.words == ("Net", "pay", "1,250.00")
    assert (page.width, page.height) == (600, 300)
    # Drawn 30 points from the left of 300, on a baseline 30 points from the top of 150.
    np.testing.assert_allclose(page.boxes[0, [0, 3]], [100, 200], atol=8)
    assert pictures.page_picture(tmp_path / "a.JPG", 1, 200).size == (200, 100)


@needs_tesseract
def test_every_page_of_a_tiff_is_read(tmp_path, scan):
    scan("Gross pay").save(tmp_path / "a.tif", save_all=True, append_images=[scan("Income tax")])
    pages = [(page.number, page.words) for page in read(tmp_path / "a.tif").pages]
    assert pages == [(1, ("Gross", "pay")), (2, ("Income", "tax"))]


@needs_tesseract
@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_scan_fed_sideways_is_read_in_order(tmp_path, scan, degrees):
    scan(*LINES).rotate(degrees, expand=True).save(tmp_path / "a.png")
    page = read(tmp_path / "a.png").pages[0]
    assert " ".join(page.words) == " ".join(LINES)
    np.testing.assert_allclose(upright(page).boxes[0, [0, 3]], [100, 200], atol=8)


@needs_tesseract
def test_scanned_pages_among_text_pages_are_recognised_even_with_a_stamp(tmp_path, scan):
    stamped = WHOLE_PAGE + text("Copy", 200, 20)
    pages = text("Cover", y=100), WHOLE_PAGE, stamped
    document = read(scanned_pdf(tmp_path / "a.pdf", scan("Net pay 1,250.00"), *pages))
    words = ("Net", "pay", "1,250.00")
    assert [page.words for page in document.pages] == [("Cover",), words, (*words, "Copy")]
    assert [(page.number, page.width) for page in document.pages] == [(1, 300), (2, 300), (3, 300)]


@needs_tesseract
def test_real_text_on_a_letterhead_is_kept(tmp_path, scan):
    content = WHOLE_PAGE + text("Invoice I0O1l is due today", 30, 40)
    page = read(scanned_pdf(tmp_path / "a.pdf", scan("Acme"), content)).pages[0]
    assert " ".join(page.words) == "Invoice I0O1l is due today"


def mismapped_pdf(path, first_code, *lines):
    """Shows its text well, but maps the characters from "!" on to `first_code` and up."""
    font = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /ToUnicode 5 0 R >>"
    mapping = stream(f"begincmap 1 beginbfrange <21> <7a> <{first_code:04x}> endbfrange endcmap")
    content = "".join(text(line, 30, 120 - 25 * row, "X", 14) for row, line in enumerate(lines))
    return write_pdf(path, content, page=SMALL, objects=[font, mapping])


@needs_tesseract
def test_garbled_text_layer_is_replaced_by_ocr(tmp_path, caplog):
    page = read(mismapped_pdf(tmp_path / "a.pdf", 0xE000, "Net pay today")).pages[0]
    assert page.words == ("Net", "pay", "today")
    assert "a.pdf, page 1: the text layer is garbled" in caplog.text


def test_text_layer_of_wrong_letters_gets_a_warning(tmp_path, caplog):
    read(mismapped_pdf(tmp_path / "a.pdf", ord("!"), *LINES))
    assert not caplog.text
    read(mismapped_pdf(tmp_path / "a.pdf", ord("!") + 3, *LINES))
    assert "may be garbled" in caplog.text


def test_without_tesseract_the_message_names_what_to_install(tmp_path, scan, monkeypatch, caplog):
    monkeypatch.setenv("PATH", str(tmp_path))
    path = scanned_pdf(tmp_path / "a.pdf", scan("Net"), text("Cover", y=100), WHOLE_PAGE)
    with pytest.raises(LayoutLMError, match=r"a\.pdf: page 2 has no text.*install tesseract-ocr"):
        read(path)
    read(mismapped_pdf(tmp_path / "b.pdf", 0xE000, "Net pay today"))
    assert "install tesseract-ocr" in caplog.text


def test_blank_page_and_bullets_need_no_ocr(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("PATH", str(tmp_path))
    document = read(write_pdf(tmp_path / "a.pdf", text(r"\001 one \001 two"), ""))
    assert [len(page.words) for page in document.pages] == [4, 0]
    assert not caplog.text


@needs_tesseract
@pytest.mark.parametrize("language", ["xyz", "eng+xyz", "--help"])
def test_unknown_language_is_named(tmp_path, scan, language):
    scan("Net").save(tmp_path / "a.png")
    with pytest.raises(LayoutLMError, match=r'"(xyz|--help)"'):
        read(tmp_path / "a.png", language=language)


def test_transparent_and_16_bit_pictures_are_dark_on_white(tmp_path):
    Image.frombytes("LA", (2, 1), bytes([0, 255, 0, 0])).save(tmp_path / "clear.png")
    Image.fromarray(np.array([[255, 65535]], np.uint16)).save(tmp_path / "deep.png")
    for name in ("clear.png", "deep.png"):
        (picture,) = pictures.frames(tmp_path / name)
        assert picture.convert("L").tobytes() == bytes([0, 255])


def test_fax_is_stretched_to_square_pixels(tmp_path):
    Image.new("1", (204, 98)).save(tmp_path / "a.tif", dpi=(204, 98))
    assert next(pictures.frames(tmp_path / "a.tif")).size == (204, 204)


@pytest.mark.parametrize("side", [11_000, 14_000])
def test_too_many_pixels_are_refused(tmp_path, side):
    Image.new("1", (side, side)).save(tmp_path / "a.png", compress_level=1)
    with pytest.raises(LayoutLMError, match=r"a\.png: .*limit of 120,000,000 pixels"):
        read(tmp_path / "a.png")


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp", "bmp"])
def test_cut_off_picture_is_named(tmp_path, scan, suffix):
    path = tmp_path / f"a.{suffix}"
    scan(*LINES).save(path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(LayoutLMError, match=rf"a\.{suffix}: .*cut off"):
        read(path)


def test_ocr_output_has_no_picture():
    assert pictures.page_picture("a.json", 1, 100) is None
