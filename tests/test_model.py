import dataclasses
import json
import logging

import jax
import numpy as np
import pytest
import safetensors.numpy

from layoutlm_jax.data_pipelines.batching import MaskingBatcher, TaggingBatcher
from layoutlm_jax.document import Document
from layoutlm_jax.encoding.layout_features import COLUMNS
from layoutlm_jax.encoding.packing import Inputs, Packing
from layoutlm_jax.encoding.windows import encode
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.inference.saved_model import NETWORKS, SavedModel
from layoutlm_jax.models import hf
from layoutlm_jax.models.heads import LayoutLMForMaskedLM, LayoutLMForTokenClassification
from layoutlm_jax.models.initialization import initial_params
from layoutlm_jax.models.kernels.attention import attend
from layoutlm_jax.models.kernels.dropout import keep_mask
from layoutlm_jax.training.objectives import (
    IGNORED,
    Distillation,
    MaskedBatch,
    MaskedLM,
    TaggedBatch,
    Tagging,
)
from tests import small

MODEL = LayoutLMForTokenClassification(small.CONFIG)
SEED = np.array([7, 9], np.uint32)


@pytest.fixture(scope="module")
def saved():
    params = jax.tree.map(lambda w: w * 10 if w.ndim > 1 else w, initial_params(MODEL, 0))
    pipeline = PipelineConfig("tagging", window=64, overlap=8, labels=("NET", "TAX"))
    return SavedModel(small.CONFIG, params, small.tokenizer(), pipeline)


def pages():
    words = ["net", "pay", "12.50", "total"]
    return [small.page(words * 2), small.page([]), small.page(words[::-1]), small.page(words * 30)]


def test_packed_equals_unpacked(saved):
    documents = [Document("d", [page]) for page in pages()]
    together = [scores for (scores,) in saved.tagger().log_probabilities(documents)]
    assert [len(scores) for scores in together] == [8, 0, 4, 120]
    for index in (0, 2):
        (window,) = encode(pages()[index], saved.tokenizer, 64, 8)
        alone = jax.jit(MODEL.apply)(
            {"params": saved.params}, window.tokens[None], window.boxes[None]
        )
        expected = jax.nn.log_softmax(alone)[0, window.words >= 0]
        np.testing.assert_allclose(together[index], expected, atol=1e-5)


@pytest.mark.parametrize("task", ["tagging", "masked_lm"])
def test_cutting_off_padding_changes_no_loss(saved, task):
    pipeline = dataclasses.replace(saved.pipeline, task=task)
    batcher = (TaggingBatcher if task == "tagging" else MaskingBatcher)(saved.tokenizer, pipeline)
    objective = (Tagging if task == "tagging" else MaskedLM)(small.CONFIG)
    params = jax.tree.map(
        lambda w: w * 10, initial_params(NETWORKS[pipeline.task](small.CONFIG), 0)
    )
    generator = np.random.default_rng(0)
    whole = batcher.rows(batcher.examples(small.page(["net"] * 15), generator), 2)

    lengths = [whole.inputs.needed_length(count) for count in (1, 3, 8)]
    assert lengths == [64, 22, 24]  # For 15 words, [CLS] and [SEP].
    cut, uncut = (
        jax.jit(objective.loss)(params, batch, jax.random.key(0))
        for batch in (whole.cut(24), whole)
    )
    assert cut.weight == uncut.weight > 0
    np.testing.assert_allclose(cut.total, uncut.total, rtol=1e-5)


@pytest.mark.parametrize("is_taught", [False, True])
@pytest.mark.parametrize("tagged", [0, 28, 29])
def test_the_last_layer_skips_untagged_tokens_and_changes_no_gradient(saved, is_taught, tagged):
    windows = encode(small.page(["net"] * 50), saved.tokenizer, 64, 8)
    tags = np.full((2, 64, 1), IGNORED)
    tags[0, np.random.default_rng(0).permutation(52)[:tagged], 0] = np.arange(tagged) % 5
    tags[1, 3] = 0
    if is_taught:
        tags = np.asarray(jax.nn.one_hot(tags, 5))
    whole = TaggedBatch(Packing(windows * 2, 64).inputs(), tags)
    cut = jax.tree.map(lambda a: a[0], jax.tree.map(lambda a: a[None], whole).cut(56))
    assert cut.tags.shape[1] == (28 if tagged <= 28 else 56)

    objective = (Distillation if is_taught else Tagging)(small.CONFIG)
    gradient = jax.jit(jax.value_and_grad(objective.loss, has_aux=True))
    results = (gradient(saved.params, batch, jax.random.key(0)) for batch in (cut, whole))
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, rtol=1e-3, atol=1e-3), *results)


