"""The order that a model reads in changes nothing that it is scored against."""

import dataclasses
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import layoutlm_jax
from layoutlm_jax.data_pipelines import builder, records
from layoutlm_jax.document import Document, Page, Span
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation import predictions, scores
from layoutlm_jax.evaluation.metrics import Counts
from layoutlm_jax.labels import to_spans, to_tags
from layoutlm_jax.models.extensions import spacing
from layoutlm_jax.readers.reorder import in_block_order, in_reading_order, reordered
from layoutlm_jax.tasks import config_files, evaluate, train
from tests import small

# A caption of two lines with its answer beside it, and a second caption further down.
WORDS = ["Date", "of", "birth", "1990", "Name"]
BOXES = [[50, 100, 90, 112], [95, 100, 110, 112], [50, 114, 95, 126], [400, 100, 440, 112]]
BOXES += [[50, 200, 90, 212]]
FORM = Page(WORDS, BOXES, [Span("Q", 0, 3), Span("A", 3, 4), Span("Q", 4, 5)])


def entities(page):
    return sorted(
        (
            runs[0].label,
            runs[0].well_formed,
            sorted(w for run in runs for w in page.words[slice(*run[1:3])]),
        )
        for runs in page.gold_entities()
    )


@given(
    st.lists(st.sampled_from(["O", "B-A", "I-A", "I-A", "B-B", "I-B"]), max_size=12), st.randoms()
)
def test_entities_survive_any_orders_and_being_stored(tags, random):
    first = page = small.page([str(index) for index in range(len(tags))], to_spans(tags))
    for _ in range(2):
        page = reordered(page, random.sample(range(len(tags)), len(tags)))
    document = Document("d", [page])
    assert entities(page) == entities(first)
    assert entities(builder.from_example(builder.to_example(document, page)).pages[0]) == entities(
        first
    )
    (line,) = json.loads(json.dumps(predictions.to_lines([document])))
    assert entities(predictions.from_line(line).pages[0]) == entities(first)


def test_a_split_entity_counts_once_and_its_pieces_are_wrong():
    page = in_reading_order(FORM)
    assert page.words == ("Date", "of", "1990", "birth", "Name")
    assert scores.count(Document("a", [dataclasses.replace(page, predicted=page.gold)])) == Counts(
        2, 4, 3
    )


def test_block_order_makes_it_whole_whatever_the_order_of_the_file():
    for order in ([0, 1, 2, 3, 4], [4, 3, 2, 1, 0], [2, 4, 0, 3, 1]):
        page = in_block_order(in_reading_order(reordered(FORM, order)))
        assert (page.words, page.gold, page.split_gold) == (FORM.words, FORM.gold, [])
    assert in_block_order(small.page([])).words == ()


def test_spacing_measures_gaps_in_word_heights_and_only_within_a_window():
    boxes = np.array([[BOXES[0], BOXES[0], BOXES[1], BOXES[3], BOXES[4]]])
    measures = spacing._measures(boxes, np.array([[1, 1, 1, 1, 2]]))
    before, after = (values[0] for values, knots in measures if knots is spacing._ACROSS)
    np.testing.assert_allclose(before[2:4], [5 / 12, 290 / 12], rtol=1e-6)
    np.testing.assert_allclose(after[:4], [5 / 12, 5 / 12, 290 / 12, -40 / 12], rtol=1e-6)
    shares = spacing._shares(np.array([-5.0, 0.25, 9.0]), (0, 1, 2))
    np.testing.assert_array_equal(shares, [[1, 0, 0], [0.75, 0.25, 0], [0, 0, 1]])


@pytest.mark.parametrize("blocks", [False, True])
def test_a_run_scores_the_files_gold_and_extracts_what_it_scored(blocks, tmp_path):
    for split, shift in (("train", 0), ("test", 7)):
        (tmp_path / split).mkdir()
        words = [*WORDS[:3], str(1990 + shift), WORDS[4]]
        content = {"words": words, "boxes": BOXES, "labels": to_tags(FORM.gold[:2], 5)}
        (tmp_path / split / "form.json").write_text(json.dumps(content))
    changes = {"data__word_order": "reading", "train__epochs": 30, "train__learning_rate": 1e-2}
    config = small.config(tmp_path, **changes)
    with config.unlocked():
        config.data.blocks = config.model.spacing = blocks
    config.model.linker_steps = 60
    found = train.run_experiment(config, tmp_path / "run")
    assert found["support"] == sum(found["data"]["test"]["labels"].values()) == 2
    assert found["per_label"]["Q"]["recall"] == 1

    lines = tmp_path / "run/predictions.jsonl"
    for gold in (lines, tmp_path / "test"):
        again, _ = evaluate.score_files(str(gold), str(lines), "utf-8", None)
        assert again["per_label"] == found["per_label"]
    (scored,) = predictions.read(lines)
    entities = scored.predicted_structure().entities
    fields = layoutlm_jax.load(tmp_path / "run").extract(tmp_path / "test/form.json").fields
    assert [(x.label, x.text) for x in fields] == [
        (x[0].span.label, scored.text(x)) for x in entities
    ]


def xfund(folder, split):
    data = config_files.load("xfund").data
    data.dir = str(folder)
    return [document.pages[0] for document in records.pages(data, split)]


def test_xfund_is_read_with_word_boxes_in_our_order(tmp_path):
    def entity(label, *indices):
        words = [{"text": WORDS[i], "box": [2 * x for x in BOXES[i]]} for i in indices]
        return {"label": label, "box": [0, 0, 9, 9], "words": words}

    parts = [entity("other", 4), entity("answer", 3), entity("question", 0, 1, 2)]
    form = {"id": "de_val_0", "img": {"width": 2000, "height": 2000}, "document": parts}
    (tmp_path / "de.val.json").write_text(json.dumps({"documents": [form]}))
    (page,) = xfund(tmp_path, "test-de")
    assert page.boxes.tolist() == [BOXES[index] for index in (0, 1, 3, 2, 4)]
    assert entities(page) == [("ANSWER", True, ["1990"]), ("QUESTION", True, sorted(WORDS[:3]))]
    with pytest.raises(LayoutLMError, match=r"fr\.val\.json is missing"):
        xfund(tmp_path, "test")


def test_xfund_german_has_its_published_entities_in_every_order(real_data):
    pages = xfund(real_data("xfund"), "test-de")
    for ordered in (pages, map(in_block_order, pages)):
        assert sum(scores.count(Document("a", [page])).gold for page in ordered) == 2239
