"""From a PDF to its outline, on files that each test sets itself."""

import dataclasses
import itertools
import json
import random
import re
import subprocess
import sys

import pypdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from layoutlm_jax.data_pipelines.synthetic import reports
from layoutlm_jax.data_pipelines.synthetic.pdf import write_pdf
from layoutlm_jax.data_pipelines.synthetic.reports import BODY, BOLD, HEADINGS, Typesetter
from layoutlm_jax.document import Page, Style
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.readers.pictures import page_picture
from layoutlm_jax.titles import bookmarks, contents, markdown, numbering, reading, typography
from layoutlm_jax.titles.blocks import Block, Context, Entry
from layoutlm_jax.titles.context import in_context
from layoutlm_jax.titles.segmentation import page_blocks
from tests import pdf_files

PROSE = (
    "The fund invests in listed shares and bonds, and may hold cash to meet redemptions as they "
    "fall due. Its value can fall as well as rise, and an investor may get back less. "
) * 2
ITALIC = Style("Times-Italic", 10, bold=False, italic=True)
BOLD_ITALIC = Style("Times-BoldItalic", 10, bold=True, italic=True)


def section(typesetter, title, level, style=None):
    typesetter.heading(title, level, style)
    typesetter.paragraph(PROSE)


def plain(entries):
    return [entry[:3] for entry in entries]


@pytest.fixture
def outline(tmp_path):
    def of(typesetter):
        write_pdf(typesetter.document(), tmp_path / "report.pdf")
        return plain(contents.outline(reading.read_blocks(tmp_path / "report.pdf")))

    return of


@pytest.mark.parametrize("style", [BOLD, BODY], ids=["bold", "like the body"])
@pytest.mark.parametrize(
    "labels",
    [
        ("1", "1.1", "1.1.1", "1.2", "2", "2.1"),
        ("1.", "1.1.", "1.1.1.", "1.2.", "2.", "2.1."),
        ("Part I", "Item 1.", "1.1", "Item 2.", "Part II", "Item 3."),
        ("1.0", "1.1", "1.1.1", "1.2", "2.0", "2.1"),
    ],
)
def test_numbers_alone_give_nested_levels(outline, labels, style):
    typesetter = Typesetter()
    for label, level in zip(labels, (1, 2, 3, 2, 1, 2), strict=True):
        section(typesetter, f"{label} Fees and charges", level, style)
    assert outline(typesetter) == plain(typesetter.outline)


@pytest.mark.parametrize(
    ("labels", "levels"),
    [
        ("I. |A. |B. |II. |A. |III. ", "122121"),
        ("I. |G. |H. |I. |J. |II. ", "122221"),
        ("(g) |(h) |(i) |(j) ", "1111"),
        ("(g) |(h) |(i) |(ii) |(i) |(j) ", "112211"),
        ("A. |A.1 |A.1.1 |B. |B.1 ", "12312"),
        ("I. |I.1 |I.2 |II. |II.1 ", "12212"),
        ("1.|1.1.|1.2.|2.", "1221"),
        ("Part One: |Chapter 1 |Part Two: |Chapter 2 ", "1212"),
    ],
)
def test_other_kinds_of_label_nest(outline, labels, levels):
    typesetter = Typesetter()
    for label, level in zip(labels.split("|"), levels, strict=True):
        section(typesetter, f"{label}Fees", int(level), BOLD)
    assert outline(typesetter) == plain(typesetter.outline)


@pytest.mark.parametrize(
    ("titles", "levels"),
    [
        ("1. Aims|1.1 Fees|1. Entry|2. Exit|1.2 Tax|2. Risks", "123321"),
        ("Bond fund|1 Aims|Share fund|2 Aims|Cash fund|3 Aims", "121212"),
    ],
    ids=["numbers start again in smaller type", "numbers run through larger sections"],
)
def test_size_separates_what_numbers_alone_would_join(outline, titles, levels):
    typesetter = Typesetter()
    for title, level in zip(titles.split("|"), levels, strict=True):
        section(typesetter, title, int(level))
    assert outline(typesetter) == plain(typesetter.outline)


