"""One module per data set, named by the config's `data.name`.

Each has one function, `chunks(data, split)`, where `data` is the config's data section.
`data.name` may also be a user's own module: with that function, or with the simpler `documents`.
"""

import importlib
import pkgutil
from types import ModuleType

from ml_collections import ConfigDict

from layoutlm_jax.data_pipelines import user_code
from layoutlm_jax.errors import LayoutLMError

# A field that only this data set reads, and a config that has it.
_OWN_FIELDS = {
    "docile": ("chunks", "docile_ner"),
    "generated": ("kinds", "quickstart"),
    "sorted_folder": ("first_pages", "own_kinds"),
    "values": ("values_csv", "own_documents"),
    "xfund": ("languages", "xfund"),
}


def of(data: ConfigDict) -> ModuleType:
    name = data.name
    if user_code.is_named_by(name):
        module = user_code.load(name, "data.name")
        simple = "layoutlm_jax.data_pipelines.user_dataset"
        return module if hasattr(module, "chunks") else importlib.import_module(simple)
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    if name not in names:
        raise LayoutLMError(
            f"data.name is {name!r}. Choose from: {', '.join(names)}, or a .py file."
        )
    if name in _OWN_FIELDS:
        field, config = _OWN_FIELDS[name]
        if field not in data:
            raise LayoutLMError(
                f"data.name={name} needs data.{field}, which this config lacks. "
                f"Start from one that has it, such as --config={config}."
            )
    return importlib.import_module(f"{__name__}.{name}")
