"""A user's own file adds a data set, a head, a loss and config fields."""

import csv
import json
import pickle
import shutil
from pathlib import Path

import pytest

import layoutlm_jax
from layoutlm_jax.data_pipelines import datasets, records, user_code
from layoutlm_jax.data_pipelines.synthetic.documents import generate
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.labels import to_tags
from layoutlm_jax.tasks import config_files, evaluate, get_task, sweep, train
from tests import small

EXAMPLE = Path(__file__).parents[1] / "examples/focal_tagger.py"
SMALL = {"model__init": "", "model__vocabulary": "", "model__num_heads": 2}
REGRESSION = """
import numpy as np
from flax import linen as nn
from layoutlm_jax import LayoutLMWithHead

class Length(LayoutLMWithHead):
    def head(self, hidden, train):
        return nn.Dense(1, kernel_init=nn.initializers.zeros)(hidden)[..., 0]

def network(config, encoder): return Length(encoder)
def targets(config, page): return np.array([len(word) / 10 for word in page.words])
def loss(config, outputs, targets): return (outputs - targets) ** 2
def metrics(config, outputs, targets): return {"mean_target": targets}
"""


@pytest.fixture
def example(tmp_path):
    """The config of a copy of the example, far from the package, with its data."""
    (tmp_path / "data").mkdir()
    for seed, split in enumerate(("train", "test")):
        with (tmp_path / f"data/{split}.csv").open("w", encoding="utf-8", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["page", "word", "left", "top", "right", "bottom", "tag"])
            for index in range(3):
                (page,) = generate(seed, index, "payslip").pages
                each = zip(page.words, page.boxes, to_tags(page.gold, len(page.words)), strict=True)
                rows.writerows([index, word, *box, tag] for word, box, tag in each)
    own = shutil.copy(EXAMPLE, tmp_path)
    return small.config(tmp_path / "data", own, data__name=own, model__head_width=8, **SMALL)


def test_the_example_trains_saves_resumes_and_sweeps(example, tmp_path):
    sweep.sweep(example, tmp_path / "sweep", 1, ["train.focus=0,2"], show=print)
    plain, focal = (tmp_path / f"sweep/train.focus={focus}/seed-0" for focus in (0, 2))
    assert small.metrics(focal)[0]["loss"] < small.metrics(plain)[0]["loss"]
    stored = json.loads((focal / "scores.json").read_text())
    assert evaluate.score_run(focal, None, None)[0]["per_label"] == stored["per_label"]

    for example.train.epochs in (1, 2):
        train.run_experiment(example, tmp_path / "run")
    resumed, whole = (run / "model/model.safetensors" for run in (tmp_path / "run", focal))
    assert resumed.read_bytes() == whole.read_bytes()

    model, variables = user_code.load(example.task, "task").TwoLayerTagger.from_pretrained(focal)
    assert model.width == variables["params"]["Dense_0"]["kernel"].shape[1] == 8
    with pytest.raises(LayoutLMError, match=r"TwoLayerTagger\.from_pretrained"):
        layoutlm_jax.load(focal)


def test_a_data_set_is_read_again_when_its_files_change_and_can_go_to_a_worker(example):
    assert len(records.pages(example.data, "test")) == 3
    Path(example.data.dir, "test.csv").write_text("page,word,left,top,right,bottom,tag\n")
    assert len(records.pages(example.data, "test")) == 0
    (chunk,) = datasets.of(example.data).chunks(example.data, "train")
    assert len(list(pickle.loads(pickle.dumps(chunk)).read())) == 3


def test_targets_of_ones_own_are_learned_and_scored_once_a_word(example, tmp_path):
    (tmp_path / "lengths.py").write_text(REGRESSION)
    example.task, example.train.epochs = str(tmp_path / "lengths.py"), 10
    scores = train.run_experiment(example, tmp_path / "run")
    lengths = [
        len(word) / 10
        for index in range(3)
        for word in generate(1, index, "payslip").pages[0].words
    ]
    assert scores["mean_target"] == pytest.approx(sum(lengths) / len(lengths), abs=1e-5)
    assert scores["loss"] < 0.5 * sum(length**2 for length in lengths) / len(lengths)
    assert evaluate.score_run(tmp_path / "run", None, None)[0] == pytest.approx(scores)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (None, "no such file"),
        ("x = 1\nimport nowhere_at_all", "line 2 cannot be imported"),
        ("", r"must define network\(\) or loss\(\)"),
        ("def network(config, encoder): pass", "gave a NoneType"),
        ("def loss(config, logits, tags): return logits.mean()", "one value a token"),
    ],
)
def test_a_faulty_task_is_named(code, message, example, tmp_path):
    example.task = str(tmp_path / "task.py")
    if code is not None:
        Path(example.task).write_text(code)
    with pytest.raises(LayoutLMError, match=message):
        train.run_experiment(example, tmp_path / "run")


def test_a_whole_task_may_be_an_installed_module():
    config = config_files.load("quickstart_pretrain")
    config.task = "layoutlm_jax.tasks.masked_lm"
    assert get_task(config.task) == get_task("masked_lm")