def test_short_word_in_capitals_shows_a_style_and_an_abbreviation_does_not(outline):
    typesetter = Typesetter()
    for title, level in (("OBJECTIVES", 1), ("Policy", 2), ("ESG", 2), ("CASH", 1), ("Limits", 2)):
        section(typesetter, title, level, BOLD)
    assert outline(typesetter) == plain(typesetter.outline)


def test_title_may_open_with_a_quote_or_an_inverted_mark():
    titles = ["¿Qué es este producto?", "„Grüne“ Anleihen"]
    assert all(typography.is_title(Block.of(t, context=Context(size_ratio=1.3))) for t in titles)


@pytest.mark.parametrize("styles", [HEADINGS, (BOLD, BOLD_ITALIC, ITALIC)], ids=["size", "face"])
def test_fonts_alone_give_nested_levels(outline, styles):
    typesetter = Typesetter()
    for name, level in zip("ABCDEF", (1, 2, 3, 3, 2, 1), strict=True):
        section(typesetter, f"Share class {name}", level, styles[level - 1])
    assert outline(typesetter) == plain(typesetter.outline)


def test_type_that_stands_right_above_another_outranks_it(outline):
    typesetter = Typesetter()
    for name in ("Income", "Costs"):
        typesetter.heading(name, 1, BOLD_ITALIC)
        section(typesetter, f"{name} at home", 2, BOLD)
        section(typesetter, f"{name} abroad", 2, BOLD)
    assert outline(typesetter) == plain(typesetter.outline)


def test_unnumbered_heading_after_the_last_chapter_is_its_sibling(outline):
    typesetter = Typesetter()
    for title, level in (("1 Aims", 1), ("2 Fees", 1), ("2.1 Entry", 2), ("Glossary", 1)):
        section(typesetter, title, level)
    assert outline(typesetter) == plain(typesetter.outline)


def test_heading_of_two_lines_is_one_title(outline):
    typesetter = Typesetter()
    section(
        typesetter, "Changes in the rules under which we operate could reduce the Fund's income", 1
    )
    assert outline(typesetter) == plain(typesetter.outline)


@pytest.mark.parametrize("pages", [2, 9])
def test_bold_running_headers_page_numbers_and_table_cells_are_no_titles(outline, pages):
    typesetter = reports.report(pages, seed=1)
    assert {"Total", "Page"} <= {word for page in typesetter.pages for word, _, _ in page}
    assert outline(typesetter) == plain(typesetter.outline)


@pytest.mark.parametrize(
    ("title", "style"), [("Chapter {}", BOLD), ("1.{} Fees", BOLD), ("Fund {}", HEADINGS[0])]
)
def test_headings_that_open_successive_pages_are_no_running_headers(outline, title, style):
    typesetter = Typesetter()
    for number in range(1, 5):
        section(typesetter, title.format(number), 1, style)
        typesetter.new_page()
    assert outline(typesetter) == plain(typesetter.outline)


def test_bold_label_inside_a_table_is_no_title(outline):
    typesetter = Typesetter()
    section(typesetter, "Balance sheet", 1)
    typesetter.row(["", "2024", "2023"], BOLD)
    for group in ("Assets", "Liabilities"):
        typesetter.row([group], BOLD)
        typesetter.row(["Current", "1,200", "1,100"])
        typesetter.row([f"Total {group.lower()}", "1,200", "1,100"], BOLD)
    section(typesetter, "Notes", 1)
    assert outline(typesetter) == plain(typesetter.outline)


