"""Builds a config's records ahead of time, and reports on its data. Run it again to continue.

Example: layoutlm-jax prepare --config=payslips
"""

import re
from collections.abc import Sequence

from ml_collections import ConfigDict

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.launch import cli, config_flags
from layoutlm_jax.launch.experiments import experiment


def main(arguments: Sequence[str]) -> None:
    parser = cli.parser("prepare", __doc__)
    parser.add_argument(
        "--shard",
        metavar="I/N",
        help="for a job array: only every Nth training chunk, from the Ith",
    )
    options, config = config_flags.parse(parser, arguments)
    if options.shard:
        _prepare_shard(config, options.shard)
    else:
        print(experiment(config.task).describe(config))


def _prepare_shard(config: ConfigDict, shard: str) -> None:
    from layoutlm_jax.data_pipelines import datasets, records

    match = re.fullmatch(r"(\d+)/(\d+)", shard)
    if not match or int(match[1]) >= int(match[2]) or "name" not in config.data:
        raise LayoutLMError("--shard is I/N with I from 0 to N - 1, and is for LayoutLM configs.")
    chunks = datasets.of(config.data).chunks(config.data, config.data.train_split)
    share = chunks[int(match[1]) :: int(match[2])]
    records.prepare(share, config.runtime.workers)
    print(f"Prepared {len(share)} of {len(chunks)} chunks.")


if __name__ == "__main__":
    cli.run(main)
