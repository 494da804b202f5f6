"""One module per `config.task`, joining a data set and a model to the training loop.

Each has three functions:

    train(config, run) -> scores            fills a RunFolder
    evaluate(config, run, split) -> scores  scores the run's saved model
    describe(config) -> str                 prepares the data and reports on it

and `format_scores(scores) -> str`, which the commands print.
"""

import importlib
import pkgutil
from types import ModuleType

from layoutlm_jax.errors import LayoutLMError


def experiment(task: str) -> ModuleType:
    tasks = [module.name for module in pkgutil.iter_modules(__path__)]
    if task not in tasks:
        raise LayoutLMError(f"The config's task is {task!r}. Choose from: {', '.join(tasks)}.")
    return importlib.import_module(f"{__name__}.{task}")
