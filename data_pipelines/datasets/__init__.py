"""One module per data set, named by the config's `data.name`.

Each has one function, `chunks(data, split)`, where `data` is the config's data section.
"""

import importlib
import pkgutil
from types import ModuleType

from layoutlm_jax.errors import LayoutLMError


def named(name: str) -> ModuleType:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    if name not in names:
        raise LayoutLMError(f"data.name is {name!r}. Choose from: {', '.join(names)}.")
    return importlib.import_module(f"{__name__}.{name}")
