"""Training on the approved documents in another process, and setting the result beside the old."""

import collections
import contextlib
import dataclasses
import json
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.file_extractor import FileExtractor
from layoutlm_jax.files import cache_dir
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.review.inbox import comparison
from layoutlm_jax.review.inbox.database import Database
from layoutlm_jax.review.inbox.edits import ConflictError
from layoutlm_jax.review.inbox.models import Models
from layoutlm_jax.review.inbox.queue import State
from layoutlm_jax.review.service.batcher import Batcher

FEWEST = 3
_TEST_SHARE = 0.2
_NICENESS = 5  # Reviewing goes on meanwhile.

Files = Mapping[int, str]  # By document.


class Trainer:
    """`command` trains a model, given a folder of values, a run's folder and the fields."""

    def __init__(
        self, database: Database, models: Models, batcher: Batcher, command: Sequence[str]
    ) -> None:
        self._database, self._models, self._batcher = database, models, batcher
        self._command, self._lock = command, threading.Lock()
        self._thread = threading.Thread()
        self._process: subprocess.Popen | None = None
        self._stopped, self._stage, self._error, self._since = False, "", "", 0.0

    def status(self) -> dict[str, Any]:
        seconds = round(time.monotonic() - self._since) if self._stage else 0
        return {"stage": self._stage, "seconds": seconds, "error": self._error, "fewest": FEWEST}

    def start(self, who: str) -> None:
        with self._lock:
            if self._stage:
                raise ConflictError("A training is under way. Wait for it, or stop it.")
            train, test = self._split()
            self._stopped, self._error, self._since = False, "", time.monotonic()
            self._stage = f"Training on {len(train)} documents"
            self._thread = threading.Thread(target=self._run, args=(train, test, who), daemon=True)
            self._thread.start()

    def close(self) -> None:
        """Stops the training, if there is one."""
        with self._lock:
            self._stopped = True
            if self._process and self._process.poll() is None:
                os.killpg(self._process.pid, signal.SIGKILL)  # With the processes that read for it.
        if self._thread.is_alive():
            self._thread.join()

    def _split(self) -> tuple[Files, Files]:
        """A document stays on its side for good, and its copies with it."""
        with self._database.writing() as connection:
            query = "SELECT id, file, state, split, coalesce(words_digest, file) FROM documents"
            rows = connection.execute(query).fetchall()
            sides = {words: side for *_, side, words in rows if side}
            approved = [row for row in rows if row["state"] == State.APPROVED]
            if len(groups := sorted({words for *_, words in approved})) < FEWEST:
                raise LayoutLMError(f"Approve at least {FEWEST} different documents first.")
            lacking = round(_TEST_SHARE * len(groups)) - [*map(sides.get, groups)].count("test")
            for number, words in enumerate([x for x in groups if x not in sides]):
                sides[words] = "test" if number < lacking else "train"
            train, test = (
                {document: file for document, file, *_, words in approved if sides[words] == side}
                for side in ("train", "test")
            )
            if not (train and test):
                raise LayoutLMError("Approve one more new document, to compare the models on.")
            chosen = ((sides[words], document) for document, *_, words in approved)
            connection.executemany("UPDATE documents SET split = ? WHERE id = ?", chosen)
        return train, test

    def _run(self, train: Files, test: Files, who: str) -> None:
        try:
            with tempfile.TemporaryDirectory(dir=self._database.drafts) as name:
                self._write_values(train, Path(name, "documents"))
                self._train(Path(name))
                self._stage = f"Comparing on {len(test)} documents"
                scores = self._compare(self._models.load(model := Path(name, "run/model")), test)
                with self._database.writing() as connection:
                    number = connection.execute(
                        "INSERT INTO models (who, documents, comparison) VALUES (?, ?, ?)",
                        [who, len(train), json.dumps(scores)],
                    ).lastrowid
                    shutil.rmtree(place := self._database.models / str(number), ignore_errors=True)
                    model.rename(place)
        except Exception as error:
            self._error = "" if self._stopped else str(error) or repr(error)
        finally:
            self._stage = ""

    def _write_values(self, train: Files, folder: Path) -> None:
        folder.mkdir()
        documents = self._models.documents
        for file in train.values():
            (folder / file).symlink_to(self._database.files / file)
        for form, name in {"csv": "values.csv", "lines": "lines.csv"}.items():
            found = (
                dataclasses.replace(extraction, file=train[document])
                for document, extraction in documents.extractions("approved")
                if document in train
            )
            if form == "csv" or documents.schema.rows:
                with (folder / name).open("wb") as stream:
                    documents.export(found, form, stream)

    def _train(self, folder: Path) -> None:
        places = [f"--config.data.dir={folder}/documents", f"--workdir={folder}/run"]
        # The cache holds the documents' words, and none may outlive a document that is deleted.
        (cache := folder / "cache").mkdir()
        if (compiled := Path(cache_dir(), "compiled")).is_dir():
            (cache / "compiled").symlink_to(compiled)
        with self._lock:
            self._check_stopped()
            self._process = process = subprocess.Popen(
                [*self._command, *places, *_flags(self._models.schema)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
                errors="replace",
                env=os.environ | {"LAYOUTLM_JAX_CACHE": str(cache)},
                start_new_session=True,
            )
        with process:
            with contextlib.suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, process.pid, _NICENESS)
            stage, last = self._stage, ""
            for line in filter(str.strip, process.stderr or ()):
                last = f"{last} {line}" if last.startswith("error:") else line
                if "| step " in line:
                    self._stage = f"{stage}: {line.rpartition('| ')[2].strip()}"
        if process.returncode:
            cause = last.removeprefix("error:").strip().replace(f"{folder}/documents", "the store")
            raise LayoutLMError(cause or f"The training ended with status {process.returncode}.")

    def _compare(self, new: FileExtractor, test: Files) -> dict[str, Any]:
        old, documents = self._models.in_use, self._models.documents
        totals: dict[str, list[int]] = collections.defaultdict(lambda: [0, 0, 0, 0])
        count = 0
        for document, approved in documents.extractions("approved"):
            self._check_stopped()
            if document not in test:
                continue
            count += 1
            path = self._database.files / test[document]
            for side, extractor in ((0, old.extractor), (2, new)):
                found = self._batcher.submit(extractor, path, approved.file).result()[0]
                counts = comparison.tally(approved, found, documents.labels, documents.schema)
                for label, (right, total) in counts.items():
                    totals[label][side] += right
                    totals[label][side + 1] += total
        scores = [{"label": x, "old": totals[x][:2], "new": totals[x][2:]} for x in totals]
        return {"old": old.name, "documents": count, "scores": scores}

    def _check_stopped(self) -> None:
        if self._stopped:
            raise LayoutLMError("The training was stopped.")


def _flags(schema: Schema) -> list[str]:
    names = ("amounts", "dates", "required", "checks", "row_checks", "date_order", "negative_mark")
    values = {name: getattr(schema, name) for name in names}
    texts = {name: x if isinstance(x, str) else ",".join(x) for name, x in values.items()}
    return [f"--config.fields.{name}={text}" for name, text in texts.items() if text]