@pytest.mark.parametrize("heading", ["Contents", ""])
@pytest.mark.parametrize("layout", ["cells", "leaders", "spaces"])
def test_printed_contents_entries_are_no_titles(outline, layout, heading):
    typesetter, titles = Typesetter(), ["Item 1. Aims", "Item 2. Fees", "Risks", "Taxes"]
    if heading:
        typesetter.heading(heading, 1)
    for page, title in enumerate(titles, 2):
        leader = "." * 60 if layout == "leaders" else ""
        cells = [title, str(page)] if layout == "cells" else [f"{title} {leader} {page}"]
        typesetter.row(cells, BOLD, pitch=2)
    for title in titles:
        typesetter.new_page()
        section(typesetter, title, 1)
    found = [(title, page) for title, _, page in outline(typesetter)]
    assert found == [(entry.title, entry.page) for entry in typesetter.outline]


def test_columns_are_read_one_after_the_other(outline):
    typesetter = Typesetter()
    section(typesetter, "Key information", 1)
    start = typesetter.top
    for left, names in ((72, ("Aims", "Policy")), (305, ("Risks", "Charges"))):
        typesetter.left, typesetter.right, typesetter.top = left, left + 218, start
        for name in names:
            section(typesetter, name, 2)
    assert outline(typesetter) == plain(typesetter.outline)


def test_column_heads_of_a_table_below_two_columns_are_no_titles(outline):
    typesetter = Typesetter()
    section(typesetter, "Costs", 1)
    start = typesetter.top
    for left in (72, 305):
        typesetter.left, typesetter.right, typesetter.top = left, left + 218, start
        typesetter.paragraph(PROSE)
    typesetter.left = 72
    typesetter.row(["Investment", "After ten years"], HEADINGS[2])
    typesetter.row(["Total costs", "5,347"])
    typesetter.row(["Impact on return", "5.96%"])
    assert outline(typesetter) == [("Costs", 1, 1)]


def test_blocks_carry_the_fintoc_columns(tmp_path):
    typesetter = Typesetter()
    section(typesetter, "2.1 FEES", 1, BOLD_ITALIC)
    write_pdf(typesetter.document(), tmp_path / "a.pdf")
    title, body = reading.read_blocks(tmp_path / "a.pdf")
    columns = ("begins_with_numbering", "bold", "italic", "all_caps", "begins_with_cap")
    assert [getattr(title, name) for name in columns] == [True, True, True, True, False]
    assert [getattr(body, name) for name in columns] == [False, False, False, False, True]
    assert (body.text, body.font, body.size) == (PROSE.strip(), "Times-Roman", 10)
    assert (title.left, title.top) == pytest.approx((72, 78), abs=3)


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_outline_does_not_depend_on_the_order_of_words(seed):
    typesetter = reports.report(2, seed)
    for page in typesetter.pages:
        random.Random(seed).shuffle(page)
    blocks = in_context([b for page in typesetter.document().pages for b in page_blocks(page)])
    assert plain(contents.outline(blocks)) == plain(typesetter.outline)


_WORDS = st.sampled_from(["Item", "1.", "II.", "•", "Fees", "of", "12", "....", "(a)", "$", PROSE])


@given(st.lists(st.tuples(_WORDS, st.integers(0, 900), st.integers(0, 90), st.booleans())))
def test_any_page_keeps_every_word_and_skips_no_level(words):
    boxes = [[x, y, x + 40, y + 12] for _, x, y, _ in words]
    styles = [BOLD if bold else BODY for *_, bold in words]
    page = Page([word[0] for word in words], boxes, styles=styles, width=595, height=842)
    blocks = in_context(page_blocks(page) + page_blocks(dataclasses.replace(page, number=2)))
    assert sorted(" ".join(b.text for b in blocks).split()) == sorted(
        " ".join(page.words * 2).split()
    )
    levels = [0] + [entry.level for entry in contents.outline(blocks, lambda bs: [True] * len(bs))]
    assert all(1 <= after <= before + 1 for before, after in itertools.pairwise(levels))


