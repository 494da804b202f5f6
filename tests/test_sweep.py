"""`sweep` and `reproduce`. Most tests put a quick stand-in in the place of training."""

import itertools
import json
import os
import subprocess
import sys

import pytest

from layoutlm_jax import LayoutLMError, files
from layoutlm_jax.data_pipelines.synthetic import docile
from layoutlm_jax.launch import evaluate, reproduce, sweep, train
from layoutlm_jax.tasks import tagging

SMALL = """
from layoutlm_jax.configs import {name}

def get_config():
    config = {name}.get_config()
    config.model.update(init="", vocabulary="", vocabulary_size=200)
    config.model.update(num_layers=1, hidden_size=16, num_heads=2, dtype="float32")
    config.data.update(window=64, overlap=0, **{data!r})
    config.train.update(max_steps=2, batch_size=2)
    if "linker" in config.model:
        config.model.linker = "lines"
    return config
"""
# Keeps its arguments, as Slurm's own would.
SBATCH = f"""#!{sys.executable}
import json, pathlib, sys
pathlib.Path(__file__).with_suffix(".json").write_text(json.dumps(sys.argv[1:]))
print("77;cluster")
"""


class FakeTraining:
    """Leaves what a run leaves. `faults` maps a seed to what it raises."""

    def __init__(self):
        self.trained, self.faults = [], {}

    def __call__(self, config, folder):
        if config.seed in self.faults:
            raise self.faults[config.seed]
        self.trained.append((config.model.num_layers, config.seed))
        files.write_json(folder / "config.json", {"format_version": 1, **config.to_dict()})
        files.write_file(folder / "checkpoints" / "1" / "state", "")
        files.write_file(folder / "model" / "model.safetensors", "")
        files.write_json(folder / "scores.json", {"loss": config.model.num_layers + config.seed})


@pytest.fixture
def trainer(monkeypatch):
    monkeypatch.setattr("layoutlm_jax.tasks.train.run_experiment", fake := FakeTraining())
    return fake


@pytest.fixture
def run_sweep(tmp_path):
    return lambda *flags: sweep.main(["--config=payslips", f"--workdir={tmp_path}", *flags])


def found(folder, pattern):
    return sorted(str(path.relative_to(folder)) for path in folder.glob(pattern))


def test_seeds_times_variations_keep_one_model_each(trainer, run_sweep, tmp_path, capsys):
    run_sweep("--seeds=3", "--vary=model.num_layers=12,2", "--config.seed=5")
    assert trainer.trained == [(12, 5), (2, 5), (12, 6), (2, 6), (12, 7), (2, 7)]
    assert "18.00 ± 1.00" in capsys.readouterr().out
    assert found(tmp_path, "*/*/model") == [
        "model.num_layers=12/seed-5/model",
        "model.num_layers=2/seed-5/model",
    ]
    assert not found(tmp_path, "*/*/checkpoints")


def test_a_failed_run_stops_no_other_and_is_tried_again(trainer, run_sweep, capsys):
    trainer.faults = {1: MemoryError("out of memory"), 2: LayoutLMError("the loss is NaN")}
    with pytest.raises(LayoutLMError, match="2 of 4 runs failed"):
        run_sweep("--seeds=4")
    assert "2 unfinished or failed runs" in capsys.readouterr().out
    trainer.faults = {}
    run_sweep("--seeds=5")
    assert [seed for _, seed in trainer.trained] == [0, 3, 1, 2, 4]


def test_a_model_that_was_trained_again_outlives_the_next_sweep(trainer, run_sweep, tmp_path):
    run_sweep("--seeds=2")
    files.write_file(tmp_path / "seed-1" / "model" / "model.safetensors", "")
    run_sweep("--seeds=3")
    assert found(tmp_path, "*/model") == ["seed-0/model", "seed-1/model"]


@pytest.mark.parametrize("vary", [[], ["--vary=model.num_layers=1,2"]])
def test_train_does_not_turn_a_sweep_into_a_run(trainer, run_sweep, tmp_path, vary):
    run_sweep("--seeds=1", *vary)
    with pytest.raises(LayoutLMError, match="holds a sweep"):
        train.main(["--config=payslips", f"--workdir={tmp_path}"])


def test_evaluate_says_that_a_seed_kept_no_model(trainer, run_sweep, tmp_path):
    run_sweep("--seeds=2")
    with pytest.raises(LayoutLMError, match=r"no model/.*--config\.seed=1"):
        evaluate.main([f"--workdir={tmp_path / 'seed-1'}"])


