"""The unit in which a data set is prepared."""

import dataclasses
import functools
import hashlib
import importlib.metadata
from collections.abc import Callable, Iterable
from pathlib import Path

from etils import epath

import layoutlm_jax
from layoutlm_jax.document import Document
from layoutlm_jax.files import version

_RECORD_SOURCES = (
    *("document.py", "labels.py", "inference/pipeline.py", "inference/neighbours.py"),
    *("extraction/value_table.py", "extraction/file_names.py"),
    *(f"{package}/**/*.py" for package in ("parsing", "readers", "encoding")),
    *(f"data_pipelines/{name}.py" for name in ("builder", "file_entries", "typed_tables")),
    *(f"data_pipelines/{package}/**/*.py" for package in ("datasets", "synthetic", "alignment")),
)
_RECORD_LIBRARIES = ("pypdfium2", "babel")


@dataclasses.dataclass(frozen=True)
class Chunk:
    """Documents that are prepared together, and again only when `fingerprint` changes.

    `read` may run in another process, so make it a `functools.partial` of a plain function.
    """

    name: str
    fingerprint: str
    read: Callable[[], Iterable[Document]]


def fingerprint(files: Iterable[epath.Path], *options: object) -> str:
    """Changes with the files, with the options that shape their pages, and with our code."""
    digest = hashlib.sha256(repr((code_digest(), options)).encode())
    for file in files:
        digest.update(repr((str(file), version(file))).encode())
    return digest.hexdigest()[:20]


@functools.cache
def code_digest(patterns: tuple[str, ...] = _RECORD_SOURCES) -> str:
    """Of all that makes records. By content, so that installs of one version share theirs."""
    root = Path(layoutlm_jax.__file__).parent
    sources = sorted(file for pattern in patterns for file in root.glob(pattern))
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in sources))
    digest.update(repr([*map(importlib.metadata.version, _RECORD_LIBRARIES)]).encode())
    return digest.hexdigest()[:20]
