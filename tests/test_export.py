"""Models on ONNX Runtime. The expected values come from the Flax model, run by JAX."""

import dataclasses
import itertools
import json
import os
import subprocess
import sys

import jax
import numpy as np
import onnx
import pytest

import layoutlm_jax
from layoutlm_jax.data_pipelines.synthetic.documents import generate
from layoutlm_jax.document import Document, Page
from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.zero_shot import queries, saved
from layoutlm_jax.extraction.zero_shot.ranker import Ranker
from layoutlm_jax.files import absolute
from layoutlm_jax.inference import exporting, loading
from layoutlm_jax.inference.classifier import Classifier
from layoutlm_jax.inference.exported_model import ExportedModel
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.inference.saved_model import NETWORKS, SavedModel
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.inference.tagger import PAGES_AT_ONCE
from layoutlm_jax.linking import network
from layoutlm_jax.linking.linker import Linker
from layoutlm_jax.models import hf
from layoutlm_jax.models.onnx import translation
from layoutlm_jax.tasks import export
from tests import small

DOCUMENTS = [generate(0, index, "payslip") for index in range(0, 9, 3)]
ODD_PAGES = [small.page([]), small.page(["7"]), small.page(["net", "a.b" * 150, "pay"])]


def random_model(task="tagging", additions=True, seed=0, **options):
    """No weight is zero, so that each addition counts."""
    words = [word for document in DOCUMENTS for word in document.pages[0].words]
    tokenizer = Tokenizer.learn(words, 300)
    pipeline = PipelineConfig(task, 128, 16, labels=("NET", "TAX"), number_tokens=True, **options)
    config = dataclasses.replace(
        small.CONFIG,
        vocab_size=tokenizer.size,
        num_labels=len(pipeline.classes),
        **dict.fromkeys(("captions", "spacing", "relative_attention"), additions),
    )
    generator = np.random.default_rng(seed)

    def drawn(path, weight):
        names = jax.tree_util.keystr(path)
        spread = 0.005 if any(x in names for x in ("captions", "spacing", "relative")) else 0.2
        return np.float32(generator.normal("scale" in names, spread, weight.shape))

    params = jax.tree.map_with_path(drawn, hf.shapes(NETWORKS[task](config)))
    return SavedModel(config, params, tokenizer, pipeline)


def exported(model, folder, precision):
    exporting.write_model(model, folder, precision)
    return ExportedModel.load(folder, folder)


def scores(model, documents):
    return np.concatenate(
        [x for pages in model.tagger().log_probabilities(documents) for x in pages]
    )


@pytest.fixture(scope="module")
def model():
    return random_model()