@pytest.mark.parametrize(
    ("text", "position"),
    [("3.10 Swaps", (3, 10)), ("IX. Tax", (9,)), ("(c) Tax", (3,)), ("PARTIE 2 : Acteurs", (2,))],
)
def test_labels_are_read_as_numbers(text, position):
    assert numbering.parse(text).position == position


@pytest.mark.parametrize(
    "text", ["A fund", "2024 outlook", "Parts of it", "U.S. tax", "1,200 shares"]
)
def test_words_years_and_amounts_are_no_labels(text):
    assert numbering.parse(text) is None


@pytest.mark.parametrize("title", ["1. <b>Fees</b>", "[Reserved](x)", "*a* _b_ `c`", "# R&amp;D"])
def test_titles_stay_text_in_markdown(title):
    tokens = MarkdownIt().parse(markdown.of_outline([Entry("Top", 1, 1), Entry(title, 2, 3)]))
    inner = [token for token in tokens if token.type == "inline"][1]
    assert [(part.type, part.content) for part in inner.children] == [("text", f"{title} (page 3)")]
    assert sum(token.type.endswith("list_open") for token in tokens) == 2


def test_toc_ignores_old_bookmarks_and_replaces_them_in_a_copy(tmp_path, command):
    expected = plain(reports.write_report(tmp_path / "bare.pdf"))
    bookmarks.write(tmp_path / "bare.pdf", [Entry("Stale", 1, 2)], tmp_path / "old.pdf")
    before = (tmp_path / "old.pdf").read_bytes()
    result = command(
        "toc", tmp_path / "old.pdf", "--format=json", f"--bookmarks={tmp_path}/new.pdf"
    )
    keys = ("title", "level", "page")
    assert json.loads(result.stdout) == [dict(zip(keys, row, strict=True)) for row in expected]
    assert plain(bookmarks.read(tmp_path / "new.pdf")) == expected
    assert (tmp_path / "old.pdf").read_bytes() == before
    assert len(pypdf.PdfReader(tmp_path / "new.pdf").pages) == len(
        pypdf.PdfReader(tmp_path / "old.pdf").pages
    )


def test_copy_of_a_restricted_pdf_says_that_it_is_not_encrypted(tmp_path, caplog):
    reports.write_report(tmp_path / "bare.pdf", pages=1)
    restricted = pypdf.PdfWriter(clone_from=tmp_path / "bare.pdf")
    restricted.encrypt(user_password="", owner_password="owner")
    restricted.write(tmp_path / "restricted.pdf")
    bookmarks.write(tmp_path / "restricted.pdf", [Entry("Fees", 1, 1)], tmp_path / "copy.pdf")
    assert plain(bookmarks.read(tmp_path / "copy.pdf")) == [("Fees", 1, 1)]
    assert not pypdf.PdfReader(tmp_path / "copy.pdf").is_encrypted
    assert "restricted.pdf is encrypted. Its copy is not" in caplog.text


def test_toc_refuses_to_overwrite_its_input(tmp_path, command):
    result = command("toc", "a.pdf", f"--bookmarks={tmp_path}/a.pdf", cwd=tmp_path, fails=True)
    assert "overwrite" in result.stderr


def test_toc_without_a_model_loads_neither_jax_nor_scikit_learn(tmp_path):
    reports.write_report(tmp_path / "a.pdf", pages=2)
    script = (
        "import sys; from layoutlm_jax.launch import toc; toc.main(['a.pdf']); "
        "sys.exit(' '.join({'jax', 'sklearn'} & sys.modules.keys()) or None)"
    )
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("- 1 ")


def test_pdf_without_text_says_that_it_needs_ocr(tmp_path):
    write_pdf(Typesetter().document(), tmp_path / "scan.pdf")
    with pytest.raises(LayoutLMError, match=r"scan.pdf has no readable text.*OCR"):
        reading.read_blocks(tmp_path / "scan.pdf")


