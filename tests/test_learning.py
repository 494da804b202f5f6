"""Whole runs that are scored on firms which they never saw."""

import json

import pytest

import layoutlm_jax
from layoutlm_jax.evaluation import predictions
from layoutlm_jax.tasks import train
from tests import small

RECIPE = {
    "data__window": 192,
    "data__number_tokens": True,
    "model__captions": True,
    "model__relative_attention": True,
    "model__vocabulary_size": 800,
    "train__epochs": 5,
    "train__learning_rate": 5e-3,
    "train__schedule": "linear",
    "runtime__rows_per_device": 2,
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    small.write_pages(folder / "train", 450)
    small.write_pages(folder / "test", 45, seed=1)
    return folder


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    workdir = tmp_path_factory.mktemp("run")
    train.run_experiment(small.config(data, **RECIPE), workdir)
    return workdir


def test_a_tagger_reads_unseen_firms(run):
    scores = json.loads((run / "scores.json").read_text())
    assert scores["data"]["test"]["repeated_pages"] == 0
    assert scores["f1"] > 0.5


def test_a_student_learns_to_read_unseen_firms_from_its_teacher(data, run, tmp_path):
    config = small.config(data, **RECIPE, model__teachers=run / "model")
    assert train.run_experiment(config, tmp_path)["f1"] > 0.45


def test_masked_lm_beats_the_best_guess_without_context_on_unseen_firms(data, tmp_path):
    changes = {"train__max_steps": 0, "train__epochs": 5, "train__learning_rate": 5e-3}
    scores = train.run_experiment(small.config(data, "quickstart_pretrain", **changes), tmp_path)
    assert scores["loss"] < scores["unigram_entropy"] - 0.5


@pytest.mark.parametrize("decoder", ["viterbi", "argmax", "one_value"])
def test_evaluation_and_extraction_see_the_same_entities(data, decoder, tmp_path):
    """After so little training, a model offers several places for a label that occurs once."""
    changes = {"train__epochs": 1, "model__decoder": decoder, "fields__required": "PAY_DATE"}
    scores = train.run_experiment(small.config(data, **RECIPE | changes), tmp_path)
    assert scores["f1"] != scores["argmax_f1"]

    scored = [
        [(span.label, page.text(span), page.box(span)) for span in page.predicted]
        for document in predictions.read(tmp_path / "predictions.jsonl")
        for page in document.pages
    ]
    extracted = [
        [(field.label, field.text, field.box) for field in result.fields]
        for result in layoutlm_jax.load(tmp_path).extract_all(data / "test")
    ]
    assert scored == extracted
    assert sum(map(len, scored)) > 45
