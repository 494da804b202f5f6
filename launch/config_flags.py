"""`--config=FILE` and `--config.FIELD=VALUE`, for the commands that take a config."""

import argparse
import difflib
import importlib.resources
import runpy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from absl import flags
from ml_collections import ConfigDict

from layoutlm_jax.configs import base
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.training.run_folder import flatten

_PREFIX = "--config."
_FORM = (
    "A config is a Python file whose get_config() changes and returns one of ours, "
    "such as `from layoutlm_jax.configs import payslips` and `payslips.get_config()`."
)
_PARSERS: dict[type, flags.ArgumentParser] = {
    bool: flags.BooleanParser(),
    int: flags.IntegerParser(),
    float: flags.FloatParser(),
    str: flags.ArgumentParser(),
    tuple: flags.ListParser(),
}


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
        parser.add_argument(flag, dest=flag, help=argparse.SUPPRESS)
    options = parser.parse_args(arguments)
    config = load(options.config)
    override(config, {flag.removeprefix(_PREFIX): getattr(options, flag) for flag in named})
    return options, config


def load(name: str) -> ConfigDict:
    packaged = Path(str(importlib.resources.files("layoutlm_jax.configs")))
    path = Path(name) if Path(name).is_file() else packaged / f"{name}.py"
    if not path.is_file():
        names = sorted({file.stem for file in packaged.glob("[a-z]*.py")} - {"base", "fields"})
        raise LayoutLMError(f"No config {name}. Give a file, or one of: {', '.join(names)}.")
    try:
        config = runpy.run_path(str(path)).get("get_config", lambda: None)()
    except Exception as error:  # The file is the user's own code, so it may raise anything.
        raise LayoutLMError(f"{path}: {type(error).__name__}: {error}\n{_FORM}") from error
    if not isinstance(config, ConfigDict) or not {*base.training("")} <= {*config}:
        raise LayoutLMError(f"{path} is not a config. {_FORM}")
    return config.lock()


def override(config: ConfigDict, texts: Mapping[str, str]) -> None:
    """Sets fields, named with dots, from text. A value takes the type of the one it replaces."""
    current = flatten(config.to_dict())
    for field, text in texts.items():
        if field not in current:
            close = difflib.get_close_matches(field, current, cutoff=0.5) or current
            raise LayoutLMError(f"The config has no field {field}. Try: {', '.join(close)}.")
        if field == "task" and text != config.task:
            raise LayoutLMError("Each task has other fields. Choose the task with --config=FILE.")
        config.update_from_flattened_dict({field: _typed(field, text, type(current[field]))})


def _typed(field: str, text: str, kind: type) -> Any:
    if kind not in _PARSERS:
        raise LayoutLMError(f"{field} cannot be set by a flag. Set it in a config file.")
    try:
        return kind(_PARSERS[kind].parse(text))
    except ValueError as error:
        raise LayoutLMError(
            f"{field} takes a value of type {kind.__name__}, not {text!r}."
        ) from error
