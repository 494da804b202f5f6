"""The model against `transformers`, in float32."""

import dataclasses

import jax
import numpy as np
import pytest
import torch
import transformers

from layoutlm_jax import hub
from layoutlm_jax.configs.base import RELEASED_MODEL
from layoutlm_jax.encoding.layout_features import COLUMNS
from layoutlm_jax.encoding.packing import Inputs, Packing
from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.encoding.windows import encode
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.models import hf, hf_config
from layoutlm_jax.models.heads import LayoutLMForMaskedLM, LayoutLMForTokenClassification
from layoutlm_jax.models.initialization import initial_params
from layoutlm_jax.models.layoutlm import LayoutLM
from layoutlm_jax.readers.formats import read
from layoutlm_jax.training import parallel
from layoutlm_jax.training.objectives import IGNORED, MaskedBatch, MaskedLM, TaggedBatch, Tagging
from layoutlm_jax.training.optimizer import Recipe
from layoutlm_jax.training.task import Update
from tests.small import CONFIG

HEADS = [LayoutLMForTokenClassification, LayoutLMForMaskedLM]


def pair(head, folder):
    """A random model of theirs, with no weight left at 0 or 1, and ours loaded from it."""
    torch.manual_seed(0)
    sizes = {name: getattr(CONFIG, name) for name in hf_config.SIZES}
    theirs = getattr(transformers, head.__name__)(
        transformers.LayoutLMConfig(**sizes, num_labels=5)
    )
    for weight in theirs.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    theirs.save_pretrained(folder)
    tags = list(theirs.config.id2label.values())
    return theirs.eval(), initial_params(head(CONFIG), 0, folder, tags)


def random_batch(seed, classes=5):
    """Two rows, the second padded; about half of the real tokens have a target."""
    random = np.random.default_rng(seed)
    mask = (np.arange(24) < [[24], [15]]).astype(np.int32)
    boxes = np.sort(random.integers(0, 1001, (2, 24, 2, 2)), axis=2).reshape(2, 24, 4)
    ids = random.integers(1, 120, (2, 24)) * mask
    inputs = Inputs(ids, boxes, mask, np.indices((2, 24))[1], np.zeros((2, 24, COLUMNS), int))
    counted = mask * (random.random((2, 24)) < 0.5)
    return inputs, np.where(counted, random.integers(0, classes, (2, 24)), IGNORED)


def call(theirs, inputs, targets=None):
    ids, boxes, mask = (torch.tensor(array).long() for array in inputs[:3])
    labels = None if targets is None else torch.tensor(np.where(targets < 0, -100, targets))
    return theirs(ids, boxes, mask, labels=labels, output_hidden_states=True)


def their_outputs(theirs, inputs):
    with torch.no_grad():
        result = call(theirs, inputs)
    real = inputs.segment_ids > 0
    return {"hidden": result.hidden_states[-1].numpy()[real], "logits": result.logits.numpy()[real]}


def our_outputs(model, params, inputs):
    hidden = jax.jit(LayoutLM(model.config).apply)({"params": params["layoutlm"]}, *inputs[:3])
    logits = jax.jit(model.apply)({"params": params}, *inputs[:3])
    real = inputs.segment_ids > 0
    return {"hidden": np.asarray(hidden)[real], "logits": np.asarray(logits)[real]}


@pytest.mark.parametrize("head", HEADS)
def test_hidden_states_and_logits_match(head, tmp_path):
    theirs, params = pair(head, tmp_path)
    inputs, _ = random_batch(0)
    expected = their_outputs(theirs, inputs)
    for name, ours in our_outputs(head(CONFIG), params, inputs).items():
        largest = np.abs(ours - expected[name]).max()
        print(f"\n{name}: largest difference {largest:.1e}")
        assert largest < 1e-4


@pytest.mark.parametrize("head", HEADS)
def test_gradients_match(head, tmp_path):
    theirs, params = pair(head, tmp_path)
    if head is LayoutLMForMaskedLM:
        inputs, targets = random_batch(0, CONFIG.vocab_size)
        objective, batch = MaskedLM(CONFIG), MaskedBatch(inputs, inputs.position_ids, targets)
    else:
        inputs, targets = random_batch(0)
        rematerialized = dataclasses.replace(CONFIG, rematerialize=True)
        objective, batch = Tagging(rematerialized), TaggedBatch(inputs, targets[..., None])
    call(theirs, inputs, targets).loss.backward()
    gradients, count = jax.jit(jax.grad(objective.loss, has_aux=True))(
        params, batch, jax.random.key(0)
    )

    ours = hf.to_tensors(gradients)
    used = {name: w.grad for name, w in theirs.named_parameters() if "pooler" not in name}
    assert len(used) >= 43
    for name, expected in used.items():
        np.testing.assert_allclose(ours[name] / count, expected, atol=1e-5, err_msg=name)


