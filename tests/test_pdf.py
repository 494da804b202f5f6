import subprocess
import sys

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from layoutlm_jax import LayoutLMError, read
from layoutlm_jax.document import Style
from layoutlm_jax.readers import fonts, limits, pdf
from layoutlm_jax.readers.pictures import page_picture
from tests.pdf_files import stream, text, write_pdf


@pytest.fixture
def page_of(tmp_path):
    return lambda content, **options: read(write_pdf(tmp_path / "a.pdf", content, **options)).pages[
        0
    ]


def test_box_follows_from_the_fonts_metrics(page_of):
    page = page_of(text("Net pay", x=60, y=400, font="C", size=20))
    assert page.words == ("Net", "pay")
    assert (page.width, page.height) == (600, 800)
    # Courier's characters are 0.6 of its size wide: 12 points, or 20 on the grid.
    np.testing.assert_allclose(page.boxes[:, ::2], [[100, 160], [180, 240]], atol=1)
    assert 470 < page.boxes[0, 1] < 490 and 500 < page.boxes[0, 3] < 510


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize(
    "frame",
    [
        "/MediaBox [0 0 600 800]",
        "/MediaBox [100 250 500 750]",
        "/MediaBox [-200 -100 600 800]",
        "/MediaBox [0 0 600 800] /CropBox [150 300 450 700]",
        "/MediaBox [0 0 600 800] /CropBox [150 700 900 300]",
    ],
)
def test_boxes_lie_on_the_ink_that_a_viewer_shows(tmp_path, frame, rotation):
    content = text("Hg Total due", 200, 600, size=20)
    path = write_pdf(tmp_path / "a.pdf", content, page=f"{frame} /Rotate {rotation}")
    page = read(path).pages[0]
    ink = np.asarray(page_picture(path, 1, 500).convert("L")) < 128
    rows, columns = np.nonzero(ink)
    seen = np.array([columns.min(), rows.min(), columns.max(), rows.max()])
    whole = [*page.boxes[:, :2].min(axis=0), *page.boxes[:, 2:].max(axis=0)]
    assert page.words == ("Hg", "Total", "due")
    np.testing.assert_allclose(whole, seen * 1000 / np.tile(ink.shape[::-1], 2), atol=16)


def test_text_outside_the_crop_box_is_left_out(page_of):
    frame = "/MediaBox [0 0 600 800] /CropBox [0 400 600 800]"
    assert page_of(text("shown") + text("hidden", y=100), page=frame).words == ("shown",)


def test_text_set_level_on_a_rotated_page_is_level(page_of):
    content = f"0 1 -1 0 600 0 cm {text('Gross pay', y=500)}{text('Net pay', y=480)}"
    page = page_of(content, page="/MediaBox [0 0 600 800] /Rotate 90")
    assert page.words == ("Gross", "pay", "Net", "pay")
    assert set(page.turns) == {0}
    assert page.boxes[0, 0] == pytest.approx(72 / 800 * 1000, abs=1)


def test_sideways_note_is_read_along_its_line_after_the_rest(page_of):
    note = "BT /F 10 Tf 0 1 -1 0 30 650 Tm (Copy of the original) Tj ET\n"
    page = page_of(note + text("Gross pay") + text("Net pay due", y=680))
    assert " ".join(page.words) == "Gross pay Net pay due Copy of the original"


def test_styles_give_font_and_size_as_shown(page_of):
    page = page_of(
        text("plain")
        + text("bold", y=650, font="B", size=14)
        + text("italic", y=600, font="I")
        + "q 2 0 0 2 0 0 cm BT /F 1 Tf 9 0 0 9 36 250 Tm (scaled) Tj ET Q\n"
        + "BT /F 10 Tf 1 0 0.25 1 72 450 Tm (slanted) Tj ET\n"
        + "BT /F 10 Tf 2 Tr 72 400 Td (outlined) Tj ET"
    )
    assert list(page.styles) == [
        Style("Helvetica", 10, False, False),
        Style("Helvetica-Bold", 14, True, False),
        Style("Times-Italic", 10, False, True),
        Style("Helvetica", 18, False, False),
        Style("Helvetica", 10, False, True),
        Style("Helvetica", 10, True, False),
    ]


def test_font_with_a_serial_name_is_bold_if_its_program_says_so(real_data):
    page = read(real_data("documents") / "pdf" / "Invoice-6.pdf").pages[0]
    bold = {word: style.bold for word, style in zip(page.words, page.styles, strict=True)}
    assert bold["Statement"] and not bold["9/10/2020"]


def test_cut_off_font_program_has_no_style():
    assert fonts._true_type_style(bytes(12) + b"head" + bytes(4) + b"\xff" * 8) == 0


FILLER = "".join(text(f"row{row}", y=600 - 20 * row) for row in range(8))


