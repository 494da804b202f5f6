"""Field boxes to spans, spans to KILE predictions, and the official evaluator's verdict."""

import importlib.util
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ml_collections import ConfigDict

from benchmarks.docile_ceiling import ceiling
from layoutlm_jax.data_pipelines.datasets import docile
from layoutlm_jax.data_pipelines.datasets.docile.fields import Field, with_gold
from layoutlm_jax.data_pipelines.synthetic.docile import write_labeled, write_unlabeled
from layoutlm_jax.document import Document, Page, Span
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation.docile import official_scores, write_kile
from layoutlm_jax.readers import docile_ocr

# Two columns, read line by line.
WORDS = ["Acme", "Ltd", "$12.00", "1", "Road", "$30.00"]
BOXES = [
    [left, top, right, top + 10]
    for top in (100, 114)
    for left, right in ((100, 140), (145, 190), (800, 860))
]


@pytest.fixture
def official():
    return pytest.importorskip("docile.dataset")


def spans(*fields):
    page = with_gold(Page(WORDS, BOXES), [Field(label, 1, np.array(box)) for label, box in fields])
    return [span[:3] for span in page.gold]


def kile(tmp_path, *documents):
    write_kile(documents, tmp_path / "kile.json")
    return json.loads((tmp_path / "kile.json").read_text())


def predicted(*spans, number=1):
    return Document("a", [Page(WORDS, BOXES, predicted=spans, number=number)])


def test_ocr_pages_keep_their_order_size_and_snapped_boxes():
    plain = {"value": "a", "geometry": [[0.25, 0.5], [0.75, 0.625]]}
    snapped = plain | {"value": "b", "snapped_geometry": [[0.375, 0.5], [0.5, 0.625]]}
    page = {"dimensions": [200, 100], "blocks": [{"lines": [{"words": [snapped, plain]}]}]}
    blank, full = docile_ocr.parse({"pages": [{"blocks": []}, page]}, "x.json").pages
    assert (blank.words, full.words, full.number) == ((), ("b", "a"), 2)
    assert (full.width, full.height) == (100, 200)
    assert full.boxes.tolist() == [[375, 500, 500, 625], [250, 500, 750, 625]]


def test_address_around_other_words_is_a_span_a_line_and_overlaps_the_name():
    found = spans(("vendor_address", [98, 98, 192, 126]), ("vendor_name", [98, 98, 192, 111]))
    assert found == [("vendor_address", 0, 2), ("vendor_name", 0, 2), ("vendor_address", 3, 5)]


def test_field_that_is_part_of_a_word_gets_that_word_and_one_on_blank_paper_none():
    found = spans(("currency_code_amount_due", [800, 99, 809, 111]), ("iban", [400, 99, 500, 111]))
    assert found == [("currency_code_amount_due", 2, 3)]


corners = st.tuples(*[st.integers(90, 900), st.integers(90, 130)] * 2)


@given(st.lists(st.tuples(st.sampled_from(["iban", "bic"]), corners), max_size=6))
def test_spans_of_one_label_never_overlap(fields):
    tagged = [(label, word) for label, start, end in spans(*fields) for word in range(start, end)]
    assert len(set(tagged)) == len(tagged)


def test_lines_of_an_address_are_one_prediction(tmp_path):
    lines = Span("vendor_address", 0, 2, 0.9), Span("vendor_address", 3, 5, 0.5)
    assert kile(tmp_path, predicted(*lines))["a"] == [
        {
            "fieldtype": "vendor_address",
            "page": 0,
            "bbox": [0.1, 0.1, 0.191, 0.125],
            "text": "Acme Ltd 1 Road",
            "score": 0.5,
        }
    ]


@pytest.mark.parametrize(
    ("label", "first", "second"),
    [("tax_detail_tax", 2, 5), ("vendor_name", 0, 1), ("vendor_address", 0, 5)],
    ids=["stacked amounts", "next word", "far apart"],
)
def test_two_fields_of_one_label_stay_two(tmp_path, label, first, second):
    document = predicted(Span(label, first, first + 1), Span(label, second, second + 1))
    assert len(kile(tmp_path, document)["a"]) == 2


