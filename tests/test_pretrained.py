"""`from_pretrained` and `save_pretrained`, against `transformers` in both directions."""

import dataclasses
import json

import jax
import numpy as np
import pytest
import torch
import transformers
from flax import linen as nn

import layoutlm_jax
from layoutlm_jax import LayoutLM, LayoutLMError, LayoutLMForTokenClassification, LayoutLMWithHead
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.models.initialization import initial_params
from tests import small

HEADS = ["TokenClassification", "MaskedLM", "SequenceClassification", "QuestionAnswering"]
SIZES = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 24}
SIZES |= {"vocab_size": 50, "num_hidden_layers": 1}
RANDOM = np.random.default_rng(0)
MASK = (np.arange(9) < [[9], [6]]).astype(int)
IDS, TYPES = RANDOM.integers(2, 50, (2, 9)), RANDOM.integers(0, 2, (2, 9))
BOXES = np.sort(RANDOM.integers(0, 1001, (2, 9, 2, 2)), axis=2).reshape(2, 9, 4)


def saved_by_transformers(family, head, folder, **settings):
    torch.manual_seed(0)
    config = getattr(transformers, f"{family}Config")(**SIZES, **settings)
    theirs = getattr(transformers, family + (f"For{head}" if head else "Model"))(config)
    for weight in theirs.parameters():
        weight.data += 0.2 * torch.randn_like(weight)
    theirs.save_pretrained(folder)
    return theirs.eval()


def loaded(head, folder, **changes):
    kind = getattr(layoutlm_jax, f"LayoutLMFor{head}" if head else "LayoutLM")
    return kind.from_pretrained(folder, **changes)


def their_result(theirs, **inputs):
    with torch.no_grad():
        result = theirs(**{name: torch.tensor(value) for name, value in inputs.items()})
    if "start_logits" in result:
        return np.stack([result.start_logits, result.end_logits], axis=-1)
    return result[0].numpy()


@pytest.mark.parametrize("head", ["", *HEADS])
def test_a_head_agrees_with_transformers_loaded_and_saved(head, tmp_path):
    names = {"id2label": dict(enumerate("abc"))} if "Classification" in head else {}
    theirs = saved_by_transformers("LayoutLM", head, tmp_path / "theirs", **names)
    inputs = {"input_ids": IDS, "bbox": BOXES, "attention_mask": MASK, "token_type_ids": TYPES}
    model, variables = loaded(head, tmp_path / "theirs")
    ours = jax.jit(model.apply)(variables, **inputs)
    np.testing.assert_allclose(ours, their_result(theirs, **inputs), atol=1e-4)

    model.save_pretrained(variables, tmp_path / "ours")
    auto = type(theirs) if head else transformers.AutoModel
    again, report = auto.from_pretrained(tmp_path / "ours", output_loading_info=True)
    assert not any(report.values())
    assert again.config.id2label == theirs.config.id2label
    np.testing.assert_allclose(ours, their_result(again, **inputs), atol=1e-4)
    if not head:
        assert torch.equal(again.pooler.dense.weight, theirs.pooler.dense.weight)


@pytest.mark.parametrize(
    ("family", "head"), [*(("Roberta", head) for head in HEADS), ("XLMRoberta", ""), ("Bert", "")]
)
def test_a_text_encoder_starts_as_it_was_without_layout(family, head, tmp_path):
    positions = {"max_position_embeddings": 9 + 2 * (family != "Bert"), "layer_norm_eps": 1e-2}
    theirs = saved_by_transformers(family, head, tmp_path, type_vocab_size=1, **positions)
    model, variables = loaded(head, tmp_path)
    assert model.config.max_position_embeddings == 9
    ids = np.where(MASK, IDS, theirs.config.pad_token_id)
    ours = np.asarray(jax.jit(model.apply)(variables, ids, BOXES, attention_mask=MASK))
    expected = their_result(theirs, input_ids=ids, attention_mask=MASK)
    real = MASK > 0 if ours.ndim == 3 else ...
    np.testing.assert_allclose(ours[real], expected[real], atol=1e-4)


def test_half_precision_shards_load(tmp_path):
    theirs = saved_by_transformers("LayoutLM", "", tmp_path / "whole").bfloat16()
    theirs.save_pretrained(tmp_path / "shards", max_shard_size="50KB")
    words = loaded("", tmp_path / "shards")[1]["params"]["embeddings"]["word"]["embedding"]
    np.testing.assert_array_equal(words, theirs.embeddings.word_embeddings.weight.float().detach())


@pytest.fixture
def trained(tmp_path):
    params = initial_params(LayoutLMForTokenClassification(small.CONFIG), 3)
    pipeline = PipelineConfig("tagging", labels=("NET", "TAX"))
    SavedModel(small.CONFIG, params, small.tokenizer(), pipeline).save(tmp_path / "run/model")
    (tmp_path / "run/metrics.jsonl").touch()
    return tmp_path / "run", params


