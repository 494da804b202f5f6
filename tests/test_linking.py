import dataclasses
import json

import jax.numpy as jnp
import numpy as np
import pytest
from etils import epath
from hypothesis import given
from hypothesis import strategies as st
from ml_collections import ConfigDict

from benchmarks.docile_ceiling import ceiling
from layoutlm_jax.configs import base
from layoutlm_jax.data_pipelines.datasets import cord, values
from layoutlm_jax.data_pipelines.synthetic import itemised
from layoutlm_jax.document import Document, Page, Run, Span, Structure
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation import predictions, scores, structure
from layoutlm_jax.extraction.fields import extraction_of
from layoutlm_jax.extraction.value_table import ValueRow
from layoutlm_jax.inference.decoding import decode
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.linking import network
from layoutlm_jax.linking.graph import PARTNERS, graph_of
from layoutlm_jax.linking.linker import Linker
from layoutlm_jax.linking.nodes import nodes_of
from layoutlm_jax.readers.reorder import reordered
from layoutlm_jax.tasks.linker_fitting import with_linker
from layoutlm_jax.training.run_folder import RunFolder

LABELS = ("key", "address", "name", "price")


class Sample(list):
    def sample(self, _count):
        return self


def bill(seed, items=4, header=True):
    """A key with an address of two lines beside other words, and items whose price may be below."""
    draw = np.random.default_rng(seed)
    words, boxes = [], []

    def put(label, text, left, line):
        start = len(words)
        for word in text.split():
            words.append(word)
            boxes.append([left, 50 + 16 * line, left + 7 * len(word), 62 + 16 * line])
            left += 7 * len(word) + 6
        return Span(label, start, len(words))

    gold, split, links, rows, line = [], [], [], [], 0
    if header:
        left = int(draw.integers(20, 200))
        key, first = put("key", "Ship to:", left, 0), put("address", "12 Mill Lane", left + 90, 0)
        put("", "Thanks", 800, 0)
        second = put("address", "Leeds LS1", left + 90, 1)
        gold, split, links, line = [key, first, second], [[first, second]], [(key, first)], 4
    for _ in range(items):
        name = put("name", "Blue pen", 40, line)
        line += int(draw.random() < 0.5)
        rows.append([name, put("price", f"{draw.integers(1, 99)}.50", 700, line)])
        gold, line = gold + rows[-1], line + 1
    return Page(words, boxes, gold, split_gold=split, gold_rows=rows, gold_links=links)


def fitted(folder, pages, kind="learned"):
    config = base.tagging()
    config.model.linker, config.model.linker_steps = kind, 150
    pipeline = PipelineConfig("tagging", labels=LABELS, schema=Schema(once=("address",)))
    documents = Sample(Document("", [page]) for page in pages)
    return with_linker(config, RunFolder(epath.Path(folder)), pipeline, documents)


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    return fitted(
        tmp_path_factory.mktemp("linker"), [bill(seed, 2 + seed % 5) for seed in range(20)]
    )


def decoded(pipeline, *pages):
    """As a tagger that makes no mistake would have it."""
    sure = np.log(np.eye(len(pipeline.classes)) + 1e-6)
    tags = [sure[pipeline.scheme.encode(page.gold, len(page.words))[:, 0]] for page in pages]
    numbered = [dataclasses.replace(page, number=n) for n, page in enumerate(pages, 1)]
    return decode(Document("a", numbered), tags, pipeline)


def test_joins_rows_and_links_are_learned_and_beat_the_printed_line(pipeline):
    unseen = [decoded(pipeline, bill(seed, 6)) for seed in range(100, 110)]
    assert scores.score(unseen)["f1"] == 1
    assert {name: x["f1"] for name, x in structure.score(unseen).items()} == dict.fromkeys(
        ("cells", "rows", "links"), 1
    )
    rule = dataclasses.replace(pipeline, linker=Linker(LABELS))
    assert structure.score([decoded(rule, bill(100, 20))])["rows"]["recall"] < 0.8


def test_an_address_on_two_lines_is_one_value_with_its_parts(pipeline):
    result = extraction_of(decoded(pipeline, bill(100, 2)), pipeline.schema)
    key, address = result.fields
    assert address.value == "12 Mill Lane Leeds LS1"
    assert [part.box[1] for part in address.parts] == [50, 66]
    assert address.box[1::2] == [50, 78]
    assert [(link.key, link.value) for link in result.links] == [(key, address)]
    assert [[field.label for field in row.fields] for row in result.rows] == [["name", "price"]] * 2
    assert not result.failed_checks


def test_a_row_goes_on_over_a_page_break(pipeline):
    def page(*cells):
        spans = [Span(label, index, index + 1) for index, (label, *_) in enumerate(cells)]
        boxes = [[left, top, left + 40, top + 12] for *_, left, top in cells]
        return Page([cell[1] for cell in cells], boxes, spans)

    first = page(("name", "Ink", 40, 900), ("price", "1.50", 700, 900), ("name", "Pen", 40, 916))
    second = page(("price", "2.50", 700, 60), ("name", "Pad", 40, 76), ("price", "3.50", 700, 76))
    rows = extraction_of(decoded(pipeline, first, second), pipeline.schema).rows
    assert [[(field.text, field.page) for field in row.fields] for row in rows] == [
        [("Ink", 1), ("1.50", 1)],
        [("Pen", 1), ("2.50", 2)],
        [("Pad", 2), ("3.50", 2)],
    ]