def test_losses_match_over_ten_adamw_steps(tmp_path):
    theirs, params = pair(LayoutLMForTokenClassification, tmp_path)
    recipe = Recipe(epochs=1, batch_size=2, learning_rate=3e-3, weight_decay=0.5)
    groups = [
        {"params": [w for w in theirs.parameters() if w.ndim == rank], "weight_decay": decay}
        for rank, decay in ((1, 0.0), (2, recipe.weight_decay))
    ]
    optimizer = torch.optim.AdamW(groups, recipe.learning_rate)
    trainer = parallel.Trainer(parallel.initial_state(params, recipe), Tagging(CONFIG), recipe, 0)
    for step in range(10):
        inputs, targets = random_batch(step % 3)
        loss = call(theirs, inputs, targets).loss
        optimizer.zero_grad()
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(theirs.parameters(), 1.0)
        optimizer.step()

        # One row at a time, so that accumulation over uneven token counts is tested too.
        batches = parallel.micro_batches(TaggedBatch(inputs, targets[..., None]), 2)
        ours = trainer.step(Update(batches, 2), step, recipe.learning_rate)
        assert ours == pytest.approx({"loss": loss.item(), "gradient_norm": norm.item()}, abs=1e-4)


def downloaded(name):
    try:
        return hub.local_folder(name, hub.WEIGHT_FILES + hub.TOKENIZER_FILES)
    except LayoutLMError:
        pytest.skip(f"needs to download {name}")


@pytest.mark.parametrize("head", HEADS)
def test_released_weights_match_on_real_pages(head, real_data):
    files = sorted(real_data("payslips").glob("train/annotations/*.json"))[:3:2]
    folder = downloaded(RELEASED_MODEL)
    tokenizer, pages = Tokenizer.load(folder), [read(f, word_order="given").pages[0] for f in files]
    windows = [encode(page, tokenizer, 512, 128)[0] for page in pages]
    inputs = Packing(windows, max(len(window.tokens) for window in windows)).inputs()
    inputs = inputs._replace(segment_ids=np.minimum(inputs.segment_ids, 1))

    their_tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    for page, window in zip(pages, windows, strict=True):
        ids = their_tokenizer(list(page.words), is_split_into_words=True)["input_ids"]
        assert window.tokens.tolist() == ids

    # The checkpoint has neither head. Each side loads the encoder itself; they get our head.
    model = head(hf.to_config(hf.read_config(folder), folder))
    params = initial_params(model, 0, folder)
    theirs = getattr(transformers, head.__name__).from_pretrained(folder).eval()
    heads = {k: v for k, v in hf.to_tensors(params).items() if not k.startswith("layoutlm.")}
    theirs.load_state_dict({name: torch.tensor(v) for name, v in heads.items()}, strict=False)

    # These weights magnify rounding at a few tokens, where transformers in float32 is itself
    # more than 1e-4 from its float64 result. So that result is the judge of both.
    rounded, exact = their_outputs(theirs, inputs), their_outputs(theirs.double(), inputs)
    for name, ours in our_outputs(model, params, inputs).items():
        difference = np.abs(ours - rounded[name])
        our_error, their_error = (np.abs(each - exact[name]) for each in (ours, rounded[name]))
        print(
            f"\n{name}: largest difference {difference.max():.1e}, "
            f"{np.mean(difference < 1e-4):.4%} within 1e-4; from float64, at most and on average: "
            f"ours {our_error.max():.1e}, {our_error.mean():.1e}; "
            f"theirs {their_error.max():.1e}, {their_error.mean():.1e}"
        )
        assert np.mean(difference < 1e-4) > 0.999
        assert our_error.mean() < 2 * their_error.mean()
        assert our_error.max() < 1e-3


def test_released_bert_loads_with_its_masked_lm_head(real_data):
    real_data("payslips")  # Marks a machine that is set up for the tests that download.
    folder = downloaded("google-bert/bert-base-uncased")
    config = dataclasses.replace(hf.to_config(hf.read_config(folder), folder), num_hidden_layers=2)
    params = initial_params(LayoutLMForMaskedLM(config), 0, folder)
    for table in "xyhw":
        params["layoutlm"]["embeddings"][table]["embedding"] *= 0
    ids = np.array([[101, 5658, 103, 1024, 2260, 102]])
    theirs = transformers.BertForMaskedLM.from_pretrained(folder, num_hidden_layers=2).eval()
    apply = jax.jit(LayoutLMForMaskedLM(config).apply)
    ours = apply({"params": params}, ids, np.zeros((1, 6, 4), int))
    np.testing.assert_allclose(ours, theirs(torch.tensor(ids)).logits.detach(), atol=1e-4)
