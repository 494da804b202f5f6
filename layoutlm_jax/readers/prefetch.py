"""Reads files in other processes, ahead of whoever uses them. A bad file costs only itself."""

import collections
import concurrent.futures
import contextlib
import logging
import math
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import NamedTuple

from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError

Reader = Callable[[str], Document]

_FILES_AHEAD = 8  # For each worker.
_MAX_WORKERS = 32
_OCR_OUTPUT = (".json", ".hocr", ".alto", ".xml")
_OCR_OUTPUTS_A_WORKER = 500


class Unreadable(NamedTuple):
    file: str
    error: str


def cores() -> int:
    """Those that this process may use. A container's quota can be far below the host's count."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with contextlib.suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(count or 1, math.ceil(quota / period))
    return count or 1


def default_workers(files: int) -> int:
    """One a core, since OCR costs far more than a model. One file is not worth a process."""
    return 0 if files < 2 else min(cores(), files, _MAX_WORKERS)


def workers_for(files: Sequence[str]) -> int:
    """OCR output is read in a moment, and safely: only a great deal of it repays a process."""
    slow = sum(Path(file).suffix.lower() not in _OCR_OUTPUT for file in files)
    wanted = slow + (len(files) - slow) // _OCR_OUTPUTS_A_WORKER
    return min(wanted, default_workers(len(files)))


def read_all(files: Iterable[str], read: Reader, workers: int) -> Iterator[Document | Unreadable]:
    """In the order of `files`. With no `workers` they are read in this process."""
    if not workers:
        yield from (_attempt(read, file) for file in files)
        return
    waiting = collections.deque(files)
    while waiting:
        try:
            yield from _read_ahead(waiting, read, workers)
        except BrokenProcessPool:
            # Any of the files under way may have crashed the PDF library: try the next alone.
            suspect = waiting.popleft()
            try:
                yield from _read_ahead(collections.deque([suspect]), read, 1)
            except BrokenProcessPool:
                yield Unreadable(suspect, f"{suspect}: reading it crashed. Export it again.")


def _read_ahead(
    waiting: collections.deque[str], read: Reader, workers: int
) -> Iterator[Document | Unreadable]:
    """Takes a file off `waiting` only once its result is in."""
    # Forking is unsafe once JAX has started its threads.
    context = multiprocessing.get_context("spawn")
    pool = concurrent.futures.ProcessPoolExecutor(workers, context, _start_worker)
    started: collections.deque[concurrent.futures.Future] = collections.deque()
    try:
        while waiting:
            while len(started) < min(_FILES_AHEAD * workers, len(waiting)):
                started.append(pool.submit(_attempt, read, waiting[len(started)]))
            result = started.popleft().result()
            waiting.popleft()
            yield result
    finally:
        pool.shutdown(cancel_futures=True)


def end_with_parent(*_: int) -> None:
    """Call in a worker, which would otherwise wait for ever if its parent were killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def _start_worker() -> None:
    end_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    logging.basicConfig(format="%(message)s")


def _attempt(read: Reader, file: str) -> Document | Unreadable:
    try:
        return read(file)
    except LayoutLMError as error:
        return Unreadable(file, str(error))
    except Exception as error:
        # Even a fault of ours must not cost the rest of a folder.
        return Unreadable(file, f"{file}: {type(error).__name__}: {error}")