@given(st.integers(0, 99))
def test_the_order_of_a_files_entities_tells_the_linker_nothing(seed):
    page = bill(seed)
    spans = [page.gold[index] for index in np.random.default_rng(seed).permutation(len(page.gold))]
    inside = [word for span in spans for word in range(span.start, span.end)]
    shuffled = reordered(page, inside + sorted({*range(len(page.words))} - {*inside}))

    def graph(page):
        document = Document("", [page])
        entities = [x for x in document.gold_structure().entities if x[0].span.label != "address"]
        return graph_of(nodes_of(document, entities, LABELS, LABELS[2:]))

    first, second = graph(page), graph(shuffled)
    for name in ("labels", "nodes", "partners", "pairs"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))


def test_numpy_gives_the_scores_that_were_trained(pipeline):
    document = Document("", [bill(0, 25)])
    graph = graph_of(nodes_of(document, document.gold_structure().entities, LABELS, LABELS[2:]))
    assert graph.partners.shape == (52, PARTNERS)
    ours, traced = (network.logits(pipeline.linker.weights, graph, xp) for xp in (np, jnp))
    np.testing.assert_allclose(np.hstack(ours), np.hstack(traced), atol=1e-3)


def test_a_linker_is_saved_with_its_pipeline_and_its_loss_is_named(pipeline, tmp_path):
    content = json.loads(json.dumps(pipeline.to_json()))
    with pytest.raises(LayoutLMError, match="is missing or damaged"):
        PipelineConfig.from_json(content, tmp_path)
    for name, data in pipeline.files().items():
        (tmp_path / name).write_bytes(data)
    again = PipelineConfig.from_json(content, tmp_path)
    assert decoded(again, bill(7)).structure == decoded(pipeline, bill(7)).structure


def test_flat_pages_get_no_linker_and_a_wrong_kind_is_refused(tmp_path):
    flat = dataclasses.replace(bill(0, header=False), gold_rows=())
    assert fitted(tmp_path, [flat]).linker is None
    assert fitted(tmp_path, [bill(0)], "lines").linker.weights is None
    with pytest.raises(LayoutLMError, match="Choose from: learned, lines, none"):
        fitted(tmp_path, [flat], "rows")


@pytest.mark.parametrize("pages", [[], [Page([], [])], [Page(["a"], [[1, 1, 1, 1]])]])
def test_a_document_with_no_entities_has_no_rows(pipeline, pages):
    result = extraction_of(decoded(pipeline, *pages), pipeline.schema)
    assert (result.fields, result.rows, result.links) == ([], [], [])


def test_a_cell_counts_if_it_is_whole_and_in_the_right_row():
    document = Document("", [bill(0, 3, header=False)])
    entities = list(document.gold_structure().entities)
    entities[0] = [Run(0, entities[0][0].span._replace(end=1))]
    given = document.with_structure(Structure(entities, [[0, 1], [2, 3, 4], [5]]))
    result = structure.score([given])
    assert (result["cells"]["f1"], result["rows"]["f1"]) == (pytest.approx(4 / 6), 0)


def test_predictions_keep_their_structure(pipeline):
    tagged = decoded(pipeline, bill(100))
    (line,) = json.loads(json.dumps(predictions.to_lines([tagged])))
    again = predictions.from_line(line)
    assert (scores.count(again), structure.score([again])) == (
        scores.count(tagged),
        structure.score([tagged]),
    )


def test_cord_shows_a_model_none_of_its_annotations(real_data, tmp_path):
    def pages(folder):
        data = ConfigDict({"dir": str(folder), "word_order": "reading"})
        return [document.pages[0] for document in cord.chunks(data, "dev")[0].read()]

    (tmp_path / "dev/json").mkdir(parents=True)
    for file in (real_data("cord") / "dev/json").glob("*.json"):
        receipt = json.loads(file.read_text())
        receipt["valid_line"].reverse()
        for word in (word for entity in receipt["valid_line"] for word in entity["words"]):
            del word["row_id"], word["is_key"]
        (tmp_path / "dev/json" / file.name).write_text(json.dumps(receipt))
    for ours, blind in zip(pages(real_data("cord")), pages(tmp_path), strict=True):
        assert (ours.words, ours.gold) == (blind.words, blind.gold)
        assert {*map(frozenset, ours.gold_rows)} == {*map(frozenset, blind.gold_rows)}


def test_gold_line_items_score_perfectly_in_the_official_evaluator(real_data):
    pytest.importorskip("docile")
    assert ceiling(str(real_data("docile-sample")), "dev", "given", "lir")["f1"] == 1


@pytest.mark.parametrize("kind", ["invoice", "statement"])
@pytest.mark.parametrize("index", [0, 9, 39, 42])
def test_typed_rows_are_found_where_they_were_printed(kind, index):
    made = itemised.generate(0, index, kind)
    columns = itemised.COLUMNS[kind]
    typed = [
        ValueRow(0, "", None, {x: [line[x]] if x in line else [] for x in columns})
        for line in made.lines
    ]

    def words(runs):
        every = {(page, x.label, word) for page, x in runs for word in range(x.start, x.end)}
        return {x for x in every if made.document.pages[x[0]].words[x[2]] not in ("€", "EUR", "&")}

    found = values.search_rows(made.document, typed)
    assert [words(run for cell in row for run in cell) for row in found] == [*map(words, made.rows)]