def test_pages_that_come_singly_are_gathered_and_line_items_left_out(tmp_path):
    first = predicted(Span("amount_due", 2, 3), Span("line_item_code", 3, 4))
    third = predicted(Span("amount_due", 5, 6), number=3)
    found = kile(tmp_path, first, Document("b", [Page([], [])]), third)
    assert [(field["page"], field["text"]) for field in found["a"]] == [
        (0, "$12.00"),
        (2, "$30.00"),
    ]
    assert found["b"] == []


def test_a_page_keeps_its_thousand_surest_predictions(tmp_path):
    many = [Span(f"label{rank}", 0, 1, confidence=rank / 2000) for rank in range(1200)]
    scores = [field["score"] for field in kile(tmp_path, predicted(*many))["a"]]
    assert (len(scores), min(scores)) == (1000, 0.1)


def test_without_the_extra_there_is_no_official_score(tmp_path, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert official_scores(tmp_path / "kile.json", tmp_path, "val") is None


def test_labels_are_the_official_55(official):
    assert list(docile.LABELS) == official.KILE_FIELDTYPES + official.LIR_FIELDTYPES


@pytest.mark.parametrize("name", ["folder", "labeled-trainval.zip"])
def test_official_package_opens_generated_data_and_sees_the_same_words(official, tmp_path, name):
    write_labeled(tmp_path / name, {"val": 3}, pdfs=True)
    theirs = official.Dataset("val", tmp_path / name, cache_images=official.CachingConfig.OFF)
    data = ConfigDict({"dir": str(tmp_path / name), "word_order": "given"})
    for ours, document in zip(docile.chunks(data, "val")[0].read(), theirs, strict=True):
        page = ours.pages[0]
        assert tuple(word.text for word in document.ocr.get_all_words(0)) == page.words
        assert {(field.fieldtype, field.text) for field in document.annotation.li_fields} == {
            (span.label, page.text(span)) for span in page.gold if "line_item" in span.label
        }
        assert document.data_paths.pdf_path(ours.id).read_bytes().startswith(b"%PDF")


def test_official_package_opens_generated_unlabelled_chunks(official, tmp_path):
    write_unlabeled(tmp_path, 3, per_chunk=2, zipped=False)
    assert official.Dataset("unlabeled", tmp_path).total_page_count() == 3
    assert len(official.Dataset("unlabeled-chunk-01", tmp_path)) == 1


@pytest.mark.parametrize("word_order", ["given", "reading"])
def test_generated_gold_scores_perfectly(official, tmp_path, word_order):
    write_labeled(tmp_path / "labeled-trainval.zip", {"val": 24})
    scores = ceiling(str(tmp_path), "val", word_order)
    assert list(scores.values()) == pytest.approx([1, 1, 1, 1])


def test_document_without_predictions_is_missed_and_a_stranger_refused(official, tmp_path):
    write_labeled(tmp_path, {"val": 2})
    ids = json.loads((tmp_path / "val.json").read_text())
    first, second = (
        json.loads((tmp_path / f"annotations/{id_}.json").read_text())["field_extractions"]
        for id_ in ids
    )

    def score(predictions):
        (tmp_path / "kile").write_text(json.dumps(predictions))
        return official_scores(tmp_path / "kile", tmp_path, "val")

    assert score({ids[0]: first})["recall"] == len(first) / (len(first) + len(second))
    assert score({ids[0]: []})["f1"] == 0
    with pytest.raises(LayoutLMError, match='not in the split "val", such as other'):
        score({"other": first})


@pytest.mark.parametrize("word_order", ["given", "reading"])
def test_real_gold_loses_only_the_field_that_ends_inside_a_word(
    official, real_data, tmp_path, word_order
):
    """The OCR has "immediately." with its full stop, and the gold box stops before it."""
    sample = real_data("docile-sample")
    assert ceiling(str(sample), "dev", word_order)["f1"] == pytest.approx(10 / 11)
    for file in sample.rglob("*.json"):
        content = json.loads(file.read_text())
        if file.parent.name == "annotations":
            content["field_extractions"] = [
                field
                for field in content["field_extractions"]
                if field["text"] != "due immediately"
            ]
        (tmp_path / file.relative_to(sample)).parent.mkdir(exist_ok=True)
        (tmp_path / file.relative_to(sample)).write_text(json.dumps(content))
    assert ceiling(str(tmp_path), "dev", word_order)["f1"] == 1
