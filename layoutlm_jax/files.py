"""Reading JSON and writing files whole, on a local disk or in a bucket."""

import contextlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from etils import epath

from layoutlm_jax.errors import LayoutLMError

PathLike = str | os.PathLike[str]


def is_remote(path: PathLike) -> bool:
    return "://" in os.fspath(path)


def absolute(path: PathLike) -> epath.Path:
    return epath.Path(path if is_remote(path) else Path(path).expanduser().resolve())


def cache_dir() -> epath.Path:
    """Where downloads, prepared records and compiled programs are kept."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return absolute(os.environ.get("LAYOUTLM_JAX_CACHE") or f"{user_cache}/layoutlm-jax")


def data_dir(name: str) -> str:
    """The folder of a data set, under $LAYOUTLM_JAX_DATA or else under ./data."""
    return f"{os.environ.get('LAYOUTLM_JAX_DATA') or 'data'}/{name}"


def version(path: PathLike) -> tuple[int, ...]:
    """Changes when the file does. Empty if there is none."""
    try:
        if is_remote(path):
            remote = epath.Path(path).stat()
            return remote.length, remote.mtime
        # epath rounds times to seconds, which would miss an edit made right after a run.
        local = Path(path).expanduser().stat()
        return local.st_size, local.st_mtime_ns
    except OSError:
        return ()


def check_writable(path: PathLike) -> None:
    """Fails now as writing `path` would, before the work that it is to hold."""
    if not is_remote(path):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        try:
            tempfile.TemporaryFile(dir=Path(path).parent).close()
        except OSError as error:
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error


def read_json(path: PathLike) -> Any:
    try:
        return json.loads(epath.Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise LayoutLMError(
            f"{path} is not valid JSON: {error}. If it was cut off, export it again."
        ) from error


def read_json_lines(path: PathLike) -> Iterator[Any]:
    with epath.Path(path).open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    yield json.loads(line)
            except ValueError as error:
                raise LayoutLMError(
                    f"{path}, line {number} is not valid JSON: {error}. Each line holds one object."
                ) from error


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[epath.Path]:
    """Yields a draft to write, which takes the place of `path` only if the block succeeds."""
    target = epath.Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}.draft")
    try:
        yield draft
        draft.replace(target)
    except OSError as error:
        if str(error.filename) == str(draft):  # The user has never heard of the draft.
            raise OSError(error.errno, error.strerror, str(target)) from error
        raise
    finally:
        with contextlib.suppress(OSError):  # It would hide why the write failed.
            draft.unlink()


def write_file(path: PathLike, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def write_json(path: PathLike, value: Any) -> None:
    write_file(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def write_json_lines(path: PathLike, values: Iterable[Any]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        for value in values:
            file.write(json.dumps(value, ensure_ascii=False).encode() + b"\n")