def test_a_trained_model_loads_with_its_labels_and_is_not_overwritten(trained):
    run, params = trained
    model, variables = LayoutLMForTokenClassification.from_pretrained(run)
    assert model.config.labels == ("O", "B-NET", "I-NET", "B-TAX", "I-TAX")
    jax.tree.map(np.testing.assert_array_equal, variables["params"], params)
    with pytest.raises(LayoutLMError, match="would erase"):
        model.save_pretrained(variables, run / "model")


def test_a_head_that_is_lacking_or_for_other_labels_is_new_and_announced(trained, tmp_path, caplog):
    run, params = trained
    _, variables = loaded("TokenClassification", run, labels=[*"abcde"], num_hidden_layers=1)
    assert (variables["params"]["classifier"]["kernel"] != params["classifier"]["kernel"]).all()
    assert "layer_1" not in variables["params"]["layoutlm"]
    _, variables = loaded("SequenceClassification", run, num_labels=3)
    assert variables["params"]["pooler"]["kernel"].any()
    assert "pooler.dense.weight" in caplog.text

    model, variables = loaded("QuestionAnswering", run)
    model.save_pretrained(variables, tmp_path / "answers", small.tokenizer())
    theirs = transformers.LayoutLMForQuestionAnswering.from_pretrained(tmp_path / "answers")
    assert theirs.qa_outputs.out_features == 2


def test_mistakes_in_loading_and_saving_are_named(trained, tmp_path):
    with pytest.raises(LayoutLMError, match="no field num_layers"):
        loaded("", trained[0], num_layers=1)
    with pytest.raises(LayoutLMError, match="no more layers than it has"):
        loaded("", trained[0], num_hidden_layers=3)
    model, variables = loaded("", trained[0])
    with pytest.raises(LayoutLMError, match="no params/embeddings"):
        model.save_pretrained(variables["params"], tmp_path / "new")
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "gpt2"}))
    with pytest.raises(LayoutLMError, match="model_type is 'gpt2'"):
        loaded("", tmp_path)


class Odd(LayoutLMWithHead):
    """Its modules have names that ours have too."""

    width: int = 3

    def head(self, hidden, train):
        gain = self.param("gain", nn.initializers.constant(7), ())
        hidden = nn.LayerNorm(name="norm")(nn.Dense(self.width, name="output")(hidden))
        return gain * nn.Conv(2, (3,), name="embeddings")(hidden)


def test_a_head_of_ones_own_starts_from_its_initializers_and_is_saved(trained, tmp_path):
    model, variables = Odd.from_pretrained(trained[0], width=5)
    assert variables["params"]["gain"] == 7
    variables = jax.tree.map(lambda weight: np.asarray(weight) + 1, variables)
    model.save_pretrained(variables, tmp_path / "odd")
    again, found = Odd.from_pretrained(tmp_path / "odd")
    assert again == model
    jax.tree.map(np.testing.assert_array_equal, found, variables)


ENCODER = LayoutLM(dataclasses.replace(small.CONFIG, num_hidden_layers=1))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bbox": [[[0, 0, 9, 9], [1402, 88, 1530, 120]]]}, r"bbox\[0, 1, 0\] is 1402.*pixels"),
        ({"bbox": [[[0, 0, 9, 9], [-3, 0, 9, 9]]]}, r"is -3"),
        ({"bbox": [[[0, 0, 9, 9], [500, 80, 30, 12]]]}, "not a width and a height"),
        ({"bbox": [[[0, 0, 0.5, 0.5]] * 2]}, "must be integers"),
        ({"bbox": [[0, 0, 9, 9]] * 2}, r"\(rows, tokens, 4\)"),
        ({"input_ids": [[1, 120]]}, "own tokenizer"),
        ({"token_type_ids": [[0, 2]]}, "token_type_ids"),
        ({"input_ids": [[1] * 513], "bbox": [[[0] * 4] * 513]}, "512 positions"),
    ],
)
def test_input_without_an_embedding_fails_with_its_cause(change, message):
    inputs = {"input_ids": [[1, 2]], "bbox": [[[0, 0, 9, 9]] * 2]} | change
    with pytest.raises(LayoutLMError, match=message):
        ENCODER.apply({"params": {}}, **{name: np.array(x) for name, x in inputs.items()})


def test_under_jit_a_box_in_pixels_gets_the_nearest_embeddings():
    variables, apply = {"params": initial_params(ENCODER, 0)}, jax.jit(ENCODER.apply)
    ids = np.array([[1, 2]])
    pixels = apply(variables, ids, np.array([[[0, 0, 9, 9], [0, 88, 2480, 120]]]))
    nearest = apply(variables, ids, np.array([[[0, 0, 9, 9], [0, 88, 1023, 120]]]))
    assert np.isfinite(pixels).all()
    np.testing.assert_array_equal(pixels, nearest)
