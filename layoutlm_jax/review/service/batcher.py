"""Files that arrive together are read side by side, and go through the model as one batch."""

import dataclasses
import functools
import logging
import os
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from typing import NamedTuple

from layoutlm_jax.document import Document
from layoutlm_jax.extraction.file_extractor import FileExtractor
from layoutlm_jax.extraction.result import Extraction
from layoutlm_jax.files import PathLike
from layoutlm_jax.readers import formats, prefetch
from layoutlm_jax.review.service.workers import Workers

log = logging.getLogger(__name__)

_BATCH = 8  # Documents.
_LINGER_SECONDS = 0.03  # For files that are still being read. A lone file never waits.


class Job(NamedTuple):
    """`name` stands for `path` in the results. With no extractor, the file is only read."""

    extractor: FileExtractor | None
    path: str
    name: str
    per_page: bool
    answer: Future[list[Extraction]]


class Batcher:
    def __init__(self, language: str, seconds: float) -> None:
        self._language = language
        # At least two, so that a file which hangs holds up no other.
        self._readers = Workers(max(2, prefetch.default_workers(_BATCH)), seconds)
        self._ready: list[tuple[Job, Document]] = []
        self._reading, self._closed = 0, False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="model", daemon=True)
        self._thread.start()

    def submit(
        self, extractor: FileExtractor | None, path: PathLike, name: str, per_page: bool = False
    ) -> Future[list[Extraction]]:
        """As `extract_all` would give them: a file that cannot be read has its `error`."""
        job = Job(extractor, os.fspath(path), name, per_page, Future())
        job.answer.set_running_or_notify_cancel()
        if extractor:
            read = extractor.reader(self._language)
        else:
            read = functools.partial(formats.read, language=self._language)
        with self._changed:
            self._reading += 1
        self._readers.submit(read, job.path).add_done_callback(functools.partial(self._take, job))
        return job.answer

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._readers.close()
        self._thread.join()

    def _take(self, job: Job, read: Future[Document]) -> None:
        with self._changed:
            self._reading -= 1
            self._changed.notify()
            if self._closed:  # The file is not to blame.
                return
            if error := read.exception():
                _fail(job, str(error))
            else:
                self._ready.append((job, dataclasses.replace(read.result(), id=job.name)))

    def _run(self) -> None:
        while batch := self._next_batch():
            self._extract(batch)

    def _next_batch(self) -> list[tuple[Job, Document]]:
        with self._changed:
            self._changed.wait_for(lambda: self._ready or self._closed)
            self._changed.wait_for(
                lambda: len(self._ready) >= _BATCH or not self._reading, _LINGER_SECONDS
            )
            if self._closed:
                return []
            first = self._ready[0][0]
            batch = [
                (job, document)
                for job, document in self._ready
                if job.extractor is first.extractor and job.per_page == first.per_page
            ]
            self._ready = [each for each in self._ready if each not in batch]
            return batch

    def _extract(self, batch: Sequence[tuple[Job, Document]]) -> None:
        first, documents = batch[0][0], [document for _, document in batch]
        try:
            answers = self._results(first, documents)
        except Exception as error:
            if len(batch) == 1:
                log.error("%r failed in the model: %r", first.name, error)
                _fail(first, f"{type(error).__name__}: {error}")
            else:  # Only the document that is to blame fails.
                for each in batch:
                    self._extract([each])
            return
        for (job, read), answer in zip(batch, answers, strict=True):
            job.answer.set_result(
                [dataclasses.replace(x, document=x.document or read) for x in answer]
            )

    def _results(self, job: Job, documents: Sequence[Document]) -> list[list[Extraction]]:
        if job.extractor is None:
            return [[Extraction(x.id, warnings=x.warnings)] for x in documents]
        return list(
            job.extractor.extract_documents(
                documents, per_page=job.per_page, language=self._language
            )
        )


def _fail(job: Job, error: str) -> None:
    named = error.replace(job.path, job.name) if job.path in error else f"{job.name}: {error}"
    job.answer.set_result([Extraction(job.name, error=named)])
