"""What we add to LayoutLM and to its training."""

import collections
import dataclasses
import json
import re
from random import Random
from unittest import mock

import jax
import numpy as np
import pytest
import transformers
from hypothesis import given
from hypothesis import strategies as st

from layoutlm_jax.data_pipelines import records
from layoutlm_jax.data_pipelines.augmentation import balanced_order, moved
from layoutlm_jax.data_pipelines.synthetic import ocr_errors, payslip
from layoutlm_jax.data_pipelines.synthetic.documents import generate
from layoutlm_jax.document import Document, Page
from layoutlm_jax.encoding import input_rules, layout_features
from layoutlm_jax.encoding.number_tokens import with_number_tokens
from layoutlm_jax.encoding.windows import encode
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.launch import evaluate
from layoutlm_jax.models.heads import LayoutLMForTokenClassification
from layoutlm_jax.models.initialization import initial_params
from layoutlm_jax.parsing.normalization import kind_of
from layoutlm_jax.tasks import starting_model
from layoutlm_jax.tasks.train import run_experiment
from tests import small

RULES = input_rules.of(1)
TABLE = """
Pre-tax deductions
Item            This pay    YTD
Car lease         100.00    300.00
Total             100.00     50.00
"""


def typed(text):
    """A page as a typewriter would set the text."""
    found = [
        (word[0], [8 * word.start(), 20 * row, 8 * word.end(), 20 * row + 12])
        for row, line in enumerate(text.splitlines())
        for word in re.finditer(r"\S+", line)
    ]
    return Page([word for word, _ in found], [box for _, box in found])


def test_numbers_are_named_by_size_and_ranked_among_their_kind():
    words = "Net $1,200.50 -45.00 1200.50 0.00 from O2/03/2024 to 13 Feb 2024 paid 25 J ul 2023"
    summary = with_number_tokens(typed(words), RULES)
    assert " ".join(summary.texts) == "Net thousand ten- thousand zero from 1999 to 1999 paid 1999"
    assert summary.ranks.tolist() == [0, 3, 2, 3, 1, 0, -3, 0, -2, 0, -1]
    assert summary.sources.tolist() == [0, 1, 2, 3, 4, 5, 6, 7, 8, 11, 12]
    assert summary.boxes[8].tolist() == [8 * words.index("13"), 0, 8 * words.index(" paid"), 12]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Jan 1 - Jan 15, 2024", "Jan 1 - 1999"),
        ("01 Mar - 15 Mar 2024", "01 Mar - 1999"),
        ("Rate 12.10 Mar 15 2024", "Rate ten 1999"),
        ("Total 1,200.05 March 2024", "Total thousand March 2024"),
        ("no 12\nMarch 15, 24", "no 12 1999"),
        ("12          March 2024", "12 March 2024"),
        ("Save $$$ $", "Save $ $"),
        ("Year-to-date Y.T.D. भुगतान", "Year-to-date Y.T.D. भुगतान"),
    ],
)
def test_a_number_token_swallows_no_other_word(text, shown):
    assert " ".join(with_number_tokens(typed(text), RULES).texts) == shown


def test_a_learned_vocabulary_has_the_number_tokens(tmp_path):
    small.write_pages(tmp_path, 6)
    config = small.config(tmp_path, data__number_tokens=True)
    tokenizer = starting_model.tokenizer(config, records.pages(config.data, "train"))
    assert [len(pieces) for pieces in tokenizer.pieces(["thousand", "1999"])] == [1, 1]


def test_a_number_knows_its_caption_heading_and_table():
    summary = with_number_tokens(typed(TABLE), RULES)
    found = layout_features.layout_features(summary)

    def phrases(word):
        named = found[
            word,
            [
                layout_features.CAPTION,
                layout_features.HEADING,
                layout_features.TITLE,
                layout_features.OVER_TITLE,
            ],
        ]
        return [
            " ".join(summary.texts[found[:, layout_features.PHRASE] == phrase]) for phrase in named
        ]

    assert phrases(-2) == ["Total", "This pay", "Item", "Pre-tax deductions"]
    assert phrases(9)[:2] == ["Car lease", "YTD"]
    # Numbers before, after, above and below; against those before and after; equal values.
    assert found[-2, layout_features.FIRST_CATEGORICAL : -1].tolist() == [0, 1, 1, 0, 0, 3, 2]
    assert found[9, layout_features.FIRST_CATEGORICAL : -1].tolist() == [1, 0, 0, 1, 3, 0, 1]


WORDS = st.sampled_from(["1", "May", "2022", "J", "ul", "", "1.50"]) | st.text(
    "019$.,/-∞", max_size=9
)


@given(st.lists(WORDS, max_size=30), st.integers(0, 99))
def test_with_number_tokens_every_word_is_tagged_once_or_follows_a_date(words, seed):
    corners = np.random.default_rng(seed).integers(0, 30, (len(words), 2, 2))
    windows = encode(Page(words, corners.reshape(-1, 4)), small.tokenizer(), 12, 3, RULES)
    tagged = [int(word) for window in windows for word in window.words if word >= 0]
    assert tagged == sorted(set(tagged))
    for word in set(range(len(words))) - set(tagged):
        first = max(index for index in tagged if index < word)
        assert re.search(r"\d|May|J", words[first])


def tagger(config, params, decoder="viterbi"):
    pipeline = PipelineConfig("tagging", 64, 8, labels=("NET", "TAX"), number_tokens=True)
    saved = SavedModel(config, params, small.tokenizer(), pipeline)
    return saved.with_pipeline(decoder=decoder).tagger()


def tagged(config, params, pages):
    return next(tagger(config, params).log_probabilities([Document("d", pages)]))


