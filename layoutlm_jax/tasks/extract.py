"""Extracting the fields of many files into one output."""

import contextlib
import itertools
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

from tqdm import tqdm

from layoutlm_jax import __version__
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction import journal
from layoutlm_jax.extraction.result import Extraction
from layoutlm_jax.files import absolute, check_writable, replacing, version
from layoutlm_jax.readers import formats, prefetch
from layoutlm_jax.review.static_report import Section
from layoutlm_jax.review.writers import FORMATS, Writer

log = logging.getLogger(__name__)

_OTHER_TABLES = ("xls", "ods", "tsv")
_BULK_FILES_A_CORE = 4
_MODEL_FILES = (".safetensors", ".onnx", ".npz", "config.json", "ranker.json")

Extract = Callable[[Sequence[str]], Generator[Extraction, None, None]]


def extract_files(
    paths: Sequence[str],
    *,
    model: str | None,
    form: str | None,
    output: str | None,
    per_page: bool,
    date_order: str | None,
    language: str,
    dtype: str,
    negative_mark: str | None = None,
    fields: str | None = None,
) -> tuple[int, int]:
    """Writes to `output` or standard output. Returns how many files failed, and of how many."""
    suffix = Path(output or "").suffix.lower().removeprefix(".")
    if suffix in _OTHER_TABLES:
        raise LayoutLMError(f"--output={output} is not written. End the name in .csv or .xlsx.")
    form = form or (suffix if suffix in FORMATS else "json")
    files = _files(paths, output)

    # Imported late, since --help and the reading processes have no use for a model.
    from layoutlm_jax.extraction.extractor import open_extractor

    options = {"date_order": date_order or "", "negative_mark": negative_mark or ""}
    in_bulk = len(files) >= _BULK_FILES_A_CORE * prefetch.cores()
    extractor = open_extractor(model, fields or "", options, dtype, in_bulk)
    writer = Writer(form, extractor.labels, per_page, extractor.schema)
    failures: list[str] = []

    def extract(files: Sequence[str]) -> Generator[Extraction, None, None]:
        workers = prefetch.workers_for(files)
        results = extractor.extract_all(
            files, per_page=per_page, language=language, workers=workers
        )
        # Results that scroll by on the screen show the progress themselves.
        shown = len(files) > 1 and bool(output or not sys.stdout.isatty())
        with contextlib.closing(results):
            yield from _with_progress(results, len(files), shown, failures)

    if output and not _is_stream(output):
        finder = fields or _model_version(model or "")
        settings = (__version__, finder, writer, options, dtype, language)
        with journal.opened(output, settings) as done:
            _write_resumably(files, extract, writer, done, output)
    else:
        with _opened(output) as stream, contextlib.closing(extract(files)) as results:
            writer.write(map(writer.section, results), stream)
    return len(failures), len(files)


def _files(paths: Sequence[str], output: str | None) -> list[str]:
    files = [os.fspath(file) for file in formats.find_files(paths)]
    if output and journal.is_partial(output):  # It may lie in the folder that is read.
        files = [file for file in files if absolute(file) != absolute(output)]
    if not files:
        raise LayoutLMError(
            f"{', '.join(paths)} holds no documents ({', '.join(formats.SUFFIXES)})."
        )
    if output and absolute(output).is_dir():
        raise LayoutLMError(f"--output={output} is a folder. Name a file, such as fields.csv.")
    if output and absolute(output) in map(absolute, files):
        raise LayoutLMError(f"--output={output} is one of the documents. Write to another file.")
    if output and not _is_stream(output):
        check_writable(absolute(output))
    return files


def _is_stream(path: str) -> bool:
    return Path(path).is_char_device() or Path(path).is_fifo()


def _opened(path: str | None) -> contextlib.AbstractContextManager[IO[bytes]]:
    return Path(path).open("wb") if path else contextlib.nullcontext(sys.stdout.buffer)


def _model_version(model: str) -> object:
    folders = (absolute(model), absolute(model) / "model")
    found = (file for folder in folders if folder.is_dir() for file in folder.iterdir())
    return [(file, version(file)) for file in sorted(found) if file.name.endswith(_MODEL_FILES)]


def _write_resumably(
    files: Sequence[str], extract: Extract, writer: Writer, done: journal.Journal, output: str
) -> None:
    def write() -> None:
        sections = (Section(*each) for file in files for each in done.results(file))
        with replacing(absolute(output)) as draft, draft.open("wb") as stream:
            writer.write(sections, stream)

    left = [file for file in files if not done.is_done(file)]
    if len(left) < len(files):
        log.info("Going on: %d of %d files were done before.", len(files) - len(left), len(files))
    with _exit_on_sigterm() as exit_if_asked, contextlib.closing(extract(left)) as extractions:
        try:
            for file, results in _by_file(extractions):
                done.add(file, [*map(writer.section, results)], failed=bool(results[0].error))
                exit_if_asked()
            write()
        except (KeyboardInterrupt, SystemExit):
            count = sum(map(done.is_done, files))
            # A part must not take the place of an earlier run's whole results.
            if written := count and (not absolute(output).exists() or journal.is_partial(output)):
                write()
                journal.note_partial(output)
            log.warning(
                "Stopped after %d of %d files. %s Run the same command to go on from there.",
                *(count, len(files), f"They are in {output}." if written else "They are kept."),
            )
            raise


def _by_file(extractions: Iterable[Extraction]) -> Iterator[tuple[str, list[Extraction]]]:
    """Only a file that is taken page by page has to wait for the next one's first result."""
    for file, group in itertools.groupby(extractions, lambda extraction: extraction.file):
        results = []
        for extraction in group:
            results.append(extraction)
            if not extraction.page:
                break
        yield file, results


@contextlib.contextmanager
def _exit_on_sigterm() -> Iterator[Callable[[], None]]:
    """Yields a check to call now and then: Python drops an exit that falls into a finalizer."""
    asked = False

    def exit_if_asked() -> None:
        if asked:
            raise SystemExit(128 + signal.SIGTERM)

    def handle(*_: object) -> None:
        nonlocal asked
        if not asked:  # A second signal must not cut the saving short.
            asked = True
            exit_if_asked()

    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, handle))
        yield exit_if_asked


def _with_progress(
    extractions: Iterable[Extraction], files: int, shown: bool, failures: list[str]
) -> Iterator[Extraction]:
    with tqdm(total=files, unit="file", mininterval=1, disable=not shown) as progress:
        previous = None
        for extraction in extractions:
            if extraction.error:
                failures.append(extraction.file)
                progress.write(f"error: {extraction.error}", file=sys.stderr)
            progress.update(extraction.file != previous)
            previous = extraction.file
            yield extraction
