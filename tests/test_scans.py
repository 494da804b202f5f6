import shutil

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin

from layoutlm_jax import LayoutLMError, read
from layoutlm_jax.readers import pictures
from layoutlm_jax.readers.order import upright
from tests.pdf_files import image, mapped_font, stream, text, write_pdf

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
    return write_pdf(path, *contents, page=SMALL, objects=[image(picture)])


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
    assert " ".join(page.words) == "Acme Invoice I0O1l is due today"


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
    assert "a.pdf, page 1: The text layer is garbled" in caplog.text
    assert "garbled" in page.warnings[0]


def test_text_layer_of_wrong_letters_gets_a_warning(tmp_path, caplog):
    read(mismapped_pdf(tmp_path / "a.pdf", ord("!"), *LINES))
    assert not caplog.text
    read(mismapped_pdf(tmp_path / "a.pdf", ord("!") + 3, *LINES))
    assert "may be garbled" in caplog.text


@needs_tesseract
@pytest.mark.parametrize("unknown", [{"4": "\ufffd"}, {str(d): chr(0xF630 + d) for d in range(10)}])
@pytest.mark.parametrize("prose", [0, 3], ids=["many of the words", "few of the words"])
def test_digits_that_the_font_does_not_map_are_recognised(tmp_path, unknown, prose):
    content = "".join(text(line, 30, 125 - 20 * row) for row, line in enumerate(LINES[:prose]))
    content += text("Total due 415.20", 30, 50, "X", 12)
    path = write_pdf(tmp_path / "a.pdf", content, page=SMALL, objects=mapped_font(unknown))
    page = read(path).pages[0]
    assert " ".join(page.words) == " ".join([*LINES[:prose], "Total due 415.20"])
    assert page.styles[-2].font == "Helvetica" and "OCR" in page.warnings[0]