@pytest.mark.parametrize(
    "content",
    [
        text("Net pay") + text("Net pay", x=72.3) + FILLER,
        text("Net pay") + text("Net pay") + FILLER,
        text("Net pay") + text("Net pay", x=72.3, y=700.3) + text("Net pay", x=72.5) + FILLER,
        text("Net pay") + FILLER + text("Net pay", x=72.3),
        "".join(
            text(letter, x=72 + 6 * place + shift, font="C")
            for place, letter in enumerate("Net pay")
            for shift in (0, 0.3)
        )
        + FILLER,
    ],
    ids=["shifted", "exact", "thrice", "much later", "letter by letter"],
)
def test_text_drawn_twice_is_read_once_as_bold(page_of, content):
    page = page_of(content)
    assert page.words == ("Net", "pay", *(f"row{row}" for row in range(8)))
    assert [style.bold for style in page.styles] == [True] * 2 + [False] * 8


def test_text_drawn_twice_within_a_form_object_is_bold(page_of):
    form = stream(text("Net") + text("Net", x=72.3), "/Subtype /Form /BBox [0 0 600 800]")
    page = page_of("1 0 0 1 0 -100 cm /X Do", objects=[form])
    assert page.words == ("Net",) and page.styles[0].bold


def test_equal_neighbours_are_not_taken_for_one_word(page_of):
    page = page_of(text("1 1 100") + text("1 1 100", y=690))
    assert page.words == ("1", "1", "100") * 2
    assert not any(style.bold for style in page.styles)


def test_gaps_part_words_and_kerning_does_not(page_of):
    page = page_of("BT /F 10 Tf 72 700 Td [(T) 80 (otal) -900 (12) -20 (.50)] TJ ET")
    assert page.words == ("Total", "12.50")


def test_hyphen_at_a_lines_end_stays_with_its_word(page_of):
    page = page_of(text("the insur-") + text("ance fund", y=688))
    assert page.words == ("the", "insur-", "ance", "fund")


def test_what_was_typed_into_a_form_is_read(page_of):
    look = "/DA (/F 10 Tf) /F 4 /Rect [150 696 300 712]"
    field = f"<< /Subtype /Widget /FT /Tx /T (net) /V (1,250.00) {look} >>"
    page = page_of(
        text("Net pay"),
        objects=[field],
        page="/MediaBox [0 0 600 800] /Annots [4 0 R]",
        catalog="/AcroForm << /Fields [4 0 R] /DR 3 0 R /NeedAppearances true >>",
    )
    assert page.words == ("Net", "pay", "1,250.00")


def test_read_pages_keeps_the_files_order_and_numbers_the_pages(tmp_path):
    path = write_pdf(tmp_path / "a.PDF", text("low", y=100) + text("high"), "", text("last"))
    pages = [(page.number, page.words) for page in pdf.read_pages(path)]
    assert pages == [(1, ("low", "high")), (2, ()), (3, ("last",))]
    assert read(path).pages[0].words == ("high", "low")


def test_password_is_named_as_the_cause(tmp_path):
    lock = f"<< /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>"
    trailer = "/Encrypt 4 0 R /ID [<00> <00>]"
    with pytest.raises(LayoutLMError, match=r"locked\.pdf: .*password"):
        read(write_pdf(tmp_path / "locked.pdf", text("x"), objects=[lock], trailer=trailer))


@pytest.mark.parametrize(("kept", "cause"), [(0, "empty"), (300, "cut off")])
def test_cut_off_file_is_named_with_the_cause(tmp_path, kept, cause):
    path = write_pdf(tmp_path / "a.pdf", text("Net pay"))
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(LayoutLMError, match=rf"a\.pdf: .*{cause}"):
        read(path)


def test_too_many_pages_are_refused(tmp_path):
    with pytest.raises(LayoutLMError, match="2,001 pages; the limit is 2,000"):
        read(write_pdf(tmp_path / "a.pdf", *[""] * 2001))


def test_too_large_a_file_is_refused(tmp_path):
    with (tmp_path / "a.pdf").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(LayoutLMError, match="bytes; the limit is"):
        read(tmp_path / "a.pdf")


NUMBERS = st.sampled_from([0, 1, -1, 0.0001, 12, 700, 10**9])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.lists(NUMBERS, min_size=15, max_size=15))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_absurd_geometry_gives_a_page_or_a_named_error(tmp_path, numbers):
    content = "BT /F {} Tf {} {} {} {} {} {} Tm (Net pay) Tj ET".format(*numbers)
    frame = "/MediaBox [{} {} {} {}] /CropBox [{} {} {} {}]".format(*numbers[7:])
    path = write_pdf(tmp_path / "a.pdf", content, page=frame)
    try:
        (page,) = pdf.read_pages(path)
    except LayoutLMError as error:
        assert str(error).startswith(str(path))
    else:
        assert set("".join(page.words)) <= set("Netpay") and page.width > 0 < page.height


def test_reading_does_not_import_jax(tmp_path):
    path = write_pdf(tmp_path / "a.pdf", text("Net pay"))
    code = "import sys, layoutlm_jax; layoutlm_jax.read(sys.argv[1]); print('jax' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, path]).strip() == b"False"
