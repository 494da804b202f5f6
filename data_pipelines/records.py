"""A config's data as sequences of pages, prepared when needed and read lazily."""

import bisect
import concurrent.futures
import contextlib
import functools
import hashlib
import io
import logging
import multiprocessing
from collections.abc import Iterable, Sequence
from typing import Any

import filelock
import grain
import numpy as np
import tensorflow_datasets as tfds
from ml_collections import ConfigDict
from tqdm import tqdm

from layoutlm_jax.data_pipelines import builder, datasets
from layoutlm_jax.data_pipelines.chunk import Chunk
from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import cache_dir, is_remote
from layoutlm_jax.readers.prefetch import end_with_parent

log = logging.getLogger(__name__)

# A process may open as few as 256 files, and 100,000 documents are a thousand chunks.
_OPEN_CHUNKS = 128


class Pages(Sequence[Document]):
    """Documents of one page each, over the records of many chunks."""

    def __init__(self, folders: Sequence[str]) -> None:
        self._files, self._starts, self._groups, self._digests = [], [0], [], []
        for folder in folders:
            info = tfds.builder_from_directory(folder).info
            split, self._features = info.splits[builder.SPLIT], info.features
            self._files.append(tuple(split.file_instructions))
            self._starts.append(self._starts[-1] + split.num_examples)
            self._groups += info.metadata["groups"]
            self._digests.append(info.metadata["digest"])
        self._chosen = np.arange(self._starts[-1])

    def __len__(self) -> int:
        return len(self._chosen)

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, int | np.integer):
            subset = object.__new__(Pages)
            vars(subset).update(vars(self), _chosen=self._chosen[index])
            return subset
        position = int(self._chosen[index])
        chunk = bisect.bisect_right(self._starts, position) - 1
        record = _opened(self._files[chunk])[position - self._starts[chunk]]
        return builder.from_example(self._features.deserialize_example_np(record))

    def groups(self) -> list[str]:
        every = [group for group, count in self._groups for _ in range(count)]
        return [every[position] for position in self._chosen]

    def digest(self) -> str:
        """Of the pages' content, so it stays the same when the files are copied or touched."""
        return hashlib.sha256("".join(self._digests).encode() + self._chosen.tobytes()).hexdigest()

    def sample(self, count: int) -> "Pages":
        """At most `count` pages, evenly spread."""
        return self[:: max(1, -(-len(self) // count))]


@functools.lru_cache(maxsize=_OPEN_CHUNKS)
def _opened(files: tuple[Any, ...]) -> Any:
    return grain.sources.ArrayRecordDataSource(list(files))


def pages(data: ConfigDict, split: str, workers: int = 0) -> Pages:
    return Pages(prepare(datasets.of(data).chunks(data, split), workers))


def prepare(chunks: Sequence[Chunk], workers: int = 0) -> list[str]:
    """The record folders of the chunks that have pages. What is already there is kept."""
    if is_remote(cache_dir()):
        raise LayoutLMError("LAYOUTLM_JAX_CACHE must be on a local or mounted disk, not a bucket.")
    with contextlib.ExitStack() as stack:
        folders: Iterable[str] = map(_prepare, chunks)
        if min(workers, len(chunks)) > 1:
            # A forked child would inherit JAX's threads in whatever state they were.
            context = multiprocessing.get_context("spawn")
            pool = concurrent.futures.ProcessPoolExecutor(workers, context, end_with_parent)
            stack.callback(pool.shutdown, cancel_futures=True)
            folders = pool.map(_prepare, chunks)
        bar = tqdm(folders, "preparing", len(chunks), leave=False, delay=3, unit="chunk")
        return [folder for folder in bar if folder]


def _prepare(chunk: Chunk) -> str:
    home = cache_dir() / builder.PageRecords.name / chunk.fingerprint
    folder = home / str(builder.PageRecords.VERSION)
    home.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(home / "lock"):
        if folder.exists():
            return str(folder)
        for leftover in home.glob("incomplete*"):
            leftover.rmtree()
        try:
            with contextlib.redirect_stdout(io.StringIO()):  # TFDS announces itself there.
                builder.PageRecords(chunk).download_and_prepare()
        except builder.EmptyChunkError:
            return ""
    return str(folder)
