"""Gets typed, checked fields out of PDFs, scans and OCR files, or folders of them.

Example: layoutlm-jax extract --model=runs/payslips/model payslips/ --output=fields.csv
"""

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
from layoutlm_jax.extraction import dates, reading, review
from layoutlm_jax.extraction.result import Extraction
from layoutlm_jax.extraction.value_table import write_values
from layoutlm_jax.files import absolute, replacing
from layoutlm_jax.launch import cli
from layoutlm_jax.readers import formats

FORMATS = ("json", "csv", "html")
_OTHER_TABLES = ("xlsx", "xls", "ods", "tsv")


def main(arguments: Sequence[str]) -> int:
    parser = cli.parser("extract", __doc__)
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a document, or a folder of them")
    add("--model", required=True, metavar="DIR", help="the model folder of a training run")
    add("--format", choices=FORMATS, help="default: as --output ends, or else JSON Lines")
    add("--output", metavar="PATH", help="default: standard output")
    add("--per-page", action="store_true", help="take each page as a document of its own")
    add("--date-order", choices=dates.ORDERS, help="for documents whose own dates do not tell")
    add("--language", default="eng", help="Tesseract's language for scans, such as deu or eng+fra")
    add("--dtype", choices=("float32", "bfloat16"), default="float32", help="of the matmuls")
    options = parser.parse_intermixed_args(arguments)
    suffix = Path(options.output or "").suffix.lower().removeprefix(".")
    if suffix in _OTHER_TABLES:
        raise LayoutLMError(
            f"--output={options.output}: tables are written as CSV. End the name in .csv."
        )
    form = options.format or (suffix if suffix in FORMATS else "json")
    files = _files(options.paths, options.output)

    # Imported late, since --help and the reading processes have no use for JAX.
    from layoutlm_jax import runtime
    from layoutlm_jax.extraction.extractor import load

    runtime.use_compilation_cache()
    extractor = load(options.model, date_order=options.date_order or "", dtype=options.dtype)
    failures: list[str] = []
    extractions = extractor.extract_all(
        files,
        per_page=options.per_page,
        language=options.language,
        workers=reading.default_workers(len(files)),
    )
    with _opened(options.output) as output, contextlib.closing(extractions):
        # Results that scroll by on the screen show the progress themselves.
        shown = len(files) > 1 and bool(options.output or not sys.stdout.isatty())
        results = _with_progress(extractions, len(files), shown, failures)
        text: Any = codecs.getwriter("utf-8")(output, "backslashreplace")
        if form == "html":
            review.write_review(results, output)
        elif form == "csv":
            write_values(results, extractor.labels, options.per_page, text)
        else:
            for result in results:
                print(json.dumps(result.to_json(), ensure_ascii=False), file=text, flush=True)
    if failures:
        print(f"{len(failures)} of {len(files)} files could not be read.", file=sys.stderr)
    return 1 if failures else 0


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


if __name__ == "__main__":
    cli.run(main)
