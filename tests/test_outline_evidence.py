"""Each kind of evidence for titles and levels, on PDFs in which nothing else tells."""

import shutil

import pytest

from layoutlm_jax.data_pipelines.titles import house_styles
from layoutlm_jax.readers.pictures import page_picture
from layoutlm_jax.titles import contents, outline_scores, reading
from tests import pdf_files
from tests.pdf_files import text

LINE = "the fund held its course through the year, and its costs stayed low in all of its markets"


def prose(y, x=72, pitch=12, line=LINE):
    lines = line.capitalize(), line, f"{line}."
    return "".join(text(words, x, y - pitch * row) for row, words in enumerate(lines))


def page(*headings):
    """Each heading is a function of its height on the page."""
    return "".join(draw(740 - 80 * i) + prose(720 - 80 * i) for i, draw in enumerate(headings))


def bold(title, size=10, x=72):
    return lambda y: text(title, x, y, "B", size)


def outline(path, *pages, **options):
    blocks = reading.read_blocks(pdf_files.write_pdf(path / "a.pdf", *pages, **options))
    return [(entry.title, entry.level) for entry in contents.outline(blocks)]


def test_underline_alone_makes_a_title(tmp_path):
    def heading(underlined):
        return lambda y: text("Use of deposits.", y=y) + f"72 {y - 2} 72 0.6 re f\n" * underlined

    assert outline(tmp_path, page(bold("Policy"), heading(False))) == [("Policy", 1)]
    found = outline(tmp_path, page(bold("Policy"), heading(True)))
    assert found == [("Policy", 1), ("Use of deposits.", 2)]


def test_shaded_band_outranks_grey_type_that_is_a_little_larger(tmp_path):
    def band(title):
        return lambda y: f"0.75 g 70 {y - 4} 460 16 re f 0 g\n" + text(title, 72, y, "B", 11)

    def grey(title):
        return lambda y: f"0.5 g {text(title, 72, y, 'B', 11.5)} 0 g\n"

    headings = band("Product"), grey("Type"), grey("Term"), band("Costs"), grey("Over time")
    assert [level for _, level in outline(tmp_path, page(*headings))] == [1, 2, 2, 1, 2]


def test_colour_and_indent_each_part_two_levels(tmp_path):
    def blue(title):
        return lambda y: f"0 0.2 0.7 rg {text(title, 72, y, 'B')} 0 g\n"

    names = "Income", "Fees", "Interest", "Costs", "Staff", "Rent"
    for upper, lower in ((blue, bold), (bold, lambda title: bold(title, x=96))):
        headings = [(lower if index % 3 else upper)(name) for index, name in enumerate(names)]
        assert outline(tmp_path, page(*headings)) == list(zip(names, [1, 2, 2] * 2, strict=True))


@pytest.mark.parametrize(
    ("font", "opening", "title"),
    [("B", "Leases.", "Leases"), ("I", "Leases:", "Leases"), ("I", "See also", None)],
)
def test_run_in_heading_is_a_title_and_a_citation_is_not(tmp_path, font, opening, title):
    run_in = (
        f"BT /{font} 10 Tf 72 660 Td ({opening} ) Tj /F 10 Tf (We say that {LINE[:66]}) Tj ET\n"
    )
    content = page(bold("Policies", 14)) + run_in + text(f"{LINE}.", y=648)
    assert outline(tmp_path, content)[1:] == ([(title, 2)] if title else [])


def test_numbered_headings_in_plain_type_are_found_in_double_spaced_text(tmp_path):
    names = "A. General Objectives", "1. Scope of the Rule", "2. Retail Customers", "B. Costs"
    content = "".join(
        text(name, y=750 - 110 * index) + prose(726 - 110 * index, pitch=24)
        for index, name in enumerate(names)
    )
    assert outline(tmp_path, content) == list(zip(names, (1, 2, 2, 1), strict=True))


def test_number_above_a_chapters_name_is_part_of_its_title(tmp_path):
    content = text("Chapter 2", y=770, font="B", size=14) + page(bold("Markets", 20), bold("Bonds"))
    assert outline(tmp_path, content) == [("Chapter 2 Markets", 1), ("Bonds", 2)]


