"""Reads each of a user's files once, and keeps the result until the file changes."""

import contextlib
import functools
import hashlib
import os
import pickle
from collections.abc import Iterator, Mapping, Sequence

from etils import epath

from layoutlm_jax import files
from layoutlm_jax.data_pipelines.chunk import code_digest
from layoutlm_jax.document import Document
from layoutlm_jax.readers import formats, prefetch

_READERS = ("document.py", "labels.py", "readers/**/*.py", "parsing/**/*.py")


def read_all(
    paths: Sequence[str], options: Mapping[str, str]
) -> Iterator[Document | prefetch.Unreadable]:
    """In the order of `paths`. `options` are those of `formats.read`."""
    read = functools.partial(_read, dict(options))
    unread = sum(not _place(path, options).exists() for path in paths)
    # A few dozen files are read sooner than processes start.
    return prefetch.read_all(paths, read, prefetch.default_workers(unread // 20))


def _read(options: dict[str, str], path: str) -> Document:
    place = _place(path, options)
    if place.exists():
        return pickle.loads(place.read_bytes())
    document = formats.read(path, **options)
    with contextlib.suppress(OSError):  # A full or read-only cache costs only time.
        for outdated in place.parent.glob("*.pickle"):
            outdated.unlink()
        files.write_file(place, pickle.dumps(document))
    return document


def _place(path: str, options: Mapping[str, str]) -> epath.Path:
    file = _digest(os.fspath(files.absolute(path)), path, sorted(options.items()))
    version = _digest(files.version(path), code_digest(_READERS))
    return files.cache_dir() / "documents" / file[:2] / file / f"{version}.pickle"


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]
