"""Building a config's records, and fetching its weights, ahead of training."""

import re

from ml_collections import ConfigDict

from layoutlm_jax import files, hub
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.tasks import config_files, get_task


def prepare(config: ConfigDict, shard: str | None = None) -> str:
    """A report on the data. With a `shard` of "I/N", only every Nth training chunk is built."""
    config = config_files.pinned(config, None)
    if shard:
        return _prepare_shard(config, shard)
    report = get_task(config.task).describe(config)
    # Into the hub's cache, since a compute node may have no network.
    if config.model.init and not files.is_remote(config.model.init):
        hub.local_folder(config.model.init, hub.WEIGHT_FILES)
    return report


def _prepare_shard(config: ConfigDict, shard: str) -> str:
    from layoutlm_jax.data_pipelines import datasets, records

    match = re.fullmatch(r"(\d+)/(\d+)", shard)
    if not match or int(match[1]) >= int(match[2]) or "name" not in config.data:
        raise LayoutLMError("--shard is I/N with I from 0 to N - 1, and is for LayoutLM configs.")
    chunks = datasets.of(config.data).chunks(config.data, config.data.train_split)
    share = chunks[int(match[1]) :: int(match[2])]
    records.prepare(share, config.runtime.workers)
    return f"Prepared {len(share)} of {len(chunks)} chunks."
