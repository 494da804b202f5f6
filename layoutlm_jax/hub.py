"""Finding a model's files, given a hub name, a folder or a bucket path."""

import atexit
import os
import tempfile
from pathlib import Path

from etils import epath

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike, is_remote

TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", "vocab.txt")
WEIGHT_FILES = ("config.json", "model*.safetensors")


def local_folder(source: PathLike, patterns: tuple[str, ...]) -> Path:
    """A folder on this machine that holds those files of `source` that match `patterns`."""
    if is_remote(source):
        copy = tempfile.TemporaryDirectory()
        atexit.register(copy.cleanup)
        for pattern in patterns:
            for file in epath.Path(source).glob(pattern):
                file.copy(Path(copy.name, file.name))
        return Path(copy.name)
    if (folder := Path(source).expanduser()).is_dir():
        return folder

    import huggingface_hub  # Slow to import, and a saved model never needs it.

    try:
        return Path(
            huggingface_hub.snapshot_download(os.fspath(source), allow_patterns=[*patterns])
        )
    except (OSError, ValueError, huggingface_hub.errors.HfHubHTTPError) as error:
        raise LayoutLMError(
            f"{source} is not a folder, and the Hugging Face hub did not supply it "
            f"({type(error).__name__}). Check the name; offline, give a folder with a copy."
        ) from error