def answering(logits):
    """Weights that give these logits at every token."""
    params = initial_params(LayoutLMForTokenClassification(small.CONFIG), 0)
    params["classifier"] = {"kernel": np.zeros((32, 5), "f"), "bias": np.array(logits, "f")}
    return params


@pytest.mark.parametrize("decoder", ["viterbi", "argmax"])
def test_a_date_of_several_words_is_tagged_whole_and_as_surely_as_one_word(decoder):
    def spans(probabilities):
        model = tagger(small.CONFIG, answering(np.log(probabilities)), decoder)
        (result,) = model.tag([Document("d", [typed("net 13 Feb 2024 pay")])])
        return result.pages[0].predicted

    found = spans([0.2, 1e-9, 1e-9, 0.8, 1e-9])
    assert [span[:3] for span in found] == [("TAX", 0, 1), ("TAX", 1, 4), ("TAX", 4, 5)]
    assert [span.confidence for span in found] == pytest.approx([0.8] * 3, abs=1e-5)
    assert all(span.start != 2 for span in spans([0.4, 1e-9, 1e-9, 0.35, 0.25]))


@pytest.mark.parametrize(("logit", "kept"), [(2, [0, 2]), (9, [0, 1, 2])])
def test_one_value_keeps_repeats_and_drops_doubtful_rivals(logit, kept):
    document = Document("d", [typed("$7.50 8.00 7.50")])
    (result,) = tagger(small.CONFIG, answering([0, logit, -99, 0, 0]), "one_value").tag([document])
    assert [span.start for span in result.pages[0].predicted] == kept


@pytest.mark.parametrize("addition", ["relative_attention", "captions"])
def test_an_addition_starts_as_the_plain_model_and_keeps_packed_pages_apart(tmp_path, addition):
    config = dataclasses.replace(small.CONFIG, **{addition: True})
    pages = [typed("net 1.50 2.50"), typed("pay 3.00 1.00")]
    plain = initial_params(LayoutLMForTokenClassification(small.CONFIG), 0)
    plain = jax.tree.map(lambda weight: weight * 10 if weight.ndim > 1 else weight, plain)
    pipeline = PipelineConfig("tagging", labels=("NET", "TAX"))
    SavedModel(small.CONFIG, plain, small.tokenizer(), pipeline).save(tmp_path)
    model = LayoutLMForTokenClassification(config)
    params = initial_params(model, 0, tmp_path, pipeline.scheme.names)
    before = tagged(config, params, pages)
    np.testing.assert_allclose(before, tagged(small.CONFIG, plain, pages), atol=1e-5)

    generator = np.random.default_rng(0)
    for weight in jax.tree.leaves(params):
        if weight.ndim > 1 and not weight.any():
            weight += generator.normal(0, 0.01, weight.shape)
    together = tagged(config, params, pages)
    assert np.abs(np.subtract(together, before)).max() > 0.01
    np.testing.assert_allclose(together[1], tagged(config, params, pages[1:])[0], atol=1e-5)
    # The same tokens in the same places, so only the ranks can tell these pages apart.
    swapped = tagged(config, params, [typed("net 2.50 1.50")])
    assert np.abs(swapped[0] - together[0]).max() > 1e-4

    SavedModel(config, params, small.tokenizer(), pipeline).save(tmp_path)
    with pytest.raises(ValueError, match="layoutlm-jax"):
        transformers.AutoConfig.from_pretrained(tmp_path)


@given(st.integers(0, 2**32), st.integers(0, 10**6))
def test_a_messy_payslip_gives_each_label_one_value_of_its_kind(seed, index):
    with mock.patch.object(ocr_errors, "misread", lambda page, draw: page):
        (page,) = payslip.generate_messy(seed, index).pages
    values = collections.defaultdict(set)
    for span in page.gold:
        values[span.label].add(page.text(span))
    assert page.repaired_boxes == 0
    assert payslip.END in values
    for label, texts in values.items():
        (text,) = texts
        assert kind_of(text) == ("amount" if label.endswith("PER_PERIOD") else "date")


@given(st.integers(0, 2**32))
def test_misread_fields_keep_their_places_and_most_of_their_text(seed):
    (page,) = generate(seed, 0, "payslip").pages
    after = ocr_errors.misread(page, Random(seed))
    for old, new in zip(page.gold, after.gold, strict=True):
        assert (new.label, after.box(new)) == (old.label, page.box(old))
        assert abs(len(after.text(new)) - len(page.text(old))) <= old.end - old.start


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


def test_a_run_with_every_addition_scores_the_same_once_saved_and_is_not_plain(
    tmp_path, capsys, caplog
):
    small.write_pages(tmp_path / "data/train", 6)
    small.write_pages(tmp_path / "data/test", 3)
    additions = {
        "data__number_tokens": True,
        "data__group_balance": 0.5,
        "data__box_jitter": 0.05,
        "data__generated_payslips": 1,
        "model__relative_attention": True,
        "model__captions": True,
        "model__decoder": "one_value",
    }
    config = small.config(tmp_path / "data", train__epochs=60, **additions)
    scores = run_experiment(config, tmp_path / "run")
    assert scores["f1"] > 0.5
    evaluate.main([f"--workdir={tmp_path / 'run'}", "--json"])
    assert json.loads(capsys.readouterr().out)["per_label"] == scores["per_label"]
    with pytest.raises(ValueError, match="layoutlm-jax"):
        transformers.AutoConfig.from_pretrained(tmp_path / "run/model")

    plain = small.config(tmp_path / "data", model__init=tmp_path / "run/model")
    starting_model.initial_model(plain, small.tokenizer(), PipelineConfig("tagging"))
    assert "model.captions, model.relative_attention, which this run turns off" in caplog.text
