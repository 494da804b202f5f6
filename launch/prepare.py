"""Builds a config's records, fetches its weights and reports on its data. Run it again to continue.

Example: layoutlm-jax prepare --config=payslips
"""

from collections.abc import Sequence

from layoutlm_jax.launch import cli, config_flags
from layoutlm_jax.tasks.prepare import prepare


def main(arguments: Sequence[str]) -> None:
    parser = cli.parser("prepare", __doc__)
    parser.add_argument(
        "--shard",
        metavar="I/N",
        help="for a job array: only every Nth training chunk, from the Ith",
    )
    options, config = config_flags.parse(parser, arguments)
    print(prepare(config, options.shard))


if __name__ == "__main__":
    cli.run(main)
