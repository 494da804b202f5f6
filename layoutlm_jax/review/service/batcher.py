"""Files that arrive together are read side by side, and go through the model as one batch."""

import collections
import dataclasses
import functools
import itertools
import logging
import os
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from typing import NamedTuple

from layoutlm_jax.document import Document
from layoutlm_jax.extraction.extractor import open_extractor
from layoutlm_jax.extraction.file_extractor import FileExtractor
from layoutlm_jax.extraction.result import Extraction
from layoutlm_jax.files import PathLike
from layoutlm_jax.readers import formats, prefetch
from layoutlm_jax.review.service.workers import Workers

log = logging.getLogger(__name__)

_MOST_READERS = 16
_LINGER_SECONDS = 0.01  # For files that are still being read. A lone file never waits.


class Job(NamedTuple):
    """`name` stands for `path` in the results. With no extractor, the file is only read."""

    extractor: FileExtractor | None
    path: str
    name: str
    per_page: bool
    answer: Future[list[Extraction]]


Read = tuple[Job, Document]


class Batcher:
    def __init__(self, language: str, seconds: float) -> None:
        self._language = language
        # More than one a core, so that a file which hangs holds up no other.
        self.reader_count = max(2, prefetch.default_workers(_MOST_READERS)) + 1
        self._readers = Workers(self.reader_count, seconds)
        self._ready: collections.deque[Read] = collections.deque()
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
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._ready or self._closed)
                if self._closed:
                    return
                first, _ = self._ready[0]
            self._extract(first, iter(functools.partial(self._next_like, first), None))

    def _next_like(self, first: Job) -> Read | None:
        """A batch grows for as long as documents keep coming, so that the model never idles."""
        with self._changed:
            self._changed.wait_for(lambda: self._ready or not self._reading, _LINGER_SECONDS)
            if self._closed or not self._ready:
                return None
            job, _ = self._ready[0]
            is_alike = job.extractor is first.extractor and job.per_page == first.per_page
            return self._ready.popleft() if is_alike else None

    def _extract(self, first: Job, batch: Iterable[Read], is_alone: bool = False) -> None:
        """Each document is answered as soon as it is done."""
        taken: collections.deque[Read] = collections.deque()

        def documents() -> Iterator[Document]:
            for each in batch:
                taken.append(each)
                yield each[1]

        stream = documents()
        # Taken first, so that a model which fails at once has a document to fail.
        head = list(itertools.islice(stream, 1))
        try:
            for results in self._results(first, itertools.chain(head, stream)):
                job, read = taken.popleft()
                job.answer.set_result(
                    [dataclasses.replace(x, document=x.document or read) for x in results]
                )
        except Exception as error:
            for job, read in taken:
                if is_alone:
                    log.error("%r failed in the model: %r", job.name, error)
                    _fail(job, f"{type(error).__name__}: {error}")
                else:  # Only the document that is to blame fails.
                    self._extract(job, [(job, read)], is_alone=True)

    def _results(self, job: Job, documents: Iterable[Document]) -> Iterator[list[Extraction]]:
        if job.extractor is None:
            return ([Extraction(x.id, warnings=x.warnings)] for x in documents)
        language = self._language
        return job.extractor.extract_documents(documents, per_page=job.per_page, language=language)


def load(
    folder: PathLike | None = None, *, fields: str = "", dtype: str = "float32", **options: str
) -> FileExtractor:
    """As `layoutlm_jax.load`, but set up for many documents at once."""
    return open_extractor(folder, fields, options, dtype, in_bulk=True)


def _fail(job: Job, error: str) -> None:
    named = error.replace(job.path, job.name) if job.path in error else f"{job.name}: {error}"
    job.answer.set_result([Extraction(job.name, error=named)])
