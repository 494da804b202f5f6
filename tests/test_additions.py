"""What we add to LayoutLM and to its training."""

import collections
import dataclasses
import json

import jax
import numpy as np
import pytest
import transformers
from hypothesis import given
from hypothesis import strategies as st

from layoutlm_jax.data_pipelines.augmentation import balanced_order, moved
from layoutlm_jax.document import Document, Page
from layoutlm_jax.launch import evaluate, train
from layoutlm_jax.models.heads import LayoutLMForTokenClassification
from layoutlm_jax.models.initial import initial_params
from layoutlm_jax.saved_model import SavedModel, Settings
from layoutlm_jax.stand_ins import summarize
from layoutlm_jax.tagger import Tagger
from tests import small

RELATIVE = dataclasses.replace(small.CONFIG, relative_attention=True)


def test_numbers_are_named_by_size_and_ranked_among_their_kind():
    words = "Net $1,200.50 -45.00 1200.50 0.00 from 02/03/2024 to 13 Feb 2024 paid 25/12/2023"
    shown, ranks = summarize(words.split())
    assert " ".join(shown) == "Net thousand ten- thousand zero from 1999 to 13 Feb 2024 paid 1999"
    assert ranks.tolist() == [0, 3, 2, 3, 1, 0, -3, 0, -2, -2, -2, 0, -1]


@given(st.lists(st.text("019$.,/- Jan", max_size=12), max_size=8))
def test_every_word_keeps_its_place(words):
    shown, ranks = summarize(words)
    assert len(shown) == len(ranks) == len(words)


def tagged(config, params, pages):
    settings = Settings("tagging", 64, 8, labels=("NET", "TAX"), number_tokens=True)
    tagger = Tagger(SavedModel(config, params, small.tokenizer(), settings))
    return next(tagger.log_probabilities([Document("d", pages)]))[1]


def test_relative_attention_starts_as_the_plain_model_and_keeps_packed_pages_apart(tmp_path):
    boxes = [[10, 10, 50, 20], [60, 10, 90, 20], [60, 30, 90, 40]]
    pages = [Page(["net", "1.50", "2.50"], boxes), Page(["3.00", "pay", "1.00"], boxes)]
    plain = initial_params(LayoutLMForTokenClassification(small.CONFIG), 0)
    plain = jax.tree.map(lambda weight: weight * 10 if weight.ndim > 1 else weight, plain)
    settings = Settings("tagging", labels=("NET", "TAX"))
    SavedModel(small.CONFIG, plain, small.tokenizer(), settings).save(tmp_path)
    model = LayoutLMForTokenClassification(RELATIVE)
    params = initial_params(model, 0, tmp_path, settings.scheme.names)
    before = tagged(RELATIVE, params, pages)
    np.testing.assert_allclose(before, tagged(small.CONFIG, plain, pages), atol=1e-5)

    bias = params["layoutlm"]["layer_0"]["relative_bias"]["weight"]
    bias[:] = np.random.default_rng(0).normal(0, 0.01, bias.shape)
    together = tagged(RELATIVE, params, pages)
    assert np.abs(np.subtract(together, before)).max() > 0.01
    np.testing.assert_allclose(together[1], tagged(RELATIVE, params, pages[1:])[0], atol=1e-5)
    # The same tokens in the same places, so only the ranks can tell these pages apart.
    swapped = tagged(RELATIVE, params, [Page(["net", "2.50", "1.50"], boxes)])
    assert np.abs(swapped[0] - together[0]).max() > 1e-4


@given(st.integers(0, 2**32), st.floats(0.01, 1))
def test_a_moved_page_stays_on_the_grid_and_keeps_its_rows_and_columns(seed, most):
    generator = np.random.default_rng(seed)
    page = Page(["a"] * 6, np.sort(generator.integers(0, 1001, (6, 2, 2)), axis=1).reshape(6, 4))
    after = moved(page, most, generator)
    assert after.repaired_boxes == 0
    for axis in (0, 1):
        order = np.argsort(page.boxes[:, axis::2].ravel())
        assert (np.diff(after.boxes[:, axis::2].ravel()[order]) >= 0).all()


def test_balance_moves_from_pages_to_groups():
    groups = ["large"] * 90 + ["small"] * 9 + ["single"]
    assert sorted(balanced_order(groups, 0.0, [0])) == [*range(100)]
    counts = collections.Counter(groups[page] for page in balanced_order(groups, 1.0, [0]))
    assert sorted(counts.values()) == [33, 33, 34]


def test_a_run_with_every_addition_scores_the_same_once_saved_and_is_not_plain(tmp_path, capsys):
    small.write_pages(tmp_path / "data/train", 6)
    small.write_pages(tmp_path / "data/test", 3)
    additions = {
        "data__number_tokens": True,
        "data__group_balance": 0.5,
        "data__box_jitter": 0.05,
        "model__relative_attention": True,
    }
    config = small.config(tmp_path / "data", train__epochs=60, **additions)
    scores = train.run_experiment(config, tmp_path / "run")
    assert scores["f1"] > 0.5
    evaluate.main([f"--workdir={tmp_path / 'run'}", "--json"])
    assert json.loads(capsys.readouterr().out)["per_label"] == scores["per_label"]
    with pytest.raises(ValueError, match="layoutlm-jax"):
        transformers.AutoConfig.from_pretrained(tmp_path / "run/model")
