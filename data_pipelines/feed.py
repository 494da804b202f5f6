"""The Grain pipeline from records to updates."""

import contextlib
import dataclasses
import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import grain
import jax
import numpy as np

from layoutlm_jax.data_pipelines.augmentation import Balanced, moved
from layoutlm_jax.data_pipelines.batching import Batcher, Example
from layoutlm_jax.data_pipelines.workers import shielded
from layoutlm_jax.document import Document
from layoutlm_jax.readers.prefetch import end_with_parent
from layoutlm_jax.training import parallel
from layoutlm_jax.training.task import Feed, Update


class Extra(NamedTuple):
    """Pages that join the training pages, so many in each update, in their own order."""

    pages: Sequence[Document]
    per_update: int


def steps_per_epoch(pages: int, batch_size: int) -> int:
    return math.ceil(pages / batch_size)


def packed(batcher: Batcher, examples: Sequence[Example], full: int, small: int) -> Any:
    """Rows for micro-batches of `full` rows, and a last one of `small` if that holds the rest."""
    if small == full:
        return batcher.rows(examples, full)
    count, rest = divmod(len(batcher.rows(examples, 1).inputs.input_ids), full)
    return batcher.rows(examples, count * full + small if 0 < rest <= small else full)


def micro_batches(rows: Any, rows_at_once: int, row_lengths: int) -> list[Any]:
    parts = [
        parallel.micro_batches(jax.tree.map(lambda a, at=at: a[at : at + rows_at_once], rows), 1)[0]
        for at in range(0, len(rows.inputs.input_ids), rows_at_once)
    ]
    if row_lengths == 1:
        return parts
    return [part.cut(part.inputs.needed_length(row_lengths)) for part in parts]


@dataclasses.dataclass(frozen=True)
class PageStream:
    """Each epoch is a fresh shuffle of all pages, cut into updates of `batch_size` pages."""

    pages: Sequence[Document]
    batcher: Batcher
    batch_size: int
    seed: int
    rows_per_device: int
    group_balance: float = 0.0
    box_jitter: float = 0.0
    extras: Sequence[Extra] = ()

    def feed(self, row_lengths: int = 1, workers: int = 0, last_rows: int = 0) -> Feed:
        """`last_rows` is a smaller size that an update's last micro-batch may have."""
        devices, shuffled = parallel.local_devices(), self._shuffled()
        sizes = self.rows_per_device * devices, (last_rows or self.rows_per_device) * devices
        rows_of = functools.partial(self._rows, shuffled, parallel.host(), sizes)

        def from_step(step: int) -> Iterator[Update]:
            steps = grain.MapDataset.range(step, 2**40).map(rows_of)
            stream = steps.to_iter_dataset(grain.ReadOptions(num_threads=1, prefetch_buffer_size=2))
            if workers:
                # Rows are small enough for a pipe, and shared memory would outlive a killed run.
                piped = grain.experimental.DatasetOptions(min_shm_size=2**40)
                stream = grain.experimental.WithOptionsIterDataset(stream, piped)
                options = grain.MultiprocessingOptions(num_workers=workers)
                stream = stream.mp_prefetch(options, end_with_parent)
            with contextlib.ExitStack() as stack:
                with shielded() if workers else contextlib.nullcontext():
                    rest = stack.enter_context(contextlib.closing(iter(stream)))
                    first = next(rest)  # This starts the workers.
                for rows, examples in itertools.chain([first], rest):
                    yield Update(micro_batches(rows, sizes[0], row_lengths), examples)

        return Feed(steps_per_epoch(len(self.pages), self.batch_size), from_step)

    def needed_rows(self, updates: int = 16) -> list[int]:
        """On each of this host's devices, in each of the first updates."""
        devices, shuffled = parallel.local_devices(), self._shuffled()
        drawn = (self._rows(shuffled, parallel.host(), (1, 1), step) for step in range(updates))
        return [math.ceil(len(rows.inputs.input_ids) / devices) for rows, _ in drawn]

    def _shuffled(self) -> grain.MapDataset:
        if self.group_balance:
            balanced = Balanced(self.pages, self.group_balance, self.seed)
            return grain.MapDataset.range(2**40).map(balanced)
        return grain.MapDataset.source(self.pages).shuffle(self.seed).repeat()

    def _rows(
        self, shuffled: grain.MapDataset, host: tuple[int, int], sizes: tuple[int, int], step: int
    ) -> tuple[Any, int]:
        """This host's rows, and the number of pages over all hosts.

        A page's masks depend on its place in the stream alone, so not on the number of hosts.
        """
        epoch, batch = divmod(step, steps_per_epoch(len(self.pages), self.batch_size))
        places = range(epoch * len(self.pages), (epoch + 1) * len(self.pages))
        places = places[batch * self.batch_size :][: self.batch_size]
        drawn = [(shuffled, place, [self.seed, place]) for place in places]
        for number, (pages, count) in enumerate(self.extras, 1):
            for place in range(step * count, (step + 1) * count):
                drawn.append((pages, place % len(pages), [self.seed, place, number]))
        index, hosts = host
        examples = []
        for source, place, seed in drawn[index::hosts]:
            generator = np.random.default_rng(seed)
            page = moved(source[place].pages[0], self.box_jitter, generator)
            examples += self.batcher.examples(page, generator)
        return packed(self.batcher, examples, *sizes), len(drawn)
