"""An exported network, run by ONNX Runtime."""

import collections
import concurrent.futures
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from layoutlm_jax.encoding.windows import NO_WORD, Window
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.inference import tagger
from layoutlm_jax.readers.prefetch import cores

NETWORK, WEIGHTS = "model.onnx", "model.onnx.data"
INPUTS = ("input_ids", "bbox", "layout_features", "positions")
_FATAL_ONLY = 4  # Its errors reach us as exceptions.
_MOST_THREADS_A_WINDOW = 8


class OnnxBackend:
    """Runs each window on its own, so that its scores never depend on its neighbours.

    All cores work on one window, which answers soonest. `in_bulk`, each has a window of its own,
    which wastes less.
    """

    def __init__(self, folder: Path, in_bulk: bool = False) -> None:
        # It would report each session to its maker, and reads this setting as it is imported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options, threads = onnxruntime.SessionOptions(), cores()
        options.intra_op_num_threads = 1 if in_bulk else min(threads, _MOST_THREADS_A_WINDOW)
        options.enable_mem_pattern = False  # It would keep a plan for each length of window.
        options.log_severity_level = _FATAL_ONLY
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._session = onnxruntime.InferenceSession(
                folder / NETWORK, options, providers=["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # The library's errors share no narrower class.
            raise LayoutLMError(
                f"{folder}: {NETWORK} or {WEIGHTS} is missing or damaged. Copy the whole folder, "
                f"or export it again. ({str(error).strip().splitlines()[0]})"
            ) from error
        self._pool = concurrent.futures.ThreadPoolExecutor(threads // options.intra_op_num_threads)

    def scores(self, pages: Iterable[Sequence[Window]], length: int) -> Iterator[list[np.ndarray]]:
        """Other threads run the network, while the caller's reads, encodes and decodes."""
        queue: collections.deque[list[concurrent.futures.Future]] = collections.deque()
        try:
            for windows in pages:
                queue.append([self._pool.submit(self._run, x, _word_starts(x)) for x in windows])
                while len(queue) >= tagger.PAGES_AT_ONCE or (
                    queue and all(job.done() for job in queue[0])
                ):
                    yield [job.result() for job in queue.popleft()]
            while queue:
                yield [job.result() for job in queue.popleft()]
        finally:
            for job in itertools.chain(*queue):
                job.cancel()

    def first_token_scores(self, windows: Sequence[Window]) -> np.ndarray:
        """A classifier's log probabilities for each window."""
        return np.array([*self._pool.map(lambda x: self._run(x, np.zeros(1))[0], windows)])

    def _run(self, window: Window, at: np.ndarray) -> np.ndarray:
        # The middle of a very long word has no start, and the network needs one position.
        arrays = window.tokens, window.boxes, window.features, at if len(at) else np.zeros(1)
        inputs = {name: x[None].astype(np.int32) for name, x in zip(INPUTS, arrays, strict=True)}
        return np.asarray(self._session.run(None, inputs)[0])[0, : len(at)]


def _word_starts(window: Window) -> np.ndarray:
    return np.flatnonzero(window.words != NO_WORD)
