"""Extracting the fields of many files into one output."""

import codecs
import contextlib
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from tqdm import tqdm

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.result import Extraction
from layoutlm_jax.extraction.value_table import write_values
from layoutlm_jax.files import absolute, replacing
from layoutlm_jax.readers import formats, prefetch
from layoutlm_jax.review.static_report import write_review

FORMATS = ("json", "csv", "html")
_OTHER_TABLES = ("xlsx", "xls", "ods", "tsv")


def extract_files(
    paths: Sequence[str],
    *,
    model: str,
    form: str | None,
    output: str | None,
    per_page: bool,
    date_order: str | None,
    language: str,
    dtype: str,
) -> tuple[int, int]:
    """Writes to `output` or standard output. Returns how many files failed, and of how many."""
    suffix = Path(output or "").suffix.lower().removeprefix(".")
    if suffix in _OTHER_TABLES:
        raise LayoutLMError(f"--output={output}: tables are written as CSV. End the name in .csv.")
    form = form or (suffix if suffix in FORMATS else "json")
    files = _files(paths, output)

    # Imported late, since --help and the reading processes have no use for JAX.
    from layoutlm_jax import runtime
    from layoutlm_jax.extraction.extractor import load

    runtime.use_compilation_cache()
    extractor = load(model, date_order=date_order or "", dtype=dtype)
    failures: list[str] = []
    workers = prefetch.default_workers(len(files))
    extractions = extractor.extract_all(
        files, per_page=per_page, language=language, workers=workers
    )
    with _opened(output) as stream, contextlib.closing(extractions):
        # Results that scroll by on the screen show the progress themselves.
        shown = len(files) > 1 and bool(output or not sys.stdout.isatty())
        results = _with_progress(extractions, len(files), shown, failures)
        text: Any = codecs.getwriter("utf-8")(stream, "backslashreplace")
        if form == "html":
            write_review(results, stream)
        elif form == "csv":
            write_values(results, extractor.labels, per_page, text)
        else:
            for result in results:
                print(json.dumps(result.to_json(), ensure_ascii=False), file=text, flush=True)
    return len(failures), len(files)


def _files(paths: Sequence[str], output: str | None) -> list[str]:
    files = [os.fspath(file) for file in formats.find_files(paths)]
    if not files:
        raise LayoutLMError(
            f"{', '.join(paths)} holds no documents ({', '.join(formats.SUFFIXES)})."
        )
    if output and absolute(output).is_dir():
        raise LayoutLMError(f"--output={output} is a folder. Name a file, such as fields.csv.")
    if output and absolute(output) in map(absolute, files):
        raise LayoutLMError(f"--output={output} is one of the documents. Write to another file.")
    return files


@contextlib.contextmanager
def _opened(path: str | None) -> Iterator[IO[bytes]]:
    if not path:
        yield sys.stdout.buffer
    elif Path(path).is_char_device() or Path(path).is_fifo():
        with Path(path).open("wb") as stream:
            yield stream
    else:
        with replacing(absolute(path)) as draft, draft.open("wb") as file:
            yield file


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
