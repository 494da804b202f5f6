"""Files coming into the store, and leaving it for good."""

import hashlib
import os
import shutil
import sqlite3
import tempfile
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.review.inbox import queue
from layoutlm_jax.review.inbox.database import Database
from layoutlm_jax.review.inbox.documents import entry, record
from layoutlm_jax.review.inbox.edits import Change
from layoutlm_jax.review.inbox.queue import State

MAX_WAITING = 10_000


class FullError(LayoutLMError):
    """Too many documents wait to be read."""


class Added(NamedTuple):
    """For a `copy`, these are the earlier document's."""

    id: int
    name: str
    copy: bool


def add(database: Database, source: IO[bytes], name: str, suffix: str, who: str) -> Added:
    """When it returns, the file is on the disk, and waits to be read."""
    with tempfile.TemporaryDirectory(dir=database.drafts) as folder:
        with (draft := Path(folder, "file")).open("w+b") as copy:
            shutil.copyfileobj(source, copy)
            copy.seek(0)
            os.fsync(copy.fileno())
            file = hashlib.file_digest(copy, "sha256").hexdigest() + suffix
        with database.writing() as connection:
            added = _repeat(connection, file, name, who) or _insert(connection, file, name, who)
            draft.replace(database.files / file)
            _sync(database.files)
            return added


def delete(database: Database, document: int) -> None:
    """With its file, its values and their history."""
    with database.writing() as connection:
        # The file goes first: a kill then leaves a document that can be deleted again.
        (database.files / entry(connection, document)["file"]).unlink(missing_ok=True)
        connection.execute("DELETE FROM documents WHERE id = ?", [document])
    database.erase_log()


def _repeat(connection: sqlite3.Connection, file: str, name: str, who: str) -> Added | None:
    earlier = connection.execute("SELECT * FROM documents WHERE file = ?", [file]).fetchone()
    if earlier is None:
        return None
    record(connection, earlier["id"], who, Change("copy", after=name))
    if earlier["state"] == State.UNREADABLE:  # Tesseract may have been installed since.
        connection.execute("UPDATE documents SET waiting = 1 WHERE file = ?", [file])
    return Added(earlier["id"], earlier["name"], copy=True)


def _insert(connection: sqlite3.Connection, file: str, name: str, who: str) -> Added:
    waiting = connection.execute("SELECT count FROM counts WHERE state = ?", [State.ARRIVED])
    if sum(count for (count,) in waiting) >= MAX_WAITING:
        raise FullError(f"{MAX_WAITING:,} documents wait to be read. Send more when they are done.")
    (number,) = connection.execute("SELECT coalesce(max(id), 0) + 1 FROM documents").fetchone()
    # An exported table knows a document only by its name.
    while connection.execute("SELECT 1 FROM documents WHERE name = ?", [name]).fetchone():
        suffix = PurePosixPath(name).suffix
        name = f"{name.removesuffix(suffix)} ({number}){suffix}"
    document = connection.execute(
        "INSERT INTO documents (file, name, state, summary) VALUES (?, ?, ?, 'Waiting to be read')",
        [file, name, State.ARRIVED],
    ).lastrowid
    assert document is not None
    connection.execute("INSERT INTO contents VALUES (?, ?, '')", [document, queue.searchable(name)])
    record(connection, document, who, Change("add", after=name))
    return Added(document, name, copy=False)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
