"""The store's folder: one SQLite database, the original files, and the models trained from them."""

import contextlib
import json
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

from layoutlm_jax.errors import LayoutLMError

FORMAT = 1
_NAME, _LOCK = "store.sqlite", "store.lock"
_TABLES = """
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- Only what the queue shows, so that its rows stay small.
CREATE TABLE documents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    file TEXT NOT NULL UNIQUE,  -- In files/: its SHA-256 and its extension.
    name TEXT NOT NULL COLLATE NOCASE,
    state INTEGER NOT NULL,
    rank REAL NOT NULL DEFAULT 0,  -- Its place among those in the same state.
    summary TEXT NOT NULL DEFAULT '',
    version INTEGER NOT NULL DEFAULT 0,
    waiting INTEGER NOT NULL DEFAULT 1,  -- Rises each time that it is to be read anew.
    words_digest TEXT,
    twin INTEGER REFERENCES documents ON DELETE SET NULL,  -- An earlier one with the same words.
    split TEXT  -- 'train' or 'test', for good, once a training has used it.
);
CREATE INDEX queue ON documents (state, rank, id);
CREATE INDEX by_name ON documents (name);
CREATE INDEX by_words ON documents (words_digest);
CREATE INDEX by_twin ON documents (twin);
CREATE INDEX to_read ON documents (state DESC, id) WHERE waiting;

CREATE TABLE contents (
    document INTEGER PRIMARY KEY REFERENCES documents ON DELETE CASCADE,
    search TEXT NOT NULL,
    content TEXT NOT NULL
);
CREATE TABLE pages (
    document INTEGER REFERENCES documents ON DELETE CASCADE,
    number INTEGER, width REAL, height REAL, search TEXT, words TEXT,
    PRIMARY KEY (document, number)
);
CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    who TEXT NOT NULL, action TEXT NOT NULL, place TEXT, label TEXT, before TEXT, after TEXT
);
CREATE INDEX history ON changes (document, id);
CREATE TABLE models (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    who TEXT NOT NULL, documents INTEGER NOT NULL, comparison TEXT NOT NULL
);
CREATE TABLE watched (digest TEXT PRIMARY KEY) WITHOUT ROWID;

-- Kept as documents change, so that opening the queue counts nothing.
CREATE TABLE counts (state INTEGER PRIMARY KEY, count INTEGER NOT NULL);
CREATE TRIGGER added AFTER INSERT ON documents BEGIN
    INSERT INTO counts VALUES (new.state, 1) ON CONFLICT (state) DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER moved AFTER UPDATE OF state ON documents BEGIN
    UPDATE counts SET count = count - 1 WHERE state = old.state;
    INSERT INTO counts VALUES (new.state, 1) ON CONFLICT (state) DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER removed AFTER DELETE ON documents BEGIN
    UPDATE counts SET count = count - 1 WHERE state = old.state;
END;
"""


class Database:
    """One service at a time has a store open. `revision` changes with every write."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files, self.models, self.drafts = (folder / x for x in ("files", "models", "drafts"))
        self.revision = time.time_ns() // 1000
        self.changed = threading.Event()
        self._writer = threading.Lock()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        present = {path.name for path in folder.iterdir()} - {_LOCK, "lost+found"}
        if present and _NAME not in present:
            raise LayoutLMError(f"{folder} holds other files. Give --store a new folder.")
        with contextlib.ExitStack() as stack:
            try:
                lock = filelock.FileLock(folder / _LOCK, blocking=False, thread_local=False)
                stack.enter_context(lock)
                # While one connection stays open, closing another does no work.
                self._prepare(stack.enter_context(self.reading()))
            except filelock.Timeout as error:
                raise LayoutLMError(
                    f"Another service has {folder} open. Stop it, or choose another --store."
                ) from error
            except sqlite3.DatabaseError as error:
                raise LayoutLMError(
                    f"{folder / _NAME} cannot be opened: {error}. Restore it from a backup."
                ) from error
            self.close = stack.pop_all().close

    @contextlib.contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A connection of the caller's own."""
        path = self.folder / _NAME
        connection = sqlite3.connect(path, 30, isolation_level=None, check_same_thread=False)
        connection.row_factory = sqlite3.Row
        with contextlib.closing(connection):
            yield connection

    @contextlib.contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction, which is on the disk when the block ends, or else leaves no trace."""
        with self._writer, self.reading() as connection:
            for pragma in ("foreign_keys = ON", "synchronous = FULL", "secure_delete = ON"):
                connection.execute(f"PRAGMA {pragma}")
            connection.execute("BEGIN IMMEDIATE")
            with connection:
                yield connection
            self.revision += 1
            self.changed.set()

    def erase_log(self) -> None:
        """The write-ahead log still holds what was deleted."""
        with self._writer, self.reading() as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def settings(self) -> dict[str, Any]:
        with self.reading() as connection:
            rows = connection.execute("SELECT name, value FROM settings")
            return {name: json.loads(value) for name, value in rows}

    def _prepare(self, connection: sqlite3.Connection) -> None:
        (found,) = connection.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise LayoutLMError(
                f"{self.folder} is a store of format {found}, and this version reads up to "
                f"{FORMAT}. Upgrade layoutlm-jax."
            )
        connection.execute("PRAGMA journal_mode = WAL")
        if not found:
            connection.executescript(f"BEGIN; {_TABLES} PRAGMA user_version = {FORMAT}; COMMIT;")
        shutil.rmtree(self.drafts, ignore_errors=True)  # What a kill left half done.
        for folder in (self.files, self.models, self.drafts):
            folder.mkdir(exist_ok=True)
