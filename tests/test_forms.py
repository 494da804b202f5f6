import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from layoutlm_jax.extraction.forms import FormExtractor
from layoutlm_jax.extraction.forms.extractor import label_of, read_form
from layoutlm_jax.readers import pictures, tick_boxes
from tests.pdf_files import text, write_pdf
from tests.text_pages import typed


def pairs(result):
    return [(link.key.value, link.value.value) for link in result.links]


def printed(page):
    ((result,),) = FormExtractor().extract_documents([typed(page)])
    return result


def fillable(path, content, *fields, listed=True):
    """Each field is a rectangle and its other entries."""
    objects = [f"<< /Type /Annot /Subtype /Widget /F 4 /Rect [{x}] {y} >>" for x, y in fields]
    numbers = " ".join(f"{4 + index} 0 R" for index in range(len(fields)))
    return write_pdf(
        path,
        content,
        page=f"/MediaBox [0 0 600 800] /Annots [{numbers}]",
        objects=objects,
        catalog=f"/AcroForm << /Fields [{numbers}] /DA (/Helv 9 Tf 0 g) >>" * listed,
    )


def test_values_stand_beside_or_under_their_captions():
    result = printed(
        """
        Name: Tam Orrlox        Date of birth:  14/03/1985
        Address:   12 Fenwyn Road
                   Kelcomb 40112

        Policy number           Amount
        P-77812                 $1,250.00

        Phone:                  Ref:A-17
        """
    )
    assert pairs(result) == [
        ("Name", "Tam Orrlox"),
        ("Date of birth", "1985-03-14"),
        ("Address", "12 Fenwyn Road Kelcomb 40112"),
        ("Policy number", "P-77812"),
        ("Amount", "1250.00"),
        ("Ref", "A-17"),
    ]
    assert [field.label for field in result.fields][:2] == ["name", "date_of_birth"]
    assert len(result.fields[2].parts) == 2


@pytest.mark.parametrize(
    "line", ["☐ Single  ☒ Married", "[ ] Single  [x] Married", "Single ☐  Married ☑"]
)
def test_boxes_that_are_characters(line):
    assert pairs(printed(line)) == [("Single", "no"), ("Married", "yes")]


def test_options_keep_their_question():
    result = printed("Have you made any claim in the last five years?  ☐ Yes  ☒ No")
    assert [(field.label, field.value) for field in result.fields] == [
        ("have_you_made_any_claim_in_the_last_yes", "no"),
        ("have_you_made_any_claim_in_the_last_no", "yes"),
    ]


def test_cells_of_a_table_answer_their_headings():
    page = "Child        Born           School\nTam          2011-04-02     Kelcomb"
    assert pairs(printed(page)) == [("Child", "Tam"), ("Born", "2011-04-02"), ("School", "Kelcomb")]


def test_prose_has_no_pairs():
    prose = """
        Please read the whole of this page with care before you sign and return it to
        us, and keep a copy for your own records in a safe place.
    """
    assert pairs(printed(prose)) == []


@pytest.mark.parametrize("listed", [True, False])
def test_fillable_fields_get_their_printed_captions(tmp_path, listed):
    content = text("1 Full name \\(as in passport\\)", 72, 716) + text("Town:", 72, 660)
    content += text("Owner", 88, 620) + text("Tenant", 188, 620) + text("Notes", 72, 580)
    path = fillable(
        tmp_path / "form.pdf",
        content,
        ("70 695 300 712", "/FT /Tx /T (f1) /V (Tam Orrlox)"),
        ("110 656 300 672", "/FT /Tx /T (f2) /V (Kelcomb)"),
        ("72 619 82 629", "/FT /Btn /T (c1) /V /Off /AS /Off"),
        ("172 619 182 629", "/FT /Btn /T (c2) /V /Yes /AS /Yes"),
        ("110 576 300 592", "/FT /Tx /T (f3)"),
        ("400 300 500 316", "/FT /Tx /T (f4) /TU (Office use) /V (K7)"),
        listed=listed,
    )
    result = FormExtractor().extract(path)
    assert [(field.label, field.value) for field in result.fields] == [
        ("full_name", "Tam Orrlox"),
        ("town", "Kelcomb"),
        ("owner", "no"),
        ("tenant", "yes"),
        ("office_use", "K7"),
    ]
    assert pickle.loads(pickle.dumps(read_form(str(path)))).widgets[1][0].text == "Tam Orrlox"


def test_list_gives_the_words_that_it_shows_and_a_password_nothing(tmp_path):
    path = fillable(
        tmp_path / "form.pdf",
        text("Country:", 72, 700) + text("PIN:", 72, 650),
        ("120 696 300 712", "/FT /Ch /Ff 131072 /T (a) /V (NL) /Opt [[(NL) (Netherlands)]]"),
        ("120 646 300 662", "/FT /Tx /Ff 8192 /T (b) /V (4711)"),
    )
    result = FormExtractor().extract(path)
    assert pairs(result)[0] == ("Country", "Netherlands")
    assert "4711" not in str(result.to_json())


def test_drawn_boxes_are_read_and_letters_are_not(tmp_path):
    content = text("Cash", 88, 700) + text("Cheque", 188, 700) + text("O D 0 B", 72, 600, size=16)
    content += "72 699 10 10 re S 172 699 10 10 re S 173 700 m 184 712 l S 300 500 8 8 re f\n"
    path = write_pdf(tmp_path / "flat.pdf", content)
    assert pairs(FormExtractor().extract(path)) == [("Cash", "no"), ("Cheque", "yes")]
    assert len(tick_boxes.find(pictures.page_picture(path, 1, tick_boxes.WIDTH))) == 2


def test_label_is_the_start_of_the_caption():
    assert label_of("5 Address (number and street). See the instructions.") == "address"


_PIECES = "Name Date: ☒ ☐ [ ] [x] ____ 12.03.2024 1,5 ( ) a:b ? : tea No. … é".split()


@given(
    st.lists(st.lists(st.sampled_from([*_PIECES, "", ""]), max_size=7).map(" ".join), max_size=6)
)
def test_any_page_gives_links_with_both_ends(lines):
    for link in printed("\n".join(lines)).links:
        assert link.key.text and link.value.text and link.value.label
        assert 0 < link.confidence <= 1
