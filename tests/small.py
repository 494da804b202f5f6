"""Small models, pages and configs for tests."""

import json

import numpy as np

from layoutlm_jax.data_pipelines.synthetic.documents import generate
from layoutlm_jax.document import Page
from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.labels import to_tags
from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.tasks import config_files

CONFIG = LayoutLMConfig(
    vocab_size=120,
    hidden_size=32,
    num_hidden_layers=2,
    num_attention_heads=2,
    intermediate_size=48,
    num_labels=5,
    hidden_dropout_prob=0.0,
    attention_probs_dropout_prob=0.0,
)
# One shape for every run, so that the tests share their compiled programs.
FIELDS = {
    "data.name": "folder",
    "data.window": 128,
    "data.overlap": 16,
    "data.word_order": "given",
    "model.num_layers": 1,
    "model.hidden_size": 32,
    "model.vocabulary_size": 300,
    "model.dtype": "float32",
    "train.batch_size": 5,
    "train.epochs": 2,
    "train.schedule": "constant",
    "train.warmup_share": 0.0,
    "train.learning_rate": 2e-3,
    "runtime.rows_per_device": 1,
}


def tokenizer():
    return Tokenizer.learn(["net", "pay", "total", "12.50", "[sep]", "그"] * 3, 100)


def page(words, gold=()):
    return Page(words, np.tile([10, 20, 30, 40], (len(words), 1)), gold=gold)


def write_pages(folder, count, seed=0):
    """Generated payslips as page JSON."""
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(count):
        (source,) = generate(seed, index, "payslip").pages
        content = {
            "words": source.words,
            "boxes": source.boxes.tolist(),
            "labels": to_tags(source.gold, len(source.words)),
        }
        (folder / f"page_{index:03}.json").write_text(json.dumps(content))


def fields(data, **changes):
    """Changes are named with __ for the dot."""
    return FIELDS | {"data.dir": data} | {k.replace("__", "."): v for k, v in changes.items()}


def config(data, name="quickstart", **changes):
    result = config_files.load(name)
    config_files.override(result, {k: str(v) for k, v in fields(data, **changes).items()})
    return result


def flags(data, name="quickstart", **changes):
    return [f"--config={name}", *(f"--config.{k}={v}" for k, v in fields(data, **changes).items())]


def metrics(workdir):
    return [json.loads(line) for line in (workdir / "metrics.jsonl").read_text().splitlines()]
