"""Kills a small run again and again, and compares its weights with those of a run left alone.

Example: python -m benchmarks.kills --kills=15 --workers 0 2
"""

import argparse
import contextlib
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from layoutlm_jax.launch import cli

_STEPS_A_KILL = 5
_FIELDS = """data.documents=40 data.eval_split= model.num_layers=1 model.hidden_size=32
model.vocabulary_size=300 model.dropout=0.1 train.epochs=9999"""
_BLOWS = (
    (os.killpg, signal.SIGKILL),  # The machine is lost.
    (os.kill, signal.SIGKILL),  # Out of memory.
    (os.killpg, signal.SIGTERM),  # Preemption.
)


def start(workdir: Path, steps: int, workers: int, minutes: int = 60) -> subprocess.Popen[bytes]:
    fields = [*_FIELDS.split(), f"train.max_steps={steps}", f"runtime.workers={workers}"]
    fields.append(f"runtime.checkpoint_minutes={minutes}")
    command = [sys.executable, "-m", "layoutlm_jax.launch.train", "--config=quickstart_pretrain"]
    command += [f"--workdir={workdir}", *(f"--config.{field}" for field in fields)]
    with workdir.with_suffix(".log").open("a") as log:
        return subprocess.Popen(command, stdout=log, stderr=log, process_group=0)


def logged(workdir: Path) -> int:
    with contextlib.suppress(FileNotFoundError):
        return (workdir / "metrics.jsonl").read_bytes().count(b"\n")
    return 0


def weights(workdir: Path, steps: int, workers: int) -> bytes:
    if start(workdir, steps, workers).wait():
        sys.exit(workdir.with_suffix(".log").read_text())
    return (workdir / "model/model.safetensors").read_bytes()


def strike(workdir: Path, steps: int, workers: int, moments: random.Random) -> str:
    """One start and its end: after a few new steps or, now and then, while it is starting."""
    target = logged(workdir) + moments.randint(1, _STEPS_A_KILL)
    deadline = time.monotonic() + (moments.uniform(0, 10) if moments.random() < 0.2 else 1e9)
    # It saves at every step, so that many kills fall in the middle of a save.
    process, (send, number) = start(workdir, steps, workers, 0), moments.choice(_BLOWS)
    while logged(workdir) < target and time.monotonic() < deadline and process.poll() is None:
        time.sleep(0.02)
    time.sleep(moments.uniform(0, 0.5))
    if process.poll() is None:
        send(process.pid, number)
    if process.wait() not in (-number, 128 + number):
        sys.exit(workdir.with_suffix(".log").read_text())
    saving = any(workdir.glob("checkpoints/*tmp*"))
    return f"{number.name} at step {logged(workdir)}{', while saving' * saving}"


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=15, help="for each number of workers")
    parser.add_argument("--workers", type=int, nargs="+", default=[0, 2])
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    steps, moments = 4 * _STEPS_A_KILL * options.kills + 50, random.Random(options.seed)
    with tempfile.TemporaryDirectory() as folder:
        expected, same = weights(Path(folder, "calm"), steps, 0), []
        for workers in options.workers:
            workdir = Path(folder, f"workers-{workers}")
            for _ in range(options.kills):
                print(strike(workdir, steps, workers, moments), file=sys.stderr)
            same.append(weights(workdir, steps, workers) == expected)
            verdict = "bit-identical" if same[-1] else "DIFFERENT"
            print(f"{options.kills} kills with {workers} workers: {verdict} weights", flush=True)
    return int(not all(same))


if __name__ == "__main__":
    cli.run(main)
