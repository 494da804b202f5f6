"""A process for the benchmark's parts, so that a crash or a hang costs one of them alone."""

import concurrent.futures
import importlib
import multiprocessing
import os
import signal
import traceback
from typing import Any

from layoutlm_jax.readers.prefetch import end_with_parent


class Worker:
    """The process starts when a part needs it. `cache` is for compiled programs."""

    def __init__(self, cache: str, small: bool) -> None:
        self._cache, self._small = cache, small
        self._pool: concurrent.futures.Executor | None = None

    def run(self, part: tuple[Any, ...], seconds: float) -> dict[str, Any]:
        if seconds <= 0:
            return {"status": "skipped", "why": "No time was left. Run it with --parts."}
        if self._pool is None:
            context = multiprocessing.get_context("spawn")
            self._pool = concurrent.futures.ProcessPoolExecutor(1, context, end_with_parent)
            self._pid = self._pool.submit(_start, self._cache, self._small).result()
        try:
            return self._pool.submit(_run, self._small, *part).result(seconds)
        except TimeoutError:
            os.kill(self._pid, signal.SIGKILL)
            why = f"It was stopped after {seconds:.0f} s. Run it with --parts and more --seconds."
        except concurrent.futures.BrokenExecutor:
            why = "Its process crashed."
        self.close()
        return {"status": "failed", "why": why}

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
        self._pool = None


def _start(cache: str, small: bool) -> int:
    os.environ |= {"HF_HUB_OFFLINE": "1", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    os.environ |= dict.fromkeys(("JAX_COMPILATION_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"), cache)
    os.environ["TQDM_DISABLE"] = "1"
    if small:
        os.environ |= {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "2"}
        os.environ |= {"CUDA_VISIBLE_DEVICES": "", "JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}
    return os.getpid()


def _run(small: bool, module: str, function: str, *arguments: str) -> dict[str, Any]:
    try:
        part = getattr(importlib.import_module(module, "benchmarks.accelerator"), function)
        return {"status": "ok"} | part(small, *arguments)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name in ("torch", "transformers"):
            return {"status": "skipped", "why": f"{error.name} is not installed."}
        why = traceback.format_exception_only(error)[0].strip().partition("\n")[0]
        return {"status": "failed", "why": why, "traceback": traceback.format_exc()}
