"""One module per data set, named by the config's `data.name`.

Each has one function, `chunks(data, split)`, where `data` is the config's data section.
"""

import importlib
import pkgutil
from types import ModuleType

from ml_collections import ConfigDict

from layoutlm_jax.errors import LayoutLMError

# A field that only this data set reads, and a config that has it.
_OWN_FIELDS = {
    "docile": ("chunks", "docile_ner"),
    "generated": ("kinds", "quickstart"),
    "values": ("values_csv", "own_documents"),
}


def of(data: ConfigDict) -> ModuleType:
    name = data.name
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    if name not in names:
        raise LayoutLMError(f"data.name is {name!r}. Choose from: {', '.join(names)}.")
    if name in _OWN_FIELDS:
        field, config = _OWN_FIELDS[name]
        if field not in data:
            raise LayoutLMError(
                f"data.name={name} needs data.{field}, which this config lacks. "
                f"Start from one that has it, such as --config={config}."
            )
    return importlib.import_module(f"{__name__}.{name}")
