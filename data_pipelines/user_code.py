"""A user's own module, which a config names as its `task` or its `data.name`."""

import importlib
import importlib.util
import sys
import traceback
import zlib
from pathlib import Path
from types import ModuleType

from layoutlm_jax.errors import LayoutLMError


def is_named_by(name: str) -> bool:
    """The path of a .py file, or a dotted module. None of our own names has a dot."""
    return "." in name


def load(name: str, field: str) -> ModuleType:
    path = Path(name).expanduser().resolve()
    if name.endswith(".py") and not path.is_file():
        raise LayoutLMError(f"{field} is {name}, and there is no such file. Check the path.")
    try:
        return _from_file(path) if name.endswith(".py") else importlib.import_module(name)
    except Exception as error:  # The user's own code may raise anything.
        frames = traceback.extract_tb(error.__traceback__)
        lines = "".join([f", line {f.lineno}" for f in frames if f.filename == str(path)][-1:])
        raise LayoutLMError(
            f"{field}: {name}{lines} cannot be imported: {type(error).__name__}: {error}"
        ) from error


def _from_file(path: Path) -> ModuleType:
    # So that it can import its neighbours. It comes last, and hides no installed package.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    name = f"{path.stem.replace('.', '_')}_{zlib.crc32(bytes(path) + path.read_bytes()):x}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
