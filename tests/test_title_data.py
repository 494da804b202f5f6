"""Block tables, Poppler's XML, bookmarks as labels, and the scorer."""

import dataclasses
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from layoutlm_jax.data_pipelines.synthetic import reports
from layoutlm_jax.data_pipelines.titles import bookmarked, splits, tables
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.titles import bookmarks, reading, scores
from layoutlm_jax.titles.blocks import Block

CLEAN = """Text,IsBold,Left,Right,Top,Bottom,Label
Frais généraux,1,72.5,172.5,80,90,1
"Paid, yearly.",0,72.5,500,95,105,0
"""


def read(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "train.csv").write_bytes(text.encode(encoding))
    return tables.read(tmp_path / "train.csv", **options)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffBlocks of 2024;;\r\n\r\nTEXT;is bold;LEFT;RIGHT;TOP;BOTTOM;LABEL\r\n"
        "Frais généraux;VRAI;72,5;172,5;80;90;TRUE\r\n;;;;;;\r\n"
        "Paid, yearly.;;72,5;500;95;105;False\r\n",
        "is_title\tx0\ty0\twidth\theight\tbold\ttext_blocks\n"
        "yes\t72.5\t80\t100\t10\t1.0\tFrais  généraux\n"
        "no\t72.5\t95\t427.5\t10\t0.0\tPaid, yearly.\n",
    ],
    ids=["clean", "excel", "other names"],
)
def test_table_reads_the_same_however_it_was_saved(tmp_path, text):
    box = {"left": 72.5, "right": 172.5, "top": 80, "bottom": 90}
    expected = [
        Block.of("Frais généraux", bold=True, is_title=True, id="train__0", **box),
        Block.of(
            "Paid, yearly.", is_title=False, id="train__1", left=72.5, right=500, top=95, bottom=105
        ),
    ]
    assert list(map(dataclasses.asdict, read(tmp_path, text))) == list(
        map(dataclasses.asdict, expected)
    )


def test_another_encoding_is_named_by_an_option(tmp_path):
    with pytest.raises(LayoutLMError, match=r"--config.data.encoding=cp1252"):
        read(tmp_path, CLEAN, "cp1252")
    assert tables.read(tmp_path / "train.csv", "cp1252")[0].text == "Frais généraux"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("text,label\nFees,maybe\n", "line 2: label is 'maybe'"),
        ("text,label\nFees,1\nTax,\n", "line 3: label is ''"),
        ("text,top,label\nFees,nan,1\n", "line 2: top is 'nan'"),
        ("words,label\nFees,1\n", "no column named text"),
        ("text,label\n", "no rows"),
        ("text,label\n,1\n,0\n", "the column text is empty"),
        ("id,text,label\na,Fees,1\na,Tax,0\n", "unlike the others"),
    ],
)
def test_bad_table_gets_its_place_and_cause(tmp_path, text, message):
    with pytest.raises(LayoutLMError, match=message):
        read(tmp_path, text)


@pytest.mark.skipif(not shutil.which("pdftohtml"), reason="needs Poppler")
@pytest.mark.parametrize("with_pages", [True, False])
def test_fintoc_rows_get_place_and_font_from_real_poppler_xml(tmp_path, with_pages):
    reports.write_report(tmp_path / "fund.pdf")
    subprocess.run(["pdftohtml", "-xml", "-q", "fund.pdf"], cwd=tmp_path, check=True)
    truth = sorted(
        reading.read_blocks(tmp_path / "fund.pdf"), key=lambda b: (b.page, round(b.top), b.left)
    )
    rows = [
        f"{b.text}\t{int(b.bold)}\tfund.xml\t{b.page if with_pages else ''}\t0\n" for b in truth
    ]
    blocks = read(tmp_path, "text_blocks\tis_bold\txmlfile\tpage_nb\tlabel\n" + "".join(rows))
    assert blocks[1].id == "fund.xml__1"
    for block, expected in zip(blocks, truth, strict=True):
        assert (block.page, block.lines) == (expected.page, expected.lines)
        assert block.context.running == expected.context.running
        assert (block.left, block.top) == pytest.approx((expected.left, expected.top), abs=5)
        assert block.size == pytest.approx(expected.size, abs=1)


