"""Whole runs in this process."""

import itertools
import json
import shutil

import filelock
import jax
import numpy as np
import pytest
import torch
import transformers
from etils import epath
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from layoutlm_jax.data_pipelines.synthetic.docile import write_labeled, write_unlabeled
from layoutlm_jax.document import Document, Span
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation import predictions
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.launch import evaluate, train
from layoutlm_jax.tasks import config_files
from layoutlm_jax.tasks.train import run_experiment
from layoutlm_jax.training.run_folder import RunFolder
from tests import small

RECIPE = {"train__epochs": 40, "data__window": 512, "data__overlap": 128}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    small.write_pages(folder / "train", 6)
    small.write_pages(folder / "test", 3)
    (folder / "train/blank.json").write_text('{"words": [], "boxes": []}')
    novel = {"words": ["net"], "boxes": [[0, 0, 5, 5]], "labels": ["B-BONUS"]}
    (folder / "test/novel.json").write_text(json.dumps(novel))
    return folder


@pytest.fixture(scope="module")
def finished(data, tmp_path_factory):
    workdir = tmp_path_factory.mktemp("run")
    train.main([*small.flags(data, **RECIPE), f"--workdir={workdir}"])
    return workdir


@pytest.fixture
def copied(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def test_a_run_fits_its_pages_and_leaves_a_complete_folder(finished):
    scores = json.loads((finished / "scores.json").read_text())
    assert scores["f1"] > 0.5
    assert (scores["unseen_labels"], scores["per_label"]["BONUS"]["recall"]) == (["BONUS"], 0)
    assert [line["step"] for line in small.metrics(finished)] == [*range(1, 81)]
    assert [path.name for path in (finished / "checkpoints").iterdir()] == ["80"]
    assert json.loads((finished / "environment.json").read_text())["versions"]["jax"]
    events = EventAccumulator(str(finished / "tensorboard")).Reload().Scalars("loss")
    assert [e.value for e in events] == pytest.approx([m["loss"] for m in small.metrics(finished)])


def test_a_saved_model_gives_the_same_tags_in_transformers(finished):
    theirs, report = transformers.AutoModelForTokenClassification.from_pretrained(
        finished / "model", output_loading_info=True
    )
    assert not report["missing_keys"] and not report["unexpected_keys"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(finished / "model")
    documents = predictions.read(finished / "predictions.jsonl")
    tagged = (
        SavedModel.load(finished / "model")
        .with_pipeline(decoder="argmax", schema=Schema())
        .tagger()
        .tag(documents)
    )
    for line in predictions.to_lines(tagged):
        encoded = tokenizer(list(line["words"]), is_split_into_words=True, return_tensors="pt")
        words = encoded.word_ids()
        boxes = [[0] * 4, *(line["boxes"][word] for word in words[1:-1]), [1000] * 4]
        best = theirs(**encoded, bbox=torch.tensor([boxes])).logits[0].argmax(-1)
        firsts = [words.index(word) for word in range(len(line["words"]))]
        assert [theirs.config.id2label[tag] for tag in best[firsts].tolist()] == line["predicted"]


def test_a_moved_run_scores_the_same(copied, capsys):
    evaluate.main([f"--workdir={copied}", "--json"])
    scores = json.loads((copied / "scores.json").read_text())
    assert json.loads(capsys.readouterr().out)["per_label"] == scores["per_label"]


def test_an_entity_across_a_window_edge_is_found_once(finished, monkeypatch):
    model = SavedModel.load(finished / "model")
    page = small.page(["net"] * 1137)
    boxes = page.boxes.copy()
    boxes[300:500, 0] = 11
    boxes[300, 0] = 12

    def oracle(params, inputs, at, config, tracks):
        tags = np.select([inputs.bbox[..., 0] == 12, inputs.bbox[..., 0] == 11], [1, 2])
        return np.log(np.eye(config.num_labels)[tags] + 1e-9)

    monkeypatch.setattr("layoutlm_jax.inference.jax_backend._forward", oracle)
    (tagged,) = model.tagger().tag([Document("long", [type(page)(page.words, boxes)])])
    assert [s[:3] for s in tagged.pages[0].predicted] == [(model.pipeline.labels[0], 300, 500)]


def test_a_changed_config_is_shown_and_nothing_is_overwritten(data, copied):
    before = (copied / "config.json").read_bytes()
    with pytest.raises(LayoutLMError, match=r"train\.learning_rate: was 0.002, now 0.1"):
        run_experiment(small.config(data, **RECIPE, train__learning_rate=0.1), copied)
    with pytest.raises(LayoutLMError, match=r"train\.epochs: was 40, now 39"):
        run_experiment(small.config(data, **RECIPE | {"train__epochs": 39}), copied)
    assert (copied / "config.json").read_bytes() == before


def test_changed_training_pages_do_not_continue_a_run(copied, caplog):
    run = RunFolder(epath.Path(copied))
    digests = json.loads((copied / "data.json").read_text())
    code = digests.pop("code")
    run.check_data(digests, code)
    with pytest.raises(LayoutLMError, match="pages changed"):
        run.check_data(digests | {"pages": "other"}, code)
    run.check_data(digests | {"pages": "other"}, "upgraded")
    assert "reads them differently" in caplog.text
    with pytest.raises(LayoutLMError, match="vocabulary changed"):
        run.check_data({"vocabulary": "other"}, "upgraded again")


def test_more_epochs_extend_a_run_without_compiling_again(data, finished, copied, caplog):
    with jax.log_compiles():
        run_experiment(small.config(data, **RECIPE | {"train__epochs": 43}), copied)
    assert "Compiling" not in caplog.text
    assert small.metrics(copied)[:80] == small.metrics(finished)
    assert [line["step"] for line in small.metrics(copied)] == [*range(1, 87)]


def test_a_second_run_on_one_folder_stops(data, copied):
    with filelock.FileLock(copied / ".lock"), pytest.raises(LayoutLMError, match="Another run"):
        run_experiment(small.config(data, **RECIPE), copied)


def test_pretraining_on_docile_starts_a_tagger_that_learns_overlapping_fields(tmp_path):
    write_unlabeled(tmp_path, 100, per_chunk=50)
    write_labeled(tmp_path, {"train": 2})
    for file in (tmp_path / "annotations").iterdir():
        content = json.loads(file.read_text())
        (name,) = [f for f in content["field_extractions"] if f["fieldtype"] == "vendor_name"][:1]
        content["field_extractions"].append(name | {"fieldtype": "vendor_address"})
        file.write_text(json.dumps(content))
    shared = {"data__name": "docile", "data__eval_split": "train", "model__num_heads": 2}
    shared |= {"train__learning_rate": 0.01, "model__vocabulary": "", "model__dropout": 0}

    config = small.config(tmp_path, "docile", **shared, train__epochs=3)
    scores = run_experiment(config, tmp_path / "pretrained")
    assert scores["loss"] < small.metrics(tmp_path / "pretrained")[0]["loss"] - 0.5
    model = tmp_path / "pretrained/model"
    _, report = transformers.AutoModelForMaskedLM.from_pretrained(model, output_loading_info=True)
    assert not report["missing_keys"]

    config = small.config(tmp_path, "docile_ner", **shared, model__init=model, train__epochs=150)
    config.model.linker_steps = 5
    run_experiment(config, tmp_path / "tagger")
    pages = [d.pages[0] for d in predictions.read(tmp_path / "tagger/predictions.jsonl")]
    name = next(span for span in pages[0].gold if span.label == "vendor_name")
    found = {span[:3] for span in pages[0].predicted}
    assert {name[:3], Span("vendor_address", name.start, name.end)[:3]} <= found
    assert json.loads((tmp_path / "tagger/kile.json").read_text())
    cells = itertools.chain(*json.loads((tmp_path / "tagger/lir.json").read_text()).values())
    assert len({cell["line_item_id"] for cell in cells}) > 1
    with pytest.raises(ValueError, match="layoutlm-jax"):
        transformers.AutoConfig.from_pretrained(tmp_path / "tagger/model")


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--config.train.epoch=3", "no field train.epoch. Try: train.epochs"),
        ("--config.train.epochs=many", "train.epochs takes a value of type int"),
        ("--config=payslip", "No config payslip"),
        ("--config.task=masked_lm", "Choose the task with --config=FILE"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(command, flag, message):
    assert message in command("train", "--config=payslips", flag, fails=True).stderr


def test_a_missing_file_is_named(command):
    result = command("evaluate", "--gold=no.jsonl", "--predicted=no.jsonl", fails=True)
    assert "error: no.jsonl: No such file or directory. Check the path." in result.stderr


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import no_such_module", "ModuleNotFoundError"),
        ("epochs: 3", "is not a config"),
        ("from ml_collections import ConfigDict as get_config", "is not a config"),
    ],
)
def test_a_faulty_config_file_is_told_what_a_config_is(tmp_path, source, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(LayoutLMError, match=rf"(?s)mine\.py.*{message}.*layoutlm_jax\.configs"):
        config_files.load(str(tmp_path / "mine.py"))


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("runtime.workers", -1),
        ("runtime.rows_per_device", -1),
        ("runtime.attention", "flash"),
        ("train.layer_decay", 0),
        ("train.patience", -1),
        ("data.empty_window_share", 50),
        ("data.train_split", ""),
        ("data.window", 2),
        ("model.vocabulary_size", -5),
    ],
)
def test_a_value_out_of_range_is_named(data, tmp_path, field, value):
    with pytest.raises(LayoutLMError, match=f"^{field}"):
        run_experiment(small.config(data, **{field: value}), tmp_path)


def test_a_run_given_as_the_starting_model_points_to_its_model(data, finished, tmp_path):
    with pytest.raises(LayoutLMError, match=f"Give its model, {finished}/model"):
        run_experiment(small.config(data, model__init=finished), tmp_path)


def test_a_run_is_scored_on_data_that_lies_elsewhere(data, finished, tmp_path, capsys):
    shutil.copytree(data, tmp_path / "moved", ignore=shutil.ignore_patterns("novel.json"))
    evaluate.main([f"--workdir={finished}", f"--config.data.dir={tmp_path / 'moved'}", "--json"])
    assert json.loads(capsys.readouterr().out)["pages"] == 3