def test_sigterm_stops_the_whole_sweep(trainer, run_sweep):
    trainer.faults = {1: SystemExit(143)}
    with pytest.raises(SystemExit):
        run_sweep("--seeds=3")
    assert trainer.trained == [(12, 0)]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--vary=model.num_layers=2", "--config.train.epochs=3"], "train.epochs: was 10, now 3"),
        (["--vary=model.num_layers=6", "--config.train.epochs=3"], "train.epochs: was 10, now 3"),
        ([], "another --vary"),
        (["--vary=model.layers=1"], "no field model.layers"),
        (["--vary=model.num_layers=1,two"], "type int"),
        (["--vary=model.num_layers=1,1"], "share the folder"),
        (["--vary=model.num_layers"], "name each field once"),
        (["--vary=seed=1,2"], "Use --seeds"),
        (["--seeds=0"], "not 0"),
        (["--seeds=1000000000"], "10,000 runs"),
    ],
)
def test_a_mistake_is_refused_before_anything_trains(trainer, run_sweep, flags, message):
    run_sweep("--seeds=1", "--vary=model.num_layers=2")
    with pytest.raises(LayoutLMError, match=message):
        run_sweep("--seeds=2", *flags)
    assert trainer.trained == [(2, 0)]


def test_a_path_as_a_value_names_one_folder_and_reaches_the_run_whole(trainer, run_sweep, tmp_path):
    run_sweep("--seeds=1", "--vary=model.init=../my models/a,")
    saved = [json.loads(path.read_text()) for path in tmp_path.glob("*/seed-0/config.json")]
    assert {config["model"]["init"] for config in saved} == {"../my models/a", ""}


def test_slurm_gets_the_unfinished_runs_and_the_command_as_text(
    trainer, run_sweep, tmp_path, monkeypatch
):
    (sbatch := tmp_path / "bin" / "sbatch").parent.mkdir()
    sbatch.write_text(SBATCH)
    sbatch.chmod(0o755)
    monkeypatch.setenv("PATH", f"{sbatch.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(tagging, "describe", lambda config: "")
    flags = ["--seeds=4", "--config.data.dir=Ann's $HOME; files", "--slurm=--comment='a b' -t 5"]
    run_sweep(*flags, "--index=2")
    run_sweep(*flags)

    arguments = json.loads(sbatch.with_suffix(".json").read_text())
    _, array, _, *options, script, python, dash_m, module = arguments[:-5]
    assert (array, options) == ("--array=0-1,3", ["--comment=a b", "-t", "5"])
    assert [python, dash_m, module] == [sys.executable, "-m", sweep.__name__]
    task = ["bash", script, "printf", r"%s\n", *arguments[-5:]]
    for index in ("0", "1", "3"):
        assert not (tmp_path / "report").exists()
        environment = os.environ | {"SLURM_ARRAY_TASK_ID": index}
        passed = subprocess.check_output(task, env=environment, text=True).splitlines()
        assert passed[2:] == [*flags, f"--index={index}"]
        sweep.main(passed)
    assert [seed for _, seed in trainer.trained] == [2, 0, 1, 3]
    assert (tmp_path / "report" / "report.md").exists()


def test_the_papers_tables_are_reproduced_at_a_small_scale(tmp_path, monkeypatch, capsys):
    docile.write_labeled(tmp_path / "docile", {"train": 3, "val": 2})
    docile.write_unlabeled(tmp_path / "docile", 4)
    for split, name in itertools.product(("train", "test"), "ab"):
        page = {"words": ["Net", split, name], "boxes": [[0, 0, 9, 9]] * 3}
        page["labels"] = ["O", "O", "B-NET_PAY_PER_PERIOD"]
        files.write_json(tmp_path / "payslips" / split / f"{name}.json", page)
    flags = [f"--workdir={tmp_path / 'paper'}", "--seeds=2", "--layers=1"]
    for stage, name, folder in [
        ("pretrain", "docile", "docile"),
        ("docile", "docile_ner", "docile"),
        ("payslips", "payslips", "payslips"),
    ]:
        config = tmp_path / f"{stage}.py"
        config.write_text(SMALL.format(name=name, data={"dir": str(tmp_path / folder)}))
        flags.append(f"--{stage}={config}")
    reproduce.main(flags)

    printed = capsys.readouterr().out
    for data_set in ("DocILE", "PAYSLIPS"):
        for table in ("Scores", "Significance", "Data"):
            assert f"## {data_set}: {table}" in printed
        runs = sorted(tmp_path.glob(f"paper/{data_set.lower()}/docile-1/seed-*"))
        assert (
            len({next(files.read_json_lines(run / "metrics.jsonl"))["loss"] for run in runs}) == 2
        )
        assert files.read_json(runs[0] / "config.json")["model"]["init"].endswith("layers-1/model")
        latency = sum(files.read_json(run / "scores.json")["ms_per_page"] for run in runs) / 2
        assert f" {latency:.2f} ± " in printed
    assert len(found(tmp_path, "paper/report/*.svg")) == 6

    monkeypatch.setattr(
        "layoutlm_jax.tasks.train.run_experiment", None
    )  # Nothing is left to train.
    reproduce.main(flags)
    assert capsys.readouterr().out == printed
