"""A document cut at its titles, and the scores of an outline."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from layoutlm_jax.data_pipelines.synthetic import fonts, itemised, reports
from layoutlm_jax.data_pipelines.synthetic.pdf import write_pdf
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.launch import toc
from layoutlm_jax.readers.pictures import page_picture
from layoutlm_jax.titles import markdown, outline_scores
from layoutlm_jax.titles.blocks import Entry
from layoutlm_jax.titles.sections import Section
from tests import pdf_files

SHORT = "The fund invests in listed shares and bonds, and may hold cash to meet redemptions."
LONG = " ".join(f"in week {week} the fund held its course and" for week in range(150)) + " so on."


def sections_of(path, capsys):
    toc.main([str(path), "--sections", "--format=json"])
    return json.loads(capsys.readouterr().out)


def test_sections_have_their_text_and_pages_without_running_heads(tmp_path, capsys):
    typesetter = reports.Typesetter("Example Fund")
    typesetter.paragraph(SHORT)
    typesetter.heading("Aims", 1)
    typesetter.paragraph(SHORT)
    typesetter.heading("Policy", 2)
    typesetter.paragraph(LONG.capitalize())
    typesetter.heading("Costs", 1)
    typesetter.row(["Entry", "1,200", "1,100"])
    typesetter.row(["Exit", "300", "250"])
    write_pdf(typesetter.document(), tmp_path / "a.pdf")
    assert [tuple(row.values()) for row in sections_of(tmp_path / "a.pdf", capsys)] == [
        ("", 0, 1, 1, [], SHORT),
        ("Aims", 1, 1, 2, [], SHORT),
        ("Policy", 2, 1, 2, ["Aims"], LONG.capitalize()),
        ("Costs", 1, 2, 2, [], "Entry\t1,200\t1,100\nExit\t300\t250"),
    ]


def test_sections_keep_every_word_of_the_body_once_and_in_order(tmp_path, capsys):
    typesetter = reports.report(4, seed=2)
    write_pdf(typesetter.document(), tmp_path / "a.pdf")
    body = [word for page in typesetter.pages for word, box, _ in page if 60 < box[1] < 780]
    rows = sections_of(tmp_path / "a.pdf", capsys)
    assert " ".join(f"{row['title']} {row['text']}" for row in rows).split() == body


@pytest.mark.parametrize("seed", range(4))
def test_the_figures_of_a_close_set_table_stay_in_their_rows(tmp_path, capsys, seed):
    (made,) = itemised.write_folder(tmp_path, "invoice", 1, seed=seed, language="en", items=10)
    text = "\n".join(row["text"] for row in sections_of(next(tmp_path.glob("*.pdf")), capsys))
    lines = iter(text.replace(",", "").splitlines())
    for item in made.lines:
        cells = item["description"].split()[0].strip(","), item["unit_price"], item["amount"]
        assert any(all(cell in line for cell in cells) for line in lines), item


def test_a_paragraph_beside_its_label_stays_whole(tmp_path, capsys):
    lines = ["The fund may lose money when an", "issuer fails to pay what it owes, or", "is late."]
    content = pdf_files.text("Credit and", y=700) + pdf_files.text("default", y=688)
    content += "".join(pdf_files.text(x, 220, 700 - 12 * row) for row, x in enumerate(lines))
    (row,) = sections_of(pdf_files.write_pdf(tmp_path / "a.pdf", content), capsys)
    assert row["text"] == f"Credit and default\t{' '.join(lines)}"


def test_run_in_heading_leaves_its_paragraph_as_the_text(tmp_path, capsys):
    content = pdf_files.text(SHORT, y=740)
    content += f"BT /B 10 Tf 72 700 Td (Leases. ) Tj /F 10 Tf ({SHORT}) Tj ET"
    rows = sections_of(pdf_files.write_pdf(tmp_path / "a.pdf", content), capsys)
    assert (rows[1]["title"], rows[1]["text"]) == ("Leases", SHORT)


def test_ocr_layer_with_narrow_words_keeps_its_sentences_whole(tmp_path, capsys):
    lines = [(SHORT, 740 - 14 * row) for row in range(3)]
    drawn = "".join(pdf_files.text(line, y=y) for line, y in lines)
    scan = page_picture(pdf_files.write_pdf(tmp_path / "drawn.pdf", drawn), 1, 900).convert("L")
    layer = "".join(
        pdf_files.text(
            f"{found[0]} ", 72 + 10 * fonts.text_width(line[: found.start()], "Helvetica"), y
        )
        for line, y in lines
        for found in re.finditer(r"\S+", line)
    )
    content = f"q 600 0 0 800 0 0 cm /X Do Q 3 Tr 75 Tz {layer}"
    path = pdf_files.write_pdf(tmp_path / "a.pdf", content, objects=[pdf_files.image(scan)])
    assert [row["text"] for row in sections_of(path, capsys)] == [" ".join([SHORT] * 3)]


def test_bookmarks_are_refused_for_a_picture():
    with pytest.raises(LayoutLMError, match=r"scan\.png is no PDF"):
        toc.main(["scan.png", "--bookmarks=out.pdf"])


_MARKS = ["#", "-", "--", "---", "=", "1.", "2)", "+", ">", "*a*", "<b>", "[a](b)", "&amp;", "-5"]
_TEXT = st.lists(st.sampled_from([*_MARKS, "Fees"]), min_size=1, max_size=3).map(" ".join)


@given(_TEXT, _TEXT, _TEXT)
def test_sections_stay_text_in_markdown(title, first, second):
    written = markdown.of_sections([Section(title, 2, 1, 3, [], f"{first}\n{second}")])
    tokens = MarkdownIt().parse(written)
    assert [token.tag for token in tokens if token.type.endswith("_open")] == ["h2", "p"]
    shown = [[part.content for part in t.children] for t in tokens if t.type == "inline"]
    assert shown == [[title], [first, "", second]]
    assert "<!-- pages 1-3 -->" in written


def entries(listed):
    return [Entry(name[1:] * 5, int(name[0]), 1) for name in listed.split()]


@pytest.mark.parametrize(
    ("predicted", "found", "nested", "stray"),
    [
        ("1a 2b 2c 1d", 4, 4, 0),
        ("1x 2a 3y 4b 3c 2d", 4, 4, 2),
        ("1a 2b 3c 2d", 4, 2, 0),
        ("1a 2b 1x 2c", 3, 2, 1),
        ("1b 1c 1d", 3, 3, 0),
    ],
)
def test_parents_are_compared_among_the_titles_found(predicted, found, nested, stray):
    counts = outline_scores.count(entries("1a 2b 2c 1d"), entries(predicted))
    assert (counts.found, counts.nested, counts.stray) == (found, nested, stray)


def test_fintoc_score_pairs_a_pages_titles_by_their_order():
    # Pairs a-a, b-b, c-x: F1 is 2 * 2 / (3 + 4), and two of three levels are right.
    score = outline_scores.fintoc(entries("1a 2b 2c"), entries("1a 1b 2x 2c"))
    assert score == pytest.approx(2 / (7 / 4 + 3 / 2))
    assert outline_scores.fintoc(entries("1a"), []) == 0