def test_bf16_gradients_are_close_to_float32_ones(saved):
    windows = encode(pages()[3], saved.tokenizer, 64, 8)[:2]
    batch = TaggedBatch(Packing(windows, 64).inputs(), np.indices((2, 64, 1))[1] % 5)

    def gradient(dtype):
        objective = Tagging(dataclasses.replace(small.CONFIG, dtype=dtype))
        loss = jax.jit(jax.grad(objective.loss, has_aux=True))
        tree, _ = loss(objective.working_copy(saved.params), batch, jax.random.key(0))
        return np.concatenate([np.ravel(leaf).astype(float) for leaf in jax.tree.leaves(tree)])

    exact, rounded = gradient("float32"), gradient("bfloat16")
    assert 0 < np.linalg.norm(exact - rounded) < 0.05 * np.linalg.norm(exact)


@pytest.mark.parametrize(("rows", "tokens", "heads"), [(1, 7, 1), (1, 64, 2), (3, 33, 32)])
def test_bf16_masked_lm_runs_whatever_the_shape(rows, tokens, heads):
    """XLA's CPU backend fails at run time on a bf16 product in a form that it has no kernel for."""
    shape = {"num_attention_heads": heads, "num_hidden_layers": 1, "rematerialize": rows > 1}
    shape["relative_attention"] = shape["captions"] = tokens % 2 == 1
    objective = MaskedLM(dataclasses.replace(small.CONFIG, dtype="bfloat16", **shape))
    params = objective.working_copy(initial_params(LayoutLMForMaskedLM(objective.config), 0))
    ones = np.ones((rows, tokens), int)
    inputs = Inputs(
        ones, np.ones((rows, tokens, 4), int), ones, ones, np.ones((rows, tokens, COLUMNS), int)
    )
    batch = MaskedBatch(inputs, ones[:, :rows], ones[:, :rows])
    gradients, _ = jax.jit(jax.grad(objective.loss, has_aux=True))(params, batch, jax.random.key(0))
    assert np.argmin(gradients["vocabulary_bias"]) == 1


def test_attention_with_dropout_has_the_gradients_of_the_plain_formula():
    query, key, value, weights = np.random.default_rng(0).normal(size=(4, 1, 2, 6, 4)).astype("f")
    segments = np.array([[1, 1, 1, 2, 2, 0]])
    bias = np.random.default_rng(1).normal(size=(1, 2, 6, 6)).astype("f")

    def plain(query, key, value, bias):
        attention = jax.nn.softmax(query @ key.mT + bias, where=segments == segments.T)
        return ((attention * keep_mask(SEED, attention.shape, 0.3) / 0.7) @ value * weights).sum()

    def ours(*parts):
        return (attend(*parts, (segments, segments), SEED, 0.3, "float32") * weights).sum()

    results = [jax.jit(jax.grad(f, (0, 1, 2, 3)))(query, key, value, bias) for f in (plain, ours)]
    for expected, gradient in zip(*results, strict=True):
        np.testing.assert_allclose(gradient, expected, atol=1e-5)


def test_masked_lm_at_some_tokens_gives_their_logits_among_all():
    model = LayoutLMForMaskedLM(dataclasses.replace(small.CONFIG, relative_attention=True))
    generator = np.random.default_rng(0)
    params = jax.tree.map(
        lambda w: w + generator.normal(0, 0.01, w.shape), initial_params(model, 0)
    )
    ids, boxes = generator.integers(0, 99, (2, 6)), np.sort(generator.integers(0, 99, (2, 6, 4)))
    inputs, at = (ids, boxes, np.array([[1, 1, 1, 2, 2, 0]] * 2)), np.array([[4, 0], [1, 3]])
    whole, some = (jax.jit(model.apply)({"params": params}, *inputs, at=x) for x in (None, at))
    np.testing.assert_allclose(some, np.take_along_axis(whole, at[..., None], 1), atol=1e-5)