def test_statement_is_a_title_and_a_caption_is_not(tmp_path):
    rows = "".join(
        text(name, y=y) + text("1,200", 400, y) + text("1,100", 480, y)
        for name, y in (("Cash", 568), ("Debt", 556))
    )
    content = page(bold("Results", 14), bold("Table 1: Sales by region"))
    content += text("Consolidated Balance Sheets", 330, 580, "B", 9) + rows
    assert outline(tmp_path, content) == [("Results", 1), ("Consolidated Balance Sheets", 2)]


NAMES = "Strategy", "Markets", "People", "Governance", "Board", "Remuneration"
LEVELS = 1, 2, 2, 1, 2, 2


@pytest.mark.parametrize("layout", ["numbers on the right", "numbers on the left", "links"])
def test_printed_contents_give_levels_that_the_type_does_not(tmp_path, layout):
    listed, links = "", ""
    for index, (name, level) in enumerate(zip(NAMES, LEVELS, strict=True)):
        y, printed = 700 - 24 * index, index + 11  # The file starts at page 10.
        listed += text(name, 90 + 14 * level, y, "B")
        if layout == "links":
            target = f"/Dest [{6 + 2 * index} 0 R /Fit]"
            links += f"<< /Subtype /Link /Border [0 0 0] /Rect [72 {y - 3} 300 {y + 9}] {target} >>"
        else:
            listed += text(printed, 500 if "right" in layout else 72 + 14 * level, y)
    pages = listed, *(page(bold(name)) for name in NAMES)
    found = outline(tmp_path, *pages, page=f"/MediaBox [0 0 600 800] /Annots [{links}]")
    assert found == list(zip(NAMES, LEVELS, strict=True))


def test_large_type_does_not_end_a_section_that_the_contents_name(tmp_path):
    listed = "".join(
        text(f"{name} {'.' * 60} {index + 2}", y=700 - 24 * index)
        for index, name in enumerate(NAMES)
    )
    pages = [page(bold(name, 14)) for name in NAMES]
    pages[1] = page(bold("Markets", 14), bold("A record year", 24))
    expected = [(name, 1) for name in NAMES]
    expected.insert(2, ("A record year", 2))
    assert outline(tmp_path, listed, *pages) == expected


def test_tags_give_titles_and_levels_that_nothing_else_shows(tmp_path):
    def tagged(index, name):
        return lambda y: f"/H <</MCID {index}>> BDC {text(name, y=y, font='FB'[index < 2])} EMC\n"

    tags = {"Strategy": "H1", "Markets": "Subhead", "how we pay.": "H3"}
    kids = " ".join(f"{5 + index} 0 R" for index in range(len(tags)))
    objects = [
        f"<< /Type /StructTreeRoot /K [{kids}] /RoleMap << /Subhead /H2 >> "
        f"/ParentTree << /Nums [0 [{kids}]] >> >>",
        *(
            f"<< /Type /StructElem /S /{tag} /P 4 0 R /Pg 8 0 R /K {index} >>"
            for index, tag in enumerate(tags.values())
        ),
    ]
    found = outline(
        tmp_path,
        page(*(tagged(index, name) for index, name in enumerate(tags))),
        objects=objects,
        page="/MediaBox [0 0 600 800] /StructParents 0",
        catalog="/StructTreeRoot 4 0 R /MarkInfo << /Marked true >>",
    )
    assert found == list(zip(tags, (1, 2, 3), strict=True))


def test_heading_beside_a_sidebar_is_no_table_cell(tmp_path):
    short = "the fund held its course through the year"
    content = page(bold("Review", 14)) + text("Outlook", y=660, font="B") + prose(645, line=short)
    content += text("Staff by region", 420, 660, size=8)
    assert outline(tmp_path, content) == [("Review", 1), ("Outlook", 2)]


