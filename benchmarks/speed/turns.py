"""Contestants that take turns, each in a process with its own threads, caches and peak memory."""

import concurrent.futures
import contextlib
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

Work = Callable[[Any], object]


class Contestant(NamedTuple):
    """`make` loads the model. One that `compiles` sees every input once before it is timed."""

    make: Callable[[], Work]
    inputs: Sequence[Any]
    compiles: bool = False


class Result(NamedTuple):
    seconds: list[float]  # For each input.
    first_seconds: float  # From the start of the process to the first result.
    gigabytes: float


def take_turns(contestants: Mapping[str, Contestant]) -> dict[str, Result]:
    with contextlib.ExitStack() as stack:
        processes, first = {}, {}
        for name, contestant in tqdm(contestants.items(), "warming up", leave=False):
            started = time.perf_counter()
            processes[name] = process = stack.enter_context(new_process())
            process.submit(_start, stack.enter_context(tempfile.TemporaryDirectory())).result()
            process.submit(_make, contestant.make).result()
            process.submit(_timed, contestant.inputs[0]).result()
            first[name] = time.perf_counter() - started
            list(process.map(_timed, contestant.inputs[1:] if contestant.compiles else ()))

        seconds: dict[str, list[float]] = {name: [] for name in contestants}
        turns = max(len(contestant.inputs) for contestant in contestants.values())
        for turn in tqdm(range(turns), "timing", leave=False):
            for name, contestant in contestants.items():
                for given in contestant.inputs[turn : turn + 1]:
                    seconds[name].append(processes[name].submit(_timed, given).result())
                    time.sleep(0.05)  # Idle threads spin for a while, and would slow the next.
        return {
            name: Result(seconds[name], first[name], process.submit(_peak_gigabytes).result())
            for name, process in processes.items()
        }


def new_process() -> concurrent.futures.Executor:
    """With the malloc settings of `runtime.keep_freed_memory`, but without importing JAX."""
    os.environ.update(MALLOC_TRIM_THRESHOLD_=str(2**40), MALLOC_MMAP_MAX_="0", MALLOC_ARENA_MAX="1")
    return concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


_work: list[Work] = []


def _start(cache: str) -> None:
    """Everyone gets an empty compilation cache."""
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.environ["LAYOUTLM_JAX_CACHE"] = cache
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"


def _make(make: Callable[[], Work]) -> None:
    _work.append(make())


def _timed(given: Any) -> float:
    started = time.perf_counter()
    _work[0](given)
    return time.perf_counter() - started


def _peak_gigabytes() -> float:
    # On Linux, getrusage would count the parent's memory at the time of the fork too.
    if sys.platform == "linux":
        status = Path("/proc/self/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in status if "VmHWM" in line) * 1024 / 1e9
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e9
