"""Takes in the documents that appear in a folder. The folder is only ever read."""

import hashlib
import logging
import os
import sqlite3
import threading
from pathlib import Path

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import version
from layoutlm_jax.readers import formats, limits
from layoutlm_jax.review.inbox import originals
from layoutlm_jax.review.inbox.database import Database
from layoutlm_jax.review.service import uploads

log = logging.getLogger(__name__)

WHO = "The watched folder"
_SECONDS = 2.0


class Watcher:
    """It looks again and again, since a network share sends no word of new files."""

    def __init__(self, database: Database, folder: Path) -> None:
        self.folder, self._database = folder, database
        self.troubles: list[str] = []
        self._seen_last: set[str] = set()
        with database.reading() as connection:
            self._taken = {digest for (digest,) in connection.execute("SELECT * FROM watched")}
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._closed.is_set():
            try:
                troubles = self._look()
            except (LayoutLMError, OSError, sqlite3.Error) as error:
                troubles = [uploads.printable(str(error))]
            for trouble in sorted({*troubles} - {*self.troubles}):
                log.warning("%s", trouble)
            self.troubles = troubles
            self._closed.wait(_SECONDS)

    def _look(self) -> list[str]:
        if not self.folder.is_dir():
            return [f"The watched folder {self.folder} is gone."]
        paths = map(Path, formats.find_files([self.folder]))
        # The digest is kept when a document is deleted, so that it does not come back.
        found = {_digest(x): x for x in paths if not x.is_relative_to(self._database.folder)}
        # A file that is still being copied differs from one look to the next.
        settled = [x for x in found if x in self._seen_last and x not in self._taken]
        self._seen_last, troubles = set(found), []
        for digest in settled:
            if self._closed.is_set():
                break
            try:
                self._take(found[digest], digest)
            except originals.FullError:
                break
            except LayoutLMError as error:
                troubles.append(uploads.printable(str(error)))
        return troubles

    def _take(self, path: Path, digest: str) -> None:
        name = uploads.printable(os.fspath(path.relative_to(self.folder)))
        with limits.naming(name):
            limits.check_file(path)
            with path.open("rb") as source:
                originals.add(self._database, source, name, uploads.suffix_of(name), WHO)
        with self._database.writing() as connection:
            connection.execute("INSERT OR IGNORE INTO watched VALUES (?)", [digest])
        self._taken.add(digest)


def _digest(path: Path) -> str:
    return hashlib.sha256(ascii((os.fspath(path), version(path))).encode()).hexdigest()[:32]
