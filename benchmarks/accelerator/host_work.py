"""The processor time that the loop's thread spends on an update, in each of several processes.

Example: python -m benchmarks.accelerator.host_work --processes=2

The weights are as many arrays as the paper's model has, but small and with a trivial loss, so that
a CPU stands in for the device. Reading pages is left out: workers do it; see `input_pipeline`.
"""

import argparse
import itertools
import multiprocessing
import os
import socket
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import jax
from etils import epath

from benchmarks.accelerator import workload
from layoutlm_jax.launch import cli
from layoutlm_jax.training import cluster, loop, parallel
from layoutlm_jax.training.objectives import LayoutLMObjective
from layoutlm_jax.training.run_folder import RunFolder
from layoutlm_jax.training.task import Feed, Params, Update, WeightedSum

_STEPS = 40


class Trivial(LayoutLMObjective):
    def loss(self, params: Params, batch: Any, key: jax.Array) -> WeightedSum:
        total: Any = sum(array.ravel()[0] for array in jax.tree.leaves((params, batch)))
        return WeightedSum(total, jax.numpy.ones(()))


def milliseconds(folder: str, address: str, count: int, index: int) -> float:
    os.environ |= {"JAX_COORDINATOR_ADDRESS": address, "JAX_NUM_PROCESSES": str(count)}
    os.environ["JAX_PROCESS_ID"] = str(index)
    cluster.join("manual" if count > 1 else "")
    work, clock = workload.chosen(True, "masked_lm").with_model(num_hidden_layers=12), []
    update = Update(parallel.micro_batches(work.batch(1), 1), 1)

    def from_step(_: int) -> Iterator[Update]:
        while True:
            clock.append(time.thread_time())
            yield update

    run = RunFolder(epath.Path(folder), is_writer=index == 0)
    feed, recipe = Feed(_STEPS, from_step), workload.RECIPE
    loop.train(
        work.params(), Trivial(work.config), feed, run, recipe=recipe, seed=0, checkpoint_minutes=60
    )
    return 1e3 * statistics.median(b - a for a, b in itertools.pairwise(clock))


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, default=2)
    count = parser.parse_args(arguments).processes
    os.environ |= {"JAX_PLATFORMS": "cpu", "JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(count, multiprocessing.get_context("spawn")) as pool,
    ):
        hosts = [pool.submit(milliseconds, folder, address, count, index) for index in range(count)]
        for index, host in enumerate(hosts):
            print(f"Process {index}: {host.result():.1f} ms an update")


if __name__ == "__main__":
    cli.run(main)
