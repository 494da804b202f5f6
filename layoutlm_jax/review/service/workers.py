"""Processes that open files, so that a file which hangs or crashes its reader fails alone."""

import concurrent.futures
import contextlib
import importlib
import multiprocessing
import os
import queue
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from layoutlm_jax.errors import LayoutLMError

T = TypeVar("T")


class Workers:
    """Each call has a process to itself, so ending one costs no other. They start on demand."""

    def __init__(self, count: int, seconds: float) -> None:
        self._threads = concurrent.futures.ThreadPoolExecutor(count, "worker")
        self._all = [_Worker(seconds) for _ in range(count)]
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        for worker in self._all:
            self._idle.put(worker)

    def submit(self, function: Callable[..., T], *arguments: Any) -> concurrent.futures.Future[T]:
        """Whatever goes wrong in the process is a LayoutLMError."""
        return self._threads.submit(self._call, function, arguments)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._all:
            worker.kill()

    def _call(self, function: Callable[..., T], arguments: tuple) -> T:
        worker = self._idle.get()
        try:
            return worker.call(function, arguments)
        finally:
            self._idle.put(worker)


class _Worker:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._process: multiprocessing.process.BaseProcess | None = None

    def call(self, function: Callable[..., T], arguments: tuple) -> T:
        try:
            if not (self._process and self._process.is_alive()):
                self._start()
            self._pipe.send((function, arguments))
            if not self._pipe.poll(self._seconds):
                self.kill()
                raise LayoutLMError(
                    f"reading it took more than {self._seconds:g} seconds. Split the file, or "
                    "raise --timeout."
                )
            result, error = self._pipe.recv()
        except (EOFError, OSError) as cause:
            self.kill()
            raise LayoutLMError("reading it crashed. Export it again.") from cause
        if error:
            raise LayoutLMError(error)
        return result

    def kill(self) -> None:
        process, self._process = self._process, None
        if process and process.pid and process.is_alive():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # Tesseract is in its group.
            process.kill()
            process.join()

    def _start(self) -> None:
        # Forking is unsafe once JAX has started its threads.
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()
        self._pipe.recv()  # Starting up does not count against a file's time.


def _work(pipe: Connection) -> None:
    os.setsid()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    importlib.import_module("layoutlm_jax.readers.formats")
    with contextlib.suppress(EOFError, OSError):
        pipe.send(None)
        while True:
            pipe.send(_attempt(*pipe.recv()))


def _attempt(function: Callable[..., T], arguments: tuple) -> tuple[T | None, str]:
    try:
        return function(*arguments), ""
    except LayoutLMError as error:
        return None, str(error)
    except Exception as error:
        return None, f"{type(error).__name__}: {error}"


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.killpg(0, signal.SIGKILL)
