"""`--config=FILE` and `--config.FIELD=VALUE`, for the commands that take a config."""

import argparse
from collections.abc import Sequence

from ml_collections import ConfigDict

from layoutlm_jax.tasks import config_files

_PREFIX = "--config."


def parse(
    parser: argparse.ArgumentParser, arguments: Sequence[str]
) -> tuple[argparse.Namespace, ConfigDict]:
    """Adds `--config` to a command's parser, and returns its options and the locked config."""
    parser.add_argument(
        "--config",
        required=True,
        metavar="FILE",
        help="a config file, or the name of a packaged one; --config.FIELD=VALUE changes a field",
    )
    named = {text.partition("=")[0] for text in arguments if text.startswith(_PREFIX)}
    for flag in named:
        parser.add_argument(flag, dest=flag, nargs="?", help=argparse.SUPPRESS)
    options = parser.parse_args(arguments)
    config = config_files.load(options.config)
    config_files.override(
        config, {flag.removeprefix(_PREFIX): getattr(options, flag) for flag in named}
    )
    return options, config