def test_tagging_in_bf16_is_close_to_float32(saved):
    exact, rounded = (
        next(saved.tagger(dtype).log_probabilities([Document("d", pages()[:1])]))[0]
        for dtype in ("float32", "bfloat16")
    )
    assert 0 < np.abs(exact - rounded).max() < 0.2


@pytest.mark.parametrize("given", [pages(), [small.page(["12.50", "net", "12.50"] * 9)]])
def test_rows_cut_to_their_length_give_the_same_tags(saved, monkeypatch, given):
    def scores():
        return next(saved.tagger().log_probabilities([Document("d", given)]))

    whole = scores()
    monkeypatch.setattr("layoutlm_jax.runtime.row_lengths", lambda width: 4)
    np.testing.assert_allclose(np.concatenate(scores()), np.concatenate(whole), atol=1e-5)


def test_dropout_has_its_rate_and_no_pattern():
    seeds = np.random.default_rng(0).integers(2**32, size=(2, 2), dtype=np.uint32)
    seeds[1, 0] = seeds[0, 0] + 1  # The worst case: the two masks count through the same numbers.
    first, second = (np.asarray(keep_mask(seed, (512, 512), 0.1)) for seed in seeds)
    assert first.mean() == pytest.approx(0.9, abs=0.003)
    for other in (second, np.roll(first, 1, 0), np.roll(first, 1, 1), np.roll(second, 1)):
        assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.01


def checkpoint(saved, folder, rename):
    saved.save(folder)
    tensors = {rename(name): tensor for name, tensor in hf.to_tensors(saved.params).items()}
    tensors.pop(None, None)
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")
    return folder


@pytest.mark.parametrize("prefix", ["", "bert.", "module.model."])
def test_other_prefixes_load_and_fewer_layers_take_the_first(saved, tmp_path, prefix):
    checkpoint(saved, tmp_path, lambda name: name.replace("layoutlm.", prefix))
    shallow = LayoutLMForTokenClassification(dataclasses.replace(small.CONFIG, num_hidden_layers=1))
    encoder = initial_params(shallow, 1, tmp_path)["layoutlm"]
    expected = {name: saved.params["layoutlm"][name] for name in ("embeddings", "layer_0")}
    jax.tree.map(np.testing.assert_array_equal, encoder, expected)


@pytest.mark.parametrize("lost", ["layer.1.output.dense.weight", "x_position_embeddings.weight"])
def test_missing_encoder_weights_are_listed_not_made_up(saved, tmp_path, lost):
    checkpoint(saved, tmp_path, lambda name: None if name.endswith(lost) else name)
    with pytest.raises(LayoutLMError, match=lost):
        initial_params(MODEL, 0, tmp_path)


def test_a_new_masked_lm_head_is_announced(saved, tmp_path, caplog):
    saved.save(tmp_path)
    with caplog.at_level(logging.WARNING):
        initial_params(LayoutLMForMaskedLM(small.CONFIG), 0, tmp_path)
    assert "head is new" in caplog.text


def test_a_tagging_head_is_kept_only_for_the_same_labels(saved, tmp_path):
    saved.save(tmp_path)
    names, trained = saved.pipeline.scheme.names, saved.params["classifier"]["kernel"]
    assert (initial_params(MODEL, 1, tmp_path, names)["classifier"]["kernel"] == trained).all()
    assert (
        initial_params(MODEL, 1, tmp_path, names[::-1])["classifier"]["kernel"] != trained
    ).all()


def test_a_model_from_a_later_release_is_refused(saved, tmp_path):
    saved.save(tmp_path)
    content = json.loads((tmp_path / "config.json").read_text())
    content["layoutlm_jax"]["format_version"] += 1
    (tmp_path / "config.json").write_text(json.dumps(content))
    with pytest.raises(LayoutLMError, match="Upgrade"):
        SavedModel.load(tmp_path)
