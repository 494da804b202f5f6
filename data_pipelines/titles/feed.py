"""Encoded blocks as updates for the training loop."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from layoutlm_jax.titles.networks import Batch
from layoutlm_jax.training import parallel
from layoutlm_jax.training.task import Feed, Update


def block_feed(ids: np.ndarray, is_title: np.ndarray, *, batch_size: int, seed: int) -> Feed:
    """Each epoch is a fresh shuffle. A short batch is filled with rows that carry no weight."""
    steps_per_epoch = math.ceil(len(ids) / batch_size)
    host, hosts = parallel.host()
    devices = parallel.local_devices()
    rows = math.ceil(min(batch_size, len(ids)) / (hosts * devices)) * devices

    def from_step(first: int) -> Iterator[Update]:
        for step in itertools.count(first):
            epoch, number = divmod(step, steps_per_epoch)
            if number == 0 or step == first:
                order = np.random.default_rng([seed, epoch]).permutation(len(ids))
            chosen = order[number * batch_size :][:batch_size]
            mine = chosen[host::hosts]
            filled = np.pad(mine, (0, rows - len(mine)))
            weights = (np.arange(rows) < len(mine)).astype(np.float32)
            batch = Batch(ids[filled], is_title[filled].astype(np.float32), weights)  # type: ignore[arg-type]
            yield Update(parallel.micro_batches(batch, 1), len(chosen))

    return Feed(steps_per_epoch, from_step, unit="blocks")
