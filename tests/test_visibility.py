"""A PDF's words are those that a person sees."""

import math
import random

import pytest

from layoutlm_jax import LayoutLMError, read
from layoutlm_jax.readers import visibility
from tests.pdf_files import text, write_pdf

LAYER = {
    "objects": ["<< /Type /OCG /Name (Draft) >>"],
    "catalog": "/OCProperties << /OCGs [4 0 R] /D << /OFF [4 0 R] >> >>",
    "resources": "/Properties << /Off 4 0 R >> /ExtGState << /Clear << /ca 0 >> >>",
}
# Each hides the text that takes the place of {}, if it is drawn before the rest of the page.
TRICKS = {
    "white": "q 1 g {} Q ",
    "nearly white": "q 0.99 g {} Q ",
    "invisible": "q 3 Tr {} Q ",
    "transparent": "q /Clear gs {} Q ",
    "in a layer that is off": "/OC /Off BDC {} EMC ",
    "clipped": "q 0 0 5 5 re W n {} Q ",
    "painted over": "{} q 1 g 0 0 600 800 re f Q ",
    "on its own colour": "q 0.9 0.9 0.6 rg 0 0 600 800 re f {} Q ",
}
ROWS = {"Basic pay": "3,200.00", "Income tax": "640.00", "Net pay": "2,560.00"}
PAYSLIP = "".join(
    text(caption, 60, 700 - 20 * row) + text(amount, 300, 700 - 20 * row)
    for row, (caption, amount) in enumerate(ROWS.items())
)


@pytest.fixture
def page_of(tmp_path):
    return lambda content: read(write_pdf(tmp_path / "a.pdf", content, **LAYER)).pages[0]


@pytest.mark.parametrize("trick", TRICKS)
@pytest.mark.parametrize("x", [150, 200.5], ids=["beside", "under"])
def test_hidden_amount_is_left_out_with_a_warning(page_of, trick, x):
    page = page_of(
        TRICKS[trick].format(text("918.55", x)) + text("Total due") + text("742.10", 200)
    )
    assert page.words == ("Total", "due", "742.10")
    assert "hidden text" in page.warnings[0]


@pytest.mark.parametrize("seed", range(80))
def test_hidden_text_added_to_a_page_changes_no_word(page_of, seed):
    rng = random.Random(seed)
    hidden = ""
    for _ in range(rng.randint(1, 5)):
        words = rng.choice(["0", "-", ".", "1", "999.99", "Total due 0.00", *ROWS, *ROWS.values()])
        x = rng.choice([60, 300]) + rng.choice([0, rng.uniform(-12, 45)])
        y = rng.choice([700, 680, 660]) + rng.choice([0, rng.uniform(-10, 10)])
        drawn = text(words, x, y, rng.choice("FFBIC"), rng.choice([4, 10, 10, 25]))
        hidden += TRICKS[rng.choice(list(TRICKS)[:-1])].format(drawn)
    plain, page = page_of(PAYSLIP), page_of(hidden + PAYSLIP)
    assert (page.words, page.boxes.tolist()) == (plain.words, plain.boxes.tolist())


@pytest.mark.parametrize("hide", ["3 Tr", "1 g", "/Clear gs"])
@pytest.mark.parametrize("singly", [False, True], ids=["in runs", "letter by letter"])
def test_hidden_padding_is_no_part_of_an_amount(page_of, hide, singly):
    def shown(letters):
        return "".join(f"({part}) Tj " for part in (letters if singly else [letters]))

    pieces = f"q {hide} {shown('01')} Q {shown('742.10')} q {hide} {shown('.0')} Q"
    assert page_of(f"BT /F 8 Tf 72 700 Td {pieces} ET").words == ("742.10",)


@pytest.mark.parametrize(
    "paint",
    [
        "0 0 0.4 rg 60 690 200 30 re f 1 g",
        "0.9 g",
        "1 Tr",
        "0 0.51 0 rg 60 690 200 30 re f 1 0 0 rg",
        "0.4 0 0 0.4 0 0 cm",
    ],
    ids=["white on a dark fill", "pale", "outlined", "red on green as dark", "tiny"],
)
def test_text_that_shows_is_kept_whole(page_of, paint):
    page = page_of(f"{paint} {text('Total: -1,742.10')}")
    assert page.words == ("Total:", "-1,742.10") and not page.warnings


def test_text_too_small_to_see_is_left_out(page_of):
    assert page_of(text("742.10") + text("0.00", 200, size=0.5)).words == ("742.10",)


def test_text_clipped_by_its_cell_ends_there(page_of):
    cell = f"q 58 695 107 18 re W n {text('Service of the lift in block 12 to 14 and 20', 60)} Q "
    page = page_of(cell + text("742.10", 190))
    assert " ".join(page.words) == "Service of the lift in block 742.10"


@pytest.mark.parametrize("typed", ["742.10", "942.15", "918.56"])
def test_amount_typed_over_the_covered_end_of_a_line_is_whole(page_of, typed):
    line = text("Due 918.55", 60, font="C") + "q 1 g 83 695 60 18 re f Q "
    assert page_of(line + text(typed, 84, font="C")).words == ("Due", typed)


def test_word_cut_by_the_next_cell_is_completed_but_a_corrected_one_is_not(page_of):
    cut = f"q 0 0 78 800 re W n {text('Smith', 60, font='C')} Q "
    page = page_of(cut + text("742.10", 79.5, font="C"))
    assert page.words == ("Smith", "742.10") and page.boxes[0, 2] <= page.boxes[1, 0]
    assert "".join(page_of(cut + text("les", 78, font="C")).words) == "Smiles"


def test_number_that_is_cut_off_is_named(page_of):
    page = page_of(f"q 0 0 78 800 re W n {text('1,185.40', 60, font='C')} Q")
    assert page.words == ("1,1",) and '"1,1"' in page.warnings[0]


def test_too_much_hidden_text_is_refused(page_of, monkeypatch):
    monkeypatch.setattr(visibility, "MAX_CLOSE_UPS", 5)
    with pytest.raises(LayoutLMError, match=r"a\.pdf: .*over 5 pieces"):
        page_of(f"1 g {PAYSLIP}")


def slanted(words, degrees, size, x=70, y=640):
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return f"q 0.8 g BT /B {size} Tf {cos:f} {sin:f} {-sin:f} {cos:f} {x} {y} Tm ({words}) Tj ET Q "


@pytest.mark.parametrize(("degrees", "size"), [(30, 70), (45, 70), (-20, 12), (5, 40), (0, 90)])
def test_watermark_changes_no_word_and_is_named(page_of, degrees, size):
    page = page_of(slanted("DUPLICATE", degrees, size, x=50, y=650 - 3 * max(degrees, 0)) + PAYSLIP)
    assert page.words == page_of(PAYSLIP).words
    assert page.warnings == ('A stamp or watermark was left out: "DUPLICATE".',)


def test_page_whose_text_all_slants_is_tilted_not_stamped(page_of):
    page = page_of(f"0.978 0.208 -0.208 0.978 200 -100 cm {PAYSLIP}")
    assert page.words == page_of(PAYSLIP).words
    assert page.tilt == pytest.approx(-12, abs=0.1) and not page.warnings