@pytest.fixture(scope="module")
def run(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    model.save(folder / "model")
    small.write_pages(folder / "pages", 3)
    return folder


def test_float32_gives_the_scores_of_the_flax_model_with_every_addition(model, tmp_path):
    documents = [*DOCUMENTS, Document("odd", ODD_PAGES)]
    expected = scores(model, documents)
    assert len({*expected.argmax(axis=1)}) > 2
    found = scores(exported(model, tmp_path, "float32"), documents)
    np.testing.assert_allclose(found, expected, atol=2e-4)
    onnx.checker.check_model(tmp_path / "model.onnx", full_check=True)
    operators = [node.op_type for node in onnx.load(tmp_path / "model.onnx").graph.node]
    assert [*map(operators.count, ("Softmax", "Gelu", "LayerNormalization"))] == [2, 2, 5]


def test_overlapping_labels_keep_a_softmax_each(tmp_path):
    model = random_model(additions=False, overlapping=True)
    found = scores(exported(model, tmp_path, "float32"), DOCUMENTS)
    np.testing.assert_allclose(found, scores(model, DOCUMENTS), atol=2e-4)


@pytest.mark.parametrize("wide", [1, 512])
def test_int8_is_close_and_a_page_does_not_depend_on_others(model, tmp_path, monkeypatch, wide):
    monkeypatch.setattr(translation, "_WIDE", wide)
    rounded = exported(model, tmp_path, "int8")
    together = scores(rounded, DOCUMENTS)
    assert 1e-4 < np.abs(np.exp(together) - np.exp(scores(model, DOCUMENTS))).mean() < 0.02
    alone = np.concatenate([scores(rounded, [document]) for document in DOCUMENTS])
    np.testing.assert_array_equal(alone, together)


def test_results_flow_while_later_documents_are_unread(run):
    read = []
    endless = (read.append(n) or Document(str(n), ODD_PAGES[: n % 3]) for n in itertools.count())
    first = list(itertools.islice(layoutlm_jax.load(run).tag(endless), 50))
    assert [(x.id, len(x.pages)) for x in first] == [(str(n), n % 3) for n in range(50)]
    assert len(read) <= 50 + PAGES_AT_ONCE


def test_a_classifier_gives_the_same_probabilities(tmp_path):
    model = random_model("classification", additions=False)
    documents = [*DOCUMENTS, Document("blank", [Page([], np.zeros((0, 4), int))])]
    exporting.write_model(model, tmp_path, "float32")
    found = list(layoutlm_jax.load_classifier(tmp_path).classify(documents))
    for ours, expected in zip(found, Classifier(model).classify(documents), strict=True):
        assert ours.probabilities == pytest.approx(expected.probabilities, abs=2e-4)
        assert ours.error == expected.error


def test_an_export_is_compared_and_then_runs_without_jax(run, tmp_path):
    report = export.export(str(run), str(tmp_path / "out"), "float32", [str(run / "pages")])
    stored = json.loads((tmp_path / "out/export.json").read_text())["comparison"]
    assert stored["same"] == stored["values"] > 10
    assert f"On 3 documents, {stored['same']} of {stored['same']} values are the same" in report

    expected = [x.to_json() for x in layoutlm_jax.load(run).extract_all(run / "pages")]
    code = "import sys; sys.modules['jax'] = None; from layoutlm_jax.launch import cli; cli.main()"
    for folder in (tmp_path / "out", run):  # The original has an export in the cache by now.
        arguments = [sys.executable, "-c", code, "extract", f"--model={folder}", run / "pages"]
        lines = subprocess.run(arguments, capture_output=True, check=True).stdout.splitlines()
        assert [*map(json.loads, lines)] == expected


def test_rows_and_links_come_along(model, tmp_path):
    weights = network.initial_weights(2, 0)
    weights["pair_scores"] += np.random.default_rng(0).normal(0, 1, weights["pair_scores"].shape)
    linker = Linker(model.pipeline.labels, weights, joins=True, links=True)
    linked = model.with_pipeline(linker=linker, schema=Schema(rows=("NET",)))
    exporting.write_model(linked, tmp_path, "float32")
    expected = export._answers(linked, DOCUMENTS, "eng")
    assert export._answers(loading.open_model(tmp_path), DOCUMENTS, "eng") == pytest.approx(
        expected, abs=1e-3
    )
    ((result,),) = layoutlm_jax.load(tmp_path).extract_documents(DOCUMENTS[:1])
    assert result.rows
    assert result.links


def test_a_changed_value_counts_once_and_so_does_a_lost_one():
    original = {("net", "1"): 0.9, ("tax", "2"): 0.8, ("date", "3"): 0.5, ("gross", "4"): 0.5}
    changed = {("net", "1"): 0.8, ("tax", "2"): 0.84, ("date", "5"): 0.5}
    assert export._compare(1, original, changed) == (1, 4, 2, -0.03, 0.1)


def test_export_replaces_nothing_but_an_export(run, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for output in (tmp_path, tmp_path / "notes.txt", run / "model", run):
        with pytest.raises(LayoutLMError, match="Name a new folder"):
            export.export(str(run), str(output), "int8")
    assert [*tmp_path.iterdir()] == [tmp_path / "notes.txt"]


def test_a_ranker_is_copied_and_takes_the_place_of_an_earlier_export(run, tmp_path):
    ranker = Ranker(queries.parse("net pay:amount"), Schema(amounts=("net_pay",)))
    saved.save(ranker, tmp_path / "run/model")
    output = tmp_path / "out"
    export._publish(run / "model", absolute(output), {})
    (output / "notes.txt").write_text("mine")
    export.export(str(tmp_path / "run"), str(output), "int8")
    assert {file.name for file in output.iterdir()} == {"export.json", "ranker.json", "notes.txt"}
    assert [*layoutlm_jax.load(output).labels] == ["net_pay"]


def test_what_an_export_cannot_do_is_said(model, tmp_path):
    exporting.write_model(model, tmp_path, "int8")
    with pytest.raises(LayoutLMError, match="exported from"):
        SavedModel.load(tmp_path)
    with pytest.raises(LayoutLMError, match="own precision"):
        layoutlm_jax.load(tmp_path, dtype="bfloat16")
    os.truncate(tmp_path / "model.onnx.data", 1000)
    with pytest.raises(LayoutLMError, match="missing or damaged"):
        layoutlm_jax.load(tmp_path)


def test_the_cached_export_follows_the_weights_and_old_ones_go(tmp_path, monkeypatch):
    monkeypatch.setenv("LAYOUTLM_JAX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(loading, "_CACHED_MODELS", 2)
    for seed in range(3):
        model = random_model(additions=False, seed=seed, overlapping=True)
        model.save(tmp_path / "model")
        os.utime(tmp_path / "model/model.safetensors", (0, 0))
        opened = loading.open_model(tmp_path / "model")
        assert isinstance(opened, ExportedModel)
        np.testing.assert_allclose(scores(opened, DOCUMENTS), scores(model, DOCUMENTS), atol=2e-4)
    assert len([*tmp_path.glob("cache/exported/*")]) == 2

    for weights in tmp_path.glob("cache/exported/*/model.onnx.data"):
        os.truncate(weights, 10)
    engines = [type(loading.open_model(tmp_path / "model")) for _ in range(2)]
    assert engines == [SavedModel, ExportedModel]


def test_without_a_writable_cache_the_model_runs_on_jax(run, tmp_path, monkeypatch):
    (tmp_path / "exported").write_text("in the way")
    monkeypatch.setenv("LAYOUTLM_JAX_CACHE", str(tmp_path))
    assert isinstance(loading.open_model(run), SavedModel)
