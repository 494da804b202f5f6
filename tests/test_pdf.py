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
from tests.pdf_files import mapped_font, stream, text, write_pdf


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


LOOK = stream(text("742.10", 2, 4), "/Subtype /Form /BBox [0 0 150 16] /Resources 3 0 R")


@pytest.mark.parametrize(
    ("annotation", "shown"),
    [
        ("/FreeText /Contents (742.10) /AP << /N 5 0 R >>", True),
        ("/FreeText /Contents (742.10) /DA (/F 11 Tf)", True),
        ("/Stamp /AP << /N 5 0 R >>", True),
        ("/Widget /FT /Tx /T (due) /AP << /N 5 0 R >>", True),
        ("/Widget /FT /Tx /T (due) /V (742.10)", True),
        ("/FreeText /F 2 /AP << /N 5 0 R >>", False),
        ("/FreeText /F 32 /AP << /N 5 0 R >>", False),
        ("/Text /Contents (742.10)", False),
    ],
)
def test_annotation_is_read_if_a_viewer_shows_its_text(page_of, annotation, shown):
    objects = [f"<< /Rect [150 696 300 712] /Subtype {annotation} >>", LOOK]
    page = page_of(
        text("Total due"), objects=objects, page="/MediaBox [0 0 600 800] /Annots [4 0 R]"
    )
    assert page.words == ("Total", "due", "742.10")[: 2 + shown]


def test_form_keeps_the_size_and_fonts_that_its_page_inherits(page_of):
    page = page_of(
        text("Larkfield", y=820, font="B"),
        objects=[
            "<< /Subtype /Widget /FT /Tx /T (a) /Rect [150 696 300 712] /AP << /N 5 0 R >> >>",
            LOOK,
        ],
        page="/Annots [4 0 R]",
        pages="/MediaBox [0 0 595 842] /Resources 3 0 R",
        catalog="/AcroForm << /Fields [4 0 R] >>",
    )
    assert (page.width, page.height, page.words) == (595, 842, ("Larkfield", "742.10"))
    assert page.styles[0].bold


def test_user_unit_scales_the_page_and_its_type(page_of):
    page = page_of(text("Net pay", 6, 40, size=1), page="/MediaBox [0 0 60 80] /UserUnit 10")
    assert (page.width, page.height, page.words) == (600, 800, ("Net", "pay"))
    assert (page.styles[0].size, page.boxes[0, 0]) == (10, 100)


def test_dynamic_xfa_form_is_refused_with_the_way_out(page_of):
    form, objects = "/AcroForm << /Fields [] /XFA 4 0 R >>", [stream("<xdp/>")]
    assert page_of(text("Static"), objects=objects, catalog=form).words == ("Static",)
    with pytest.raises(LayoutLMError, match=r"a\.pdf: .*XFA.*print it to PDF"):
        page_of(text("Please wait"), objects=objects, catalog=f"{form} /NeedsRendering true")


@pytest.mark.parametrize(
    ("shown", "words"),
    [
        ("3 Tc (TOTAL 1,185.40) Tj", "TOTAL 1,185.40"),
        ("6 Tc (NET PAY TO 55102) Tj", "NET PAY TO 55102"),
        ("[(D) -300 (U) -280 (E) -900 (1) -300 (.) -300 (5) -300 (0)] TJ", "DUE 1.50"),
        ("(T O T A L) Tj 100 0 Td (1 , 1 8 5 . 4 0) Tj", "TOTAL 1,185.40"),
        ("(M T W T F S S) Tj 100 0 Td (1 2 0 4) Tj", "M T W T F S S 1 2 0 4"),
        ("[(1) -1500 (2) -1500 (3) -1500 (4)] TJ", "1 2 3 4"),
        (r"[(14 ao) -111 (\303) 444 (ut)] TJ", "14 août"),
        (r"[(Ma) 444 (\310) -111 (rz)] TJ", "März"),
        (r"(fevrier 2023) Tj 4 0 Td (\302) Tj", "février 2023"),
        ("(a^2 ~b) Tj", "a^2 ~b"),
        ("($49) Tj /F 6 Tf 3 Ts (95) Tj", "$49.95"),
        ("($49.) Tj /F 6 Tf 3 Ts [-200 (95)] TJ", "$49.95"),
        ("(1.299) Tj /F 6 Tf 3 Ts (95) Tj", "1.299,95"),
        ("(5,000) Tj /F 6 Tf 3 Ts (1) Tj", "5,000 1"),
        ("(12.50) Tj /F 6 Tf 3 Ts (14) Tj", "12.50 14"),
        ("(2023) Tj /F 6 Tf 3 Ts (14) Tj", "2023 14"),
    ],
)
def test_characters_are_joined_as_a_person_joins_them(page_of, shown, words):
    page = page_of(f"BT /F 10 Tf 72 700 Td {shown} ET")
    assert " ".join(page.words) == words
    assert bool(page.warnings) == (words == "1.299,95")


@pytest.mark.parametrize("shown", ["<bacfbcc6> Tj", "<bacf> Tj 11 0 Td <bcc6> Tj"])
def test_cjk_font_that_is_not_embedded_is_read(page_of, shown):
    font = """<< /Type /Font /Subtype /Type0 /BaseFont /SimSun /Encoding /GBK-EUC-H
    /DescendantFonts [<< /Type /Font /Subtype /CIDFontType2 /BaseFont /SimSun
    /CIDSystemInfo << /Registry (Adobe) /Ordering (GB1) /Supplement 2 >>
    /FontDescriptor << /FontName /SimSun /Flags 6 /Ascent 860 /Descent -140 >> >>] >>"""
    page = page_of(f"BT /X 11 Tf 72 700 Td {shown} ET " + text("742.10", 200), objects=[font])
    assert page.words == ("合计", "742.10")


@pytest.mark.parametrize(
    ("from_the_left", "words"),
    [
        ("fed cba", "אבג דהו"),
        ("fed 1,185.40 :cba", "אבג: 1,185.40 דהו"),
        ("fed BIG CO cba", "אבג BIG CO דהו"),
        ("PAID TO fed cba TODAY", "PAID TO אבג דהו TODAY"),
        ("nml 14/08/2023", "14/08/2023 الإج"),
    ],
)
def test_right_to_left_text_is_in_reading_order(page_of, from_the_left, words):
    letters = dict(zip("abcdeflmn", [*"אבגדהו", "ا", "لإ", "ج"], strict=True))
    page = page_of(text(from_the_left, font="X"), objects=mapped_font(letters))
    assert " ".join(page.words) == words


def test_right_to_left_row_starts_with_its_caption(page_of):
    content = text("742.10") + text("cba", 400, font="X")
    page = page_of(content, objects=mapped_font(dict(zip("abc", "אבג", strict=True))))
    assert page.words == ("אבג", "742.10")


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