def test_without_tesseract_the_page_says_what_it_lacks(tmp_path, scan, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    content = text(LINES[0], 30, 100) + text("415.20", 30, 50, "X")
    unmapped = write_pdf(tmp_path / "a.pdf", content, objects=mapped_font({"4": "\ufffd"}))
    mixed = scanned_pdf(tmp_path / "b.pdf", scan(*LINES), WHOLE_PAGE + text("Copy", 200, 10))
    for path in (unmapped, mixed):
        assert "install tesseract-ocr" in read(path).pages[0].warnings[-1]


@needs_tesseract
@pytest.mark.parametrize("line", ["VAT number 482913570", "742.10"])
def test_picture_of_text_on_a_typed_page_is_read_in_its_place(tmp_path, scan, line):
    footer = scan(line).crop((50, 30, 80 + 16 * len(line), 70))
    content = "".join(text(row, y=700 - 15 * place) for place, row in enumerate(LINES * 3))
    content += f"q {footer.width / 2} 0 0 20 60 40 cm /X Do Q"
    page = read(write_pdf(tmp_path / "a.pdf", content, objects=[image(footer)])).pages[0]
    assert " ".join(page.words) == " ".join([*LINES * 3, line])
    first = page.boxes[-len(line.split())]
    np.testing.assert_allclose(first[[0, 3]], [65 / 0.6, (800 - 45) / 0.8], atol=3)


@needs_tesseract
def test_scan_with_a_long_typed_stamp_is_read(tmp_path, scan):
    stamp = "".join(text(" ".join(LINES[:2]), 10, 50 - 8 * row, size=6) for row in range(5))
    page = read(scanned_pdf(tmp_path / "a.pdf", scan("Total due 1,185.40"), WHOLE_PAGE + stamp))
    assert " ".join(page.pages[0].words) == " ".join(["Total due 1,185.40", *LINES[:2] * 5])


@needs_tesseract
def test_typed_value_on_a_scanned_form_is_not_replaced(tmp_path, scan):
    content = WHOLE_PAGE + text("INV-2O24-10O7", 130, 120)
    page = read(scanned_pdf(tmp_path / "a.pdf", scan("Reference", *LINES[:2]), content)).pages[0]
    assert " ".join(page.words) == " ".join(["Reference INV-2O24-10O7", *LINES[:2]])


def test_logo_and_ocr_layer_need_no_ocr(tmp_path, scan, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    logo = ImageOps.expand(Image.new("L", (60, 60)), 20, 255)
    content = "q 80 0 0 80 200 60 cm /X Do Q " + text("Net pay", 30, 40)
    assert not read(scanned_pdf(tmp_path / "a.pdf", logo, content)).pages[0].warnings
    layer = "".join(text(line, 30, 120 - 25 * row, size=14) for row, line in enumerate(LINES))
    stray = text("0.00", 250, 10)
    for content in (f"{WHOLE_PAGE} 3 Tr {layer}{stray}", layer + stray + WHOLE_PAGE):
        page = read(scanned_pdf(tmp_path / "b.pdf", scan(*LINES), content)).pages[0]
        assert " ".join(page.words) == " ".join(LINES)


@needs_tesseract
def test_scan_with_a_user_unit_has_its_size_in_points(tmp_path, scan):
    frame = "/MediaBox [0 0 4 2] /UserUnit 75"
    objects = [image(scan("Net pay 2,560.00"))]
    path = write_pdf(tmp_path / "a.pdf", "4 0 0 2 0 0 cm /X Do", page=frame, objects=objects)
    page = read(path).pages[0]
    assert (page.width, page.height, page.words) == (300, 150, ("Net", "pay", "2,560.00"))


ROWS = {
    "Copy paper": "120.00",
    "Office chair": "640.00",
    "Delivery": "25.00",
    "Total due": "1,185.40",
}


@pytest.fixture
def table(tmp_path):
    def draw(under_last_row=""):
        rows = [
            text(caption, 40, 150 - 22 * row, size=11) + text(amount, 320, 150 - 22 * row, size=11)
            for row, (caption, amount) in enumerate(ROWS.items())
        ]
        content = "".join([*rows[:-1], under_last_row, rows[-1]])
        path = write_pdf(tmp_path / "table.pdf", content, page="/MediaBox [0 0 400 220]")
        return pictures.page_picture(path, 1, 1000).convert("L")

    return draw


def assert_has_the_rows(page):
    assert " ".join(page.words) == " ".join(f"{key} {value}" for key, value in ROWS.items())


@needs_tesseract
@pytest.mark.parametrize("degrees", [4, -11])
def test_tilted_scan_is_straightened_with_boxes_on_the_page_as_given(tmp_path, table, degrees):
    picture = table().rotate(-degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    picture.save(tmp_path / "a.png")
    page = read(tmp_path / "a.png").pages[0]
    assert_has_the_rows(page)
    assert page.tilt == pytest.approx(degrees, abs=0.4)
    ink = np.asarray(picture) < 128
    for left, top, right, bottom in page.boxes * np.tile(picture.size, 2) // 1000:
        ink[top - 3 : bottom + 4, left - 3 : right + 4] = False
    assert not ink.any()
    tops = upright(page).boxes[:, 1]
    assert abs(tops[-1] - tops[-3]) < 8


@needs_tesseract
def test_amounts_under_a_shadow_are_read(tmp_path, table):
    light = np.interp(np.arange(1000), [600, 660], [0.92, 0.55])
    Image.fromarray((np.asarray(table()) * light).astype(np.uint8)).save(tmp_path / "a.jpg")
    assert_has_the_rows(read(tmp_path / "a.jpg").pages[0])


@needs_tesseract
@pytest.mark.parametrize(("band", "ink"), [("0.35 0.6 0.85", 0), ("0.1 0.15 0.4", 1)])
def test_total_on_a_coloured_band_is_read(tmp_path, table, band, ink):
    table(f"{band} rg 30 77 345 21 re f {ink} g ").save(tmp_path / "a.png")
    assert_has_the_rows(read(tmp_path / "a.png").pages[0])


def test_preview_in_a_tiff_is_no_page(tmp_path):
    with TiffImagePlugin.AppendingTiffWriter(tmp_path / "a.tif", new=True) as file:
        for side, kind in ((8, 1), (40, 0), (8, 1), (50, 2)):
            Image.new("L", (side, side)).save(file, "TIFF", tiffinfo={254: kind})
            file.newFrame()
    assert [frame.width for frame in pictures.frames(tmp_path / "a.tif")] == [40, 50]
    assert next(pictures.frames(tmp_path / "a.tif", first=2)).width == 50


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
