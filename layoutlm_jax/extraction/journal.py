"""The finished documents of an `extract --output`, from which a stopped run goes on.

A journal lies in the cache, so that nothing stands beside the output, and goes once that is whole.
"""

import contextlib
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import filelock

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike, absolute, cache_dir, check_writable, is_remote, version


class Journal:
    """A line for each file that was done. It counts while the file and the `settings` stay."""

    def __init__(self, lines: IO[bytes], settings: object) -> None:
        self._lines, self._settings = lines, settings
        self._places: dict[str, int] = {}
        self._keys: dict[str, str] = {}
        self._failed: set[str] = set()
        lines.seek(place := 0)
        for line in lines:
            if not line.endswith(b"\n"):  # Cut off when the process was killed.
                break
            self._note(json.loads(line), place)
            place += len(line)
        lines.truncate(place)

    def is_done(self, file: str) -> bool:
        """A file that could not be read gets another try."""
        return self._key(file) in self._places and self._key(file) not in self._failed

    def add(self, file: str, results: Any, failed: bool) -> None:
        entry = {"key": self._key(file), "failed": failed, "results": results}
        place = self._lines.seek(0, os.SEEK_END)
        self._lines.write(json.dumps(entry).encode() + b"\n")
        self._lines.flush()
        self._note(entry, place)

    def results(self, file: str) -> Any:
        """Empty if the file was not done."""
        if (place := self._places.get(self._key(file))) is None:
            return []
        self._lines.seek(place)
        return json.loads(self._lines.readline())["results"]

    def _note(self, entry: dict[str, Any], place: int) -> None:
        self._places[entry["key"]] = place
        (self._failed.add if entry["failed"] else self._failed.discard)(entry["key"])

    def _key(self, file: str) -> str:
        if file not in self._keys:
            self._keys[file] = _digest(self._settings, file, absolute(file), version(file))
        return self._keys[file]


@contextlib.contextmanager
def opened(output: str, settings: object) -> Iterator[Journal]:
    """The journal is deleted if the block succeeds."""
    folder = _folder(output)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / "lock").acquire(blocking=False)
    except filelock.Timeout as error:
        raise LayoutLMError(
            f"Another run is writing {output}. Wait for it, or choose another --output."
        ) from error
    with lock, (folder / "done.jsonl").open("a+b") as lines:
        yield Journal(lines, settings)
    shutil.rmtree(folder, ignore_errors=True)


def note_partial(output: str) -> None:
    (_folder(output) / "partial").write_text(repr(version(output)))


def is_partial(output: str) -> bool:
    """Whether a stopped run wrote `output`, and nobody has changed it since."""
    note = _folder(output) / "partial"
    return note.exists() and note.read_text() == repr(version(output))


def _folder(output: PathLike) -> Path:
    name = f"extract-{_digest(absolute(output))}"
    if not is_remote(cache := cache_dir()):
        with contextlib.suppress(OSError):
            check_writable(cache / name)
            return Path(cache, name)
    return Path(tempfile.gettempdir(), f"layoutlm-jax-{name}")


def _digest(*things: object) -> str:
    return hashlib.sha256(ascii(things).encode()).hexdigest()[:24]
