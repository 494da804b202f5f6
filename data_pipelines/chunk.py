"""The unit in which a data set is prepared."""

import dataclasses
import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

from etils import epath

from layoutlm_jax.document import Document
from layoutlm_jax.files import is_remote


@dataclasses.dataclass(frozen=True)
class Chunk:
    """Documents that are prepared together, and again only when `fingerprint` changes.

    `read` may run in another process, so make it a `functools.partial` of a plain function.
    """

    name: str
    fingerprint: str
    read: Callable[[], Iterable[Document]]


def fingerprint(files: Iterable[epath.Path], *options: object) -> str:
    """Changes when a file is added, removed or edited, or an option that shapes the pages does."""
    digest = hashlib.sha256(repr(options).encode())
    for file in files:
        digest.update(repr((str(file), _version(file))).encode())
    return digest.hexdigest()[:20]


def _version(file: epath.Path) -> tuple[int, ...]:
    if is_remote(file):
        remote = file.stat()
        return remote.length, remote.mtime
    # epath rounds times to seconds, which would miss an edit made right after a run.
    local = Path(file).stat()
    return local.st_size, local.st_mtime_ns