def test_bookmarks_pair_one_to_one_on_their_own_page():
    marks = [
        Entry("Corporate Goverance", 1, 1),
        Entry("Fees", 1, 1),
        Entry("Fees", 1, 1),
        Entry("Tax", 1, 1),
    ]
    texts = [(1, "FEES"), (1, "Corporate Governance."), (2, "Tax")]
    assert bookmarks.match(marks, texts) == {0: 1, 1: 0}


def test_real_report_has_its_bookmarks_found(real_data):
    path = real_data("titles/bookmarked") / "APPLE_2022_10K.pdf"
    marks, entries = bookmarks.read(path), contents.outline(reading.read_blocks(path))
    assert len(bookmarks.match(marks, [(e.page, e.title) for e in entries])) >= 0.9 * len(marks)
    assert len(entries) <= 4 * 80


def sections(*headings, body="The fund held its course through the year, and costs stayed low."):
    """A content stream: each heading, given as (lines, size), over three lines of prose."""
    content, y = "", 760
    for lines, size in headings:
        for line in lines:
            content += pdf_files.text(line, y=y, font="B", size=size)
            y -= 1.2 * size
        content += "".join(pdf_files.text(body, y=y - 8 - 12 * row) for row in range(3))
        y -= 70
    return content


def titles_of(path):
    return [entry[:2] for entry in contents.outline(reading.read_blocks(path))]


@pytest.mark.parametrize(
    ("lines", "title"),
    [
        (["Duties of the man-", "ager"], "Duties of the manager"),
        (["DUTIES OF THE MAN-", "AGER"], "DUTIES OF THE MANAGER"),
        (["Assets and Non-", "Current Debt"], "Assets and Non-Current Debt"),
        (["Results at the year-", "end"], "Results at the year-end"),
        (["Debt, short-", "and long-term"], "Debt, short- and long-term"),
    ],
)
def test_word_broken_across_a_headings_lines_is_whole(tmp_path, lines, title):
    assert titles_of(pdf_files.write_pdf(tmp_path / "a.pdf", sections((lines, 14)))) == [(title, 1)]


def test_heading_with_spaced_letters_has_its_words(tmp_path):
    content = sections((["MARKET REVIEW"], 14)).replace("14 Tf", "14 Tf 4 Tc")
    path = pdf_files.write_pdf(tmp_path / "a.pdf", content.replace("10 Tf", "10 Tf 0 Tc"))
    assert titles_of(path) == [("MARKET REVIEW", 1)]


def test_right_to_left_heading_is_in_reading_order(tmp_path):
    font = pdf_files.mapped_font(dict(zip("abcdef", "אבגדהו", strict=True)))
    content = sections((["fed 2024 cba"], 16), body="fade bad cab " * 6)
    content = content.replace("/B ", "/X ").replace("/F ", "/X ")
    path = pdf_files.write_pdf(tmp_path / "a.pdf", content, objects=font)
    assert titles_of(path) == [("אבג 2024 דהו", 1)]


def test_rough_sizes_of_an_ocr_layer_do_not_decide_levels(tmp_path):
    true = {"Market review": 17, "Home sales": 13, "Principal risks": 17, "Supply gaps": 13}
    layer = sections(*(([title], size) for title, size in true.items()))
    scan = page_picture(pdf_files.write_pdf(tmp_path / "drawn.pdf", layer), 1, 900).convert("L")
    # As OCR writes it: a size guessed from the height, stretched to the width that was measured.
    for (title, size), guess in zip(true.items(), (16, 12, 18, 18), strict=True):
        stretched = f"{guess} Tf {100 * size / guess} Tz"
        layer = re.sub(rf"{size} Tf(?=[^(]*\({title})", stretched, layer)
    content = f"q 600 0 0 800 0 0 cm /X Do Q 3 Tr {layer.replace('10 Tf', '10 Tf 100 Tz')}"
    path = pdf_files.write_pdf(tmp_path / "a.pdf", content, objects=[pdf_files.image(scan)])
    assert titles_of(path) == list(zip(true, (1, 2, 1, 2), strict=True))
