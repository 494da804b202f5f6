"""Several devices, several hosts, and runs that are cut short. These start real processes."""

import json
import os
import random
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from layoutlm_jax.tasks.prepare import prepare
from layoutlm_jax.tasks.train import run_experiment
from tests import small

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """11 pages in batches of 5: the last batch leaves a host and most devices with nothing."""
    folder = tmp_path_factory.mktemp("data")
    small.write_pages(folder / "train", 11)
    small.write_pages(folder / "test", 5, seed=1)
    return folder


@pytest.fixture(scope="module")
def alone(data, tmp_path_factory):
    workdir = tmp_path_factory.mktemp("alone")
    run_experiment(small.config(data), workdir)
    return workdir


@pytest.fixture
def start(data):
    started = []

    def run(workdir, env=None, **changes):
        flags = [*small.flags(data, **changes), f"--workdir={workdir}"]
        command = [sys.executable, "-m", "layoutlm_jax.launch.train", *flags]
        started.append(subprocess.Popen(command, env=os.environ | (env or {}), process_group=0))
        return started[-1]

    yield run
    for process in started:
        process.kill()


def losses(workdir):
    return [line["loss"] for line in small.metrics(workdir)]


def ids(workdir):
    lines = (workdir / "predictions.jsonl").read_text().splitlines()
    return [json.loads(line)["id"] for line in lines]


def test_four_devices_equal_one_and_their_checkpoint_resumes_on_one(data, alone, start, tmp_path):
    assert start(tmp_path, {"JAX_NUM_CPU_DEVICES": "4"}, train__max_steps=4).wait() == 0
    assert len(json.loads((tmp_path / "environment.json").read_text())["devices"]) == 4
    run_experiment(small.config(data), tmp_path)
    assert losses(tmp_path) == pytest.approx(losses(alone), abs=1e-5)


def test_two_hosts_equal_one_and_score_every_page_once(alone, start, tmp_path):
    def run_pair(status, **changes):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        env = {"JAX_COORDINATOR_ADDRESS": address, "JAX_NUM_PROCESSES": "2"}
        hosts = [
            start(tmp_path, env | {"JAX_PROCESS_ID": index}, runtime__cluster="manual", **changes)
            for index in "01"
        ]
        if status:  # The second host alone is told to stop.
            while not ((tmp_path / "metrics.jsonl").exists() and small.metrics(tmp_path)):
                assert hosts[0].poll() is None
                time.sleep(0.01)
            hosts[1].terminate()
        assert [host.wait() for host in hosts] == [status] * 2

    run_pair(128 + signal.SIGTERM, train__epochs=20)
    assert (tmp_path / "checkpoints" / str(len(losses(tmp_path)))).exists()
    run_pair(0, train__epochs=20)
    assert len(json.loads((tmp_path / "environment.json").read_text())["devices"]) == 2
    assert losses(tmp_path)[:6] == pytest.approx(losses(alone), abs=1e-5)
    assert len(losses(tmp_path)) == 60
    assert ids(tmp_path) == ids(alone) == [f"page_{n:03}" for n in range(5)]


def test_a_run_stopped_and_killed_ends_bit_for_bit_the_same(data, start, tmp_path):
    recipe = {"model__dropout": 0.1, "train__epochs": 20, "train__schedule": "cosine"}
    run_experiment(small.config(data, **recipe), tmp_path / "calm")
    workdir, moments = tmp_path / "stormy", random.Random(0)

    def logged():
        file = workdir / "metrics.jsonl"
        return file.read_text().count("\n") if file.exists() else 0

    def is_saving():
        return any("tmp" in path.name for path in (workdir / "checkpoints").iterdir())

    def interrupt(number, minutes, when, workers=0):
        target = logged() + 2
        process = start(
            workdir, **recipe, runtime__checkpoint_minutes=minutes, runtime__workers=workers
        )
        while logged() < target or not when():
            assert process.poll() is None
            time.sleep(0.001)
        os.killpg(process.pid, number)  # As Slurm does, to the workers too.
        return process.wait()

    assert interrupt(signal.SIGTERM, 60, lambda: True, workers=1) == 128 + signal.SIGTERM
    assert (workdir / "checkpoints" / str(logged())).exists()
    assert interrupt(signal.SIGKILL, 0, is_saving) == -signal.SIGKILL
    assert interrupt(signal.SIGKILL, 0, lambda: moments.random() < 0.01) == -signal.SIGKILL
    run_experiment(small.config(data, **recipe), workdir)

    calm, stormy = (path / "model/model.safetensors" for path in (tmp_path / "calm", workdir))
    assert calm.read_bytes() == stormy.read_bytes()
    assert losses(workdir) == losses(tmp_path / "calm")
    assert [line["step"] for line in small.metrics(workdir)] == [*range(1, 61)]


JOB = """
import multiprocessing, time
from layoutlm_jax.data_pipelines.workers import shielded
from layoutlm_jax.readers.prefetch import end_with_parent

def work():
    end_with_parent()
    print("ready", flush=True)
    time.sleep(60)

if __name__ == "__main__":
    worker = multiprocessing.get_context("spawn").Process(target=work)
    with shielded():
        worker.start()
    worker.terminate()
    worker.join()
"""


def test_a_worker_outlives_sigterm_from_its_first_moment_but_not_its_parent(tmp_path):
    (tmp_path / "job.py").write_text(JOB)
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, tmp_path / "job.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=env) as job:
        assert job.stdout.readline() == b"ready\n"
        job.kill()
        job.communicate(timeout=30)  # Returns once the worker has let go of the pipe too.


@pytest.mark.parametrize(("status", "requeued"), [(0, False), (1, False), (143, True)])
def test_the_slurm_job_passes_on_its_cpus_and_requeues_after_a_stop(tmp_path, status, requeued):
    for name, code in (("srun", status), ("scontrol", 0)):
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@"\nexit {code}\n')
        (tmp_path / name).chmod(0o755)
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin", "SLURM_CPUS_PER_TASK": "6", "SLURM_JOB_ID": "7"}
    script = ["bash", ROOT / "launch/jobs/train.sbatch", "--config=docile"]
    result = subprocess.run(script, env=env, capture_output=True, text=True)
    assert result.stdout.startswith("srun --cpus-per-task=6 layoutlm-jax train ")
    assert (result.returncode, "scontrol requeue 7" in result.stdout) == (status, requeued)


def test_prepare_fetches_the_weights_for_nodes_with_no_network(data, tmp_path, monkeypatch):
    (tmp_path / "tokenizer.json").write_text(small.tokenizer().definition)
    asked = []

    def download(model, name):
        asked.append((model, name))
        return tmp_path / name

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    prepare(small.config(data, model__init="team/model"))
    assert {("team/model", "config.json"), ("team/model", "model.safetensors")} < {*asked}
