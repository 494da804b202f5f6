"""Reads the documents that wait, in the background. After a restart it goes on where it was."""

import logging
import sqlite3
import threading
from concurrent.futures import Future
from typing import NamedTuple

from layoutlm_jax.encoding import input_rules
from layoutlm_jax.encoding.preprocessing import split_joined
from layoutlm_jax.extraction.result import Extraction
from layoutlm_jax.review.inbox.content import Content
from layoutlm_jax.review.inbox.database import Database
from layoutlm_jax.review.inbox.models import InUse, Models
from layoutlm_jax.review.inbox.queue import State
from layoutlm_jax.review.service.batcher import Batcher

log = logging.getLogger(__name__)

_SECONDS_AFTER_A_FAULT = 5


class _Started(NamedTuple):
    row: sqlite3.Row
    in_use: InUse
    answer: Future[list[Extraction]]


class Intake:
    def __init__(self, database: Database, models: Models, batcher: Batcher) -> None:
        self._database, self._models, self._batcher = database, models, batcher
        self._at_once = batcher.reader_count - 1  # One stays free for /extract.
        self._started: dict[int, _Started] = {}
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="intake", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._database.changed.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._closed.is_set():
            try:
                for document in [x for x in self._started if self._started[x].answer.done()]:
                    self._finish(self._started.pop(document))
                self._start_more()
                self._database.changed.wait()
                self._database.changed.clear()
            except (sqlite3.Error, OSError) as error:  # Such as a full disk.
                log.error("The store cannot be written: %s", error)
                self._closed.wait(_SECONDS_AFTER_A_FAULT)

    def _start_more(self) -> None:
        # New arrivals come before those that are only read anew.
        query = "SELECT * FROM documents WHERE waiting ORDER BY state DESC, id LIMIT ?"
        with self._database.reading() as connection:
            rows = connection.execute(query, [self._at_once]).fetchall()
        in_use = self._models.in_use
        for row in rows:
            if row["id"] not in self._started and len(self._started) < self._at_once:
                path = self._database.files / row["file"]
                answer = self._batcher.submit(in_use.extractor, path, row["name"])
                self._started[row["id"]] = _Started(row, in_use, answer)
                answer.add_done_callback(lambda _: self._database.changed.set())

    def _finish(self, started: _Started) -> None:
        (extraction,) = started.answer.result()
        try:
            self._save(started, extraction)
        except (sqlite3.OperationalError, OSError):
            raise
        except Exception as error:  # Even a fault of ours must not hold up the other documents.
            failure = f"{extraction.file}: {type(error).__name__}: {error}"
            self._save(started, Extraction(extraction.file, error=failure))

    def _save(self, started: _Started, extraction: Extraction) -> None:
        row, in_use, _ = started
        if read := extraction.document:
            schema = self._models.schema
            finder = in_use.extractor.schema if in_use.extractor else schema
            content = Content.found(extraction, finder, schema.conventions(read))
            read = split_joined(read, input_rules.of(input_rules.LATEST))
        with self._database.writing() as connection:
            query = "UPDATE documents SET waiting = 0 WHERE id = ? AND waiting = ?"
            if not connection.execute(query, [row["id"], row["waiting"]]).rowcount:
                return  # It was deleted, or the fields or the model have changed since.
            if read:
                self._models.documents.take_reading(
                    connection, row["id"], content, read, in_use.name
                )
            elif row["state"] in (State.ARRIVED, State.UNREADABLE):
                cause = extraction.error.encode(errors="replace").decode()
                query = "UPDATE documents SET state = ?, summary = ? WHERE id = ?"
                connection.execute(query, [State.UNREADABLE, cause, row["id"]])
            else:
                log.warning("It keeps its values, as it cannot be read anew: %s", extraction.error)
