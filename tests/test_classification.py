"""Training on a sorted folder, and sorting an inbox."""

import json
import shutil

import pytest
import torch
import transformers

import layoutlm_jax
from layoutlm_jax.analysis.comparison import compare
from layoutlm_jax.analysis.systems import find_systems
from layoutlm_jax.data_pipelines.synthetic.documents import generate
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.launch import classify
from layoutlm_jax.tasks import evaluate, prepare, train
from tests import small

KINDS = ("invoice", "payslip")
SMALL = {"data__name": "sorted_folder", "model__init": "", "model__vocabulary": ""}
SMALL |= {"model__num_heads": 2, "train__epochs": 10, "train__learning_rate": 3e-3}


def write(folder, kind, count, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(count):
        page = generate(seed, index, kind).pages[0]
        content = {"words": page.words, "boxes": page.boxes.tolist()}
        (folder / f"{index}.json").write_text(json.dumps(content))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = tmp_path_factory.mktemp("kinds")
    for kind in KINDS:
        write(root / "sorted" / kind, kind, 40)
    train.train_and_report(small.config(root / "sorted", "own_kinds", **SMALL), root / "run")
    return root / "run"


def test_each_kind_is_held_out_and_told_apart(run):
    scores = json.loads((run / "scores.json").read_text())
    assert [scores["per_label"][kind]["support"] for kind in KINDS] == [6, 6]
    assert scores["accuracy"] > 0.9
    assert "warnings" not in scores
    assert evaluate.score_run(run, None, None)[0]["per_label"] == scores["per_label"]
    (pair,) = compare(2 * find_systems(run)).pairs
    assert pair.score_a == pytest.approx(scores["accuracy"])


def test_scores_of_the_training_split_say_so(run, caplog):
    scores, text = evaluate.score_run(run, "train", None)
    for place in (scores["warnings"][0], text, caplog.text):
        assert "same split, train, is used for training and for evaluation" in place


def test_an_inbox_is_sorted_without_loss(run, tmp_path, capsys):
    inbox = tmp_path / "inbox"
    for folder, kind in zip("ab", KINDS, strict=True):
        write(inbox / folder, kind, 2, seed=5)
    write(inbox / "c", "payslip", 1, seed=6)
    (inbox / "cut.pdf").write_text("%PDF-")
    (inbox / "blank.json").write_text('{"words": [], "boxes": []}')
    for _ in range(2):
        assert classify.main([f"--model={run}", str(inbox), f"--into={inbox}/sorted"]) == 1
        lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
        kinds = [line.get("kind") for line in lines]
        assert kinds == ["invoice", "invoice", "payslip", "payslip", None, "payslip", None]
    copies = sorted(f"{file.parent.name}/{file.stem}" for file in inbox.glob("sorted/*/*"))
    assert copies == ["invoice/0", "invoice/1", "payslip/0", "payslip/0-2", "payslip/1"]

    classify.main(
        [f"--model={run}", f"{inbox}/c/0.json", f"--into={tmp_path}", "--min-confidence=1"]
    )
    assert (tmp_path / "unsure/0.json").exists() == (lines[5]["confidence"] < 1)


def test_packed_pages_get_what_transformers_gives_each(run):
    model = SavedModel.load(run / "model")
    pages = [small.page(words) for words in (["net", "pay"], ["invoice"], ["tax", "due", "1"])]
    documents = [
        layoutlm_jax.Document("a", pages[:1]),
        layoutlm_jax.Document("b", [small.page([]), *pages]),
    ]
    theirs = transformers.AutoModelForSequenceClassification.from_pretrained(run / "model")
    windows = [model.pipeline.windows(page, model.tokenizer)[0] for page in pages[:2]]
    logits = [theirs(*(torch.tensor(x[None]).long() for x in w[:2])).logits[0] for w in windows]
    found = layoutlm_jax.load_classifier(run).classify(documents)
    for result, expected in zip(found, [logits[0], sum(logits) / 2], strict=True):
        shares = dict(zip(KINDS, expected.softmax(0).tolist(), strict=True))
        assert result.probabilities == pytest.approx(shares, abs=1e-4)


def test_an_unsorted_folder_is_refused(tmp_path):
    write(tmp_path / "invoice", "invoice", 1)
    with pytest.raises(LayoutLMError, match="one for each kind"):
        prepare.prepare(small.config(tmp_path, "own_kinds", **SMALL))


@pytest.mark.parametrize(
    ("split", "cause"), [("train", "same split"), ("test", "3 of the 3 pages")]
)
def test_a_run_scored_on_its_training_pages_says_so(split, cause, tmp_path, caplog):
    small.write_pages(tmp_path / "train", 3)
    shutil.copytree(tmp_path / "train", tmp_path / "test")
    config = small.config(tmp_path, data__eval_split=split, train__max_steps=1)
    text = train.train_and_report(config, tmp_path / "run")
    stored = [(tmp_path / "run" / name).read_text() for name in ("scores.json", "report/report.md")]
    for place in (text, caplog.text, *stored):
        assert cause in place
