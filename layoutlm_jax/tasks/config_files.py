"""Configs from a file, from the text of flags, and from a run's folder."""

import copy
import difflib
import importlib.resources
import runpy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from absl import flags
from ml_collections import ConfigDict

from layoutlm_jax.configs import base
from layoutlm_jax.encoding import input_rules
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.training.run_folder import RunFolder, flatten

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
_BASES = {"tagging": base.tagging, "values": base.tagging, "masked_lm": base.masked_lm}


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


def override(config: ConfigDict, texts: Mapping[str, str | None]) -> None:
    """Sets fields, named with dots, from text. A value takes the type of the one it replaces.

    None stands for a flag with no value, which turns a boolean on.
    """
    current = flatten(config.to_dict())
    for field, text in texts.items():
        if field not in current:
            close = difflib.get_close_matches(field, current, cutoff=0.5) or current
            raise LayoutLMError(f"The config has no field {field}. Try: {', '.join(close)}.")
        if field == "task" and text != config.task:
            raise LayoutLMError("Each task has other fields. Choose the task with --config=FILE.")
        config.update_from_flattened_dict({field: _typed(field, text, type(current[field]))})


def _typed(field: str, text: str | None, kind: type) -> Any:
    if text is None:
        if kind is bool:
            return True
        raise LayoutLMError(f"{field} needs a value, as in --config.{field}=VALUE.")
    if kind not in _PARSERS:
        raise LayoutLMError(f"{field} cannot be set by a flag. Set it in a config file.")
    try:
        return kind(_PARSERS[kind].parse(text))
    except ValueError as error:
        raise LayoutLMError(
            f"{field} takes a value of type {kind.__name__}, not {text!r}."
        ) from error


def of_run(run: RunFolder) -> ConfigDict:
    """The run's config, with the fields that were added since it was saved.

    So the default of a new field in configs/base.py must be what runs did without it.
    """
    saved = run.config()
    config = _BASES.get(saved["task"], lambda: base.training(saved["task"]))().to_dict()
    if "input_rules" in config["data"]:
        config["data"]["input_rules"] = 1
    for name, value in saved.items():
        config[name] = config.get(name, {}) | value if isinstance(value, dict) else value
    return ConfigDict(config)


def pinned(config: ConfigDict, earlier: ConfigDict | None) -> ConfigDict:
    """A copy in which `data.input_rules` is a version: the earlier run's, or else the latest."""
    config = copy.deepcopy(config)
    if config.data.get("input_rules") == 0:
        config.data.input_rules = (
            earlier and earlier.data.get("input_rules")
        ) or input_rules.LATEST
    return config
