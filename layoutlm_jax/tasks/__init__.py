"""What each command does, and one module for each `config.task`.

A task's module joins a data set and a model to the training loop, with four functions:

    train(config, run) -> scores            fills a RunFolder
    evaluate(config, run, split) -> scores  scores the run's saved model
    describe(config) -> str                 prepares the data and reports on it
    format_scores(scores) -> str            is what the commands print
"""

import importlib
from types import ModuleType

from layoutlm_jax.errors import LayoutLMError

_MODULES = {
    "masked_lm": "masked_lm",
    "tagging": "tagging",
    "titles": "title_detection",
    "values": "distant_supervision",
}


def get_task(name: str) -> ModuleType:
    if name not in _MODULES:
        raise LayoutLMError(f"The config's task is {name!r}. Choose from: {', '.join(_MODULES)}.")
    return importlib.import_module(f"{__name__}.{_MODULES[name]}")