def test_quotation_and_its_speaker_are_no_titles_and_upset_no_level(tmp_path):
    def quoted(y):
        return text('"We had a very good year in all markets."', y=y + 16, size=16) + bold(
            "The chair"
        )(y - 4)

    content = "".join(
        bold(name, 13)(y) + prose(y - 16) + bold(part)(y - 70) + prose(y - 84) + quoted(y - 160)
        for name, part, y in (("Markets", "Bonds", 740), ("People", "Pay", 540))
    )
    assert outline(tmp_path, content) == [("Markets", 1), ("Bonds", 2), ("People", 1), ("Pay", 2)]


def test_columns_with_a_narrow_gutter_stay_apart(tmp_path):
    short = "the fund held its course through the year"  # 179 points wide.
    content = "".join(
        bold(name, x=x)(y) + prose(y - 14, x, line=short) + prose(y - 56, x, line=short)
        for name, x, y in (
            ("Aims", 72, 740),
            ("Risks", 72, 628),
            ("Fees", 262, 726),
            ("Tax", 262, 614),
        )
    )
    assert [title for title, _ in outline(tmp_path, content)] == ["Aims", "Risks", "Fees", "Tax"]


@pytest.mark.parametrize("seed", range(4))
def test_generated_report_in_any_house_style_gets_its_outline(seed):
    blocks, truth = house_styles.report(6, seed)
    counts = outline_scores.count(truth, contents.outline(blocks))
    assert counts.found == counts.gold
    assert counts.nested >= 0.9 * counts.gold


@pytest.mark.parametrize("mark", ["(Cont.)", ""])
def test_title_repeated_on_a_later_page_is_listed_once(tmp_path, mark):
    pages = (
        page(bold("Note 1. Leases")),
        page(bold(f"Note 1. Leases {mark}", 11), bold("Note 2. Tax")),
    )
    assert outline(tmp_path, *pages) == [("Note 1. Leases", 1), ("Note 2. Tax", 1)]


@pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")
@pytest.mark.parametrize("suffix", [".png", ".pdf"])
def test_scan_has_its_sizes_and_its_bold_measured(tmp_path, suffix):
    content = page(bold("Principal risks", 17), bold("Supply gaps", 13), bold("Late ships."))
    picture = page_picture(pdf_files.write_pdf(tmp_path / "drawn.pdf", content), 1, 2200)
    picture.convert("L").save(tmp_path / f"scan{suffix}", resolution=200)
    found = contents.outline(reading.read_blocks(tmp_path / f"scan{suffix}"))
    assert [entry[:2] for entry in found] == [
        ("Principal risks", 1),
        ("Supply gaps", 2),
        ("Late ships.", 3),
    ]


def test_scan_without_tesseract_is_named_and_the_rest_is_read(tmp_path, monkeypatch, caplog):
    content = page(bold("Risks", 14), bold("Costs", 14))
    picture = page_picture(pdf_files.write_pdf(tmp_path / "drawn.pdf", content), 1, 1200)
    monkeypatch.setenv("PATH", "")
    scan, objects = "q 600 0 0 800 0 0 cm /X Do Q", [pdf_files.image(picture.convert("L"))]
    assert outline(tmp_path, content, scan, objects=objects) == [("Risks", 1), ("Costs", 1)]
    assert "on 1 page(s), first on page 2: OCR needs Tesseract" in caplog.text


def test_real_prospectuses_have_their_underlined_titles_and_shaded_levels(real_data):
    french, english = (
        {e.title: e.level for e in contents.outline(reading.read_blocks(path))}
        for path in (real_data("titles/prospectuses") / f"prospectus_{x}.pdf" for x in ("fr", "en"))
    )
    for title in ("Instruments dérivés", "Titres intégrant des dérivés", "Recours aux dépôts."):
        assert french[title] == french["Dispositions particulières"] + 1
    shaded = {level for title, level in english.items() if title.endswith("?")}
    grey = {english[title] for title in ("TYPE", "OBJECTIVES", "TERM", "COSTS OVER TIME")}
    assert (shaded, grey) == ({english["PURPOSE"]}, {english["PURPOSE"] + 1})
