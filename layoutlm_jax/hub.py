"""Finding a model's files, given a hub name, a folder or a bucket path."""

import atexit
import contextlib
import functools
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from etils import epath

from layoutlm_jax import files
from layoutlm_jax.errors import LayoutLMError

_SHARD_INDEX = "model.safetensors.index.json"

# Each part of a model, as the file names that can supply it. The first that exists is fetched.
Parts = tuple[tuple[str, ...], ...]
TOKENIZER_FILES: Parts = (("tokenizer.json", "vocab.txt"),)
WEIGHT_FILES: Parts = (("config.json",), ("model.safetensors", _SHARD_INDEX))


class _Missing(Exception):
    """The source did not supply a file. The message says why, such as "HTTP 404"."""


def local_folder(source: files.PathLike, parts: Parts) -> Path:
    """A folder on this machine that holds those parts of `source`."""
    if files.is_remote(source):
        copy = tempfile.TemporaryDirectory()
        atexit.register(copy.cleanup)
        fetch = functools.partial(_from_bucket, epath.Path(source), Path(copy.name))
    elif (folder := Path(source).expanduser()).is_dir():
        return folder
    else:
        fetch = functools.partial(_from_hub, os.fspath(source))

    try:
        fetched = [_first_of(names, fetch) for names in parts]
    except _Missing as causes:
        raise _not_supplied(source, str(causes)) from causes
    return fetched[0].parent


def _first_of(names: tuple[str, ...], fetch: Callable[[str], Path]) -> Path:
    """Fetches the first file that the source has, and the files that go with it."""
    causes = []
    for name in names:
        try:
            file = fetch(name)
        except _Missing as cause:
            causes.append(str(cause))
            continue
        if name == _SHARD_INDEX:
            for shard in sorted({*files.read_json(file)["weight_map"].values()}):
                fetch(Path(shard).name)
        elif name in TOKENIZER_FILES[0]:
            with contextlib.suppress(_Missing):
                fetch("tokenizer_config.json")
        return file
    raise _Missing("; ".join(causes))


def _from_bucket(bucket: epath.Path, folder: Path, name: str) -> Path:
    if not (bucket / name).exists():
        raise _Missing(f"no {name}")
    (bucket / name).copy(folder / name)
    return folder / name


def _from_hub(model: str, name: str) -> Path:
    """By name, because some mirrors serve a model's files but not the list of them."""
    import huggingface_hub  # Slow to import, and a saved model never needs it.

    try:
        return Path(huggingface_hub.hf_hub_download(model, name))
    except (OSError, ValueError, huggingface_hub.errors.HfHubHTTPError) as error:
        response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        cause = type(error).__name__ if response is None else f"HTTP {response.status_code}"
        raise _Missing(f"{name}: {cause}") from error


def _not_supplied(source: files.PathLike, causes: str) -> LayoutLMError:
    if files.is_remote(source):
        return LayoutLMError(f"{source} is not a whole model ({causes}). Check the path.")
    return LayoutLMError(
        f"{source} is not a folder, and the Hugging Face hub did not supply it ({causes}). "
        "Check the name; offline, give a folder with a copy."
    )