def test_cut_off_xml_is_named(tmp_path):
    (tmp_path / "fund.xml").write_text("<pdf2xml><page")
    with pytest.raises(LayoutLMError, match=r"fund.xml: this is not Poppler's XML"):
        read(tmp_path, "text_blocks,xmlfile,label\nFees,fund.xml,1\n")


def test_headings_that_sparse_bookmarks_omit_are_in_doubt(tmp_path, caplog):
    outline = reports.write_report(tmp_path / "bare.pdf", pages=6)
    chapters = [entry for entry in outline if entry.level == 1]
    bookmarks.write(tmp_path / "bare.pdf", chapters, tmp_path / "sparse.pdf")
    bookmarks.write(tmp_path / "bare.pdf", outline[:-1], tmp_path / "full.pdf")
    (tmp_path / "broken.pdf").write_text("%PDF")
    blocks = bookmarked.read_folder(tmp_path)
    sparse = [block for block in blocks if block.document == "sparse.pdf"]
    assert [b.text for b in sparse if b.is_title] == [entry.title for entry in chapters]
    assert [b.text for b in blocks if b.in_doubt] == [e.title for e in outline if e.level > 1]
    assert "bare.pdf" in caplog.text and "broken.pdf" in caplog.text


def test_a_document_stays_in_one_fold():
    blocks = [Block.of("Fees", id=str(n), document=f"fund {n % 10}") for n in range(100)]
    folds = splits.folds(blocks).reshape(10, 10)
    assert (folds == folds[0]).all()
    assert np.bincount(folds[0]).tolist() == [2] * 5


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 4)), min_size=1))
def test_scores_equal_scikit_learns(rows):
    gold, confidence = map(np.array, zip(*rows, strict=True))
    ours = scores.score(gold, confidence > 2, confidence)
    for name, average in (("weighted_f1", "weighted"), ("title_f1", "binary")):
        theirs = metrics.f1_score(gold, confidence > 2, average=average, zero_division=0)
        assert ours[name] == pytest.approx(theirs)
    both = 0 < gold.sum() < len(gold)
    assert ours["auc"] == (pytest.approx(metrics.roc_auc_score(gold, confidence)) if both else None)


def test_submissions_are_paired_by_id(tmp_path):
    scores.write_submission(tmp_path / "gold.tsv", ["a__0", "a__1"], [True, False])
    assert (tmp_path / "gold.tsv").read_text() == "ID\tlabel\na__0\t1\na__1\t0\n"
    scores.write_submission(tmp_path / "ours.tsv", ["a__1", "a__0"], [False, True])
    assert scores.score_submission(tmp_path / "gold.tsv", tmp_path / "ours.tsv")["title_f1"] == 1
    scores.write_submission(tmp_path / "ours.tsv", ["a__1"], [False])
    with pytest.raises(LayoutLMError, match="a__0"):
        scores.score_submission(tmp_path / "gold.tsv", tmp_path / "ours.tsv")


def test_scorer_gives_the_published_fintoc_figures(real_data):
    folder = real_data("titles/fintoc2019-scorer-check")
    result = scores.score_submission(folder / "gold.tsv", folder / "predicted.tsv")
    assert (round(result["weighted_f1"], 4), round(result["title_f1"], 3)) == (0.9508, 0.593)
    assert result["blocks"] == 14_816


def test_published_blocks_need_no_encoding_option(real_data):
    blocks = tables.read(real_data("titles/blocks") / "test.csv")
    assert (len(blocks), blocks[2].text, blocks[0].bold) == (1579, "•", True)
