"""Opening a trained model with the fastest engine here that gives the same values.

On a CPU that is ONNX Runtime, so the first use of a model leaves a float32 export in the cache.
"""

import contextlib
import importlib.util
import logging
import os
import shutil
import tempfile
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

import filelock

from layoutlm_jax import __version__, files, hub
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.inference.exported_model import TASKS, ExportedModel
from layoutlm_jax.inference.onnx_backend import NETWORK, WEIGHTS
from layoutlm_jax.models import hf_config

if TYPE_CHECKING:
    from layoutlm_jax.inference.saved_model import SavedModel

log = logging.getLogger(__name__)

_CACHED_MODELS = 4
_CACHE_FORMAT = 1  # Raise it when the exported network changes.


def model_folder(source: files.PathLike) -> files.PathLike:
    """A run's folder stands for its model."""
    run_model = files.absolute(source) / "model"
    return run_model if (run_model / "config.json").exists() else source


def open_model(
    source: files.PathLike, dtype: str = "float32", in_bulk: bool = False
) -> "SavedModel | ExportedModel":
    """`in_bulk` favours many pages a second over a quick answer for one."""
    source = model_folder(source)
    folder = hub.local_folder(source, (("config.json",),))
    content = hf_config.read_config(folder)
    if content["model_type"] == hf_config.EXPORTED:
        folder = hub.local_folder(source, ((NETWORK,), (WEIGHTS,)))
        return ExportedModel.load(source, folder, in_bulk)
    task = content.get(hf_config.SECTION, {}).get("task")
    if task in TASKS and dtype == "float32" and not _has_accelerator():
        folder = hub.local_folder(source, hub.WEIGHT_FILES)
        if network := _cached_network(folder, source):
            try:
                return ExportedModel.load(source, network, in_bulk)
            except LayoutLMError:  # If the model is at fault and not its copy, JAX says so too.
                shutil.rmtree(network, ignore_errors=True)
    return _for_jax(source)


def _for_jax(source: files.PathLike) -> "SavedModel":
    from layoutlm_jax import runtime
    from layoutlm_jax.inference.saved_model import SavedModel

    runtime.use_compilation_cache()
    return SavedModel.load(source)


def _has_accelerator() -> bool:
    """JAX is slow to import, so it is asked only if a plugin for one is installed."""
    if os.environ.get("JAX_PLATFORMS") == "cpu":
        return False
    if not any(map(importlib.util.find_spec, ("jax_plugins", "libtpu"))):
        return False
    import jax

    return jax.default_backend() != "cpu"


def _cached_network(folder: Path, source: files.PathLike) -> Path | None:
    """None if the cache cannot hold it, or the network cannot be translated."""
    if files.is_remote(cache := files.cache_dir() / "exported"):
        return None
    place = Path(cache, f"{__version__}-{_CACHE_FORMAT}-{_checksum(folder)}")
    try:
        if not place.exists():
            place.parent.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(f"{cache}.lock"):
                _export(source, place)
    except (OSError, NotImplementedError) as error:
        log.warning("Running on JAX, which is slower, as no export could be made: %s", error)
        return None
    with contextlib.suppress(OSError):  # A read-only cache will do.
        os.utime(place)
    return place


def _export(source: files.PathLike, place: Path) -> None:
    if place.exists():  # Another process was first.
        return
    from layoutlm_jax.inference.exporting import write_network

    model = _for_jax(source)
    for stale in sorted(place.parent.iterdir(), key=os.path.getmtime)[: 1 - _CACHED_MODELS]:
        shutil.rmtree(stale, ignore_errors=True)
    draft = Path(tempfile.mkdtemp(dir=place.parent))
    try:
        write_network(model, draft, "float32")
        draft.rename(place)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _checksum(folder: Path) -> str:
    """Of the content: copies and container images do not keep a file's time."""
    checksum = size = 0
    for path in (folder / "config.json", *sorted(folder.glob("model*.safetensors"))):
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                checksum, size = zlib.crc32(block, checksum), size + len(block)
    return f"{size:x}-{checksum:08x}"
