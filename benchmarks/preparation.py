"""How preparation's time and memory grow with the number of documents.

python -m benchmarks.preparation [--documents 2000 10000 20000] [--like=OCR.json] [--workers=N]

The documents are zipped as DocILE's unlabelled chunks are. They are short generated invoices or,
with --like, have 3 or 4 copies of a real page each, which is nearer to DocILE's size. Each count
is prepared in a new process with an empty cache. That process's imports are not timed.
"""

import argparse
import json
import multiprocessing
import os
import resource
import sys
import tempfile
import time
import zipfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from layoutlm_jax import files
from layoutlm_jax.data_pipelines.synthetic.docile import write_unlabeled
from layoutlm_jax.launch import cli
from layoutlm_jax.readers.docile_store import DOCUMENTS_PER_CHUNK


class Cost(NamedTuple):
    pages: int
    seconds: float
    processor_seconds: float
    megabytes_after_imports: float
    peak_megabytes: float


def write_copies(corpus: Path, count: int, per_chunk: int, like: Path) -> None:
    page = files.read_json(like)["pages"][0]
    texts = [json.dumps({"pages": [page] * pages}) for pages in (3, 4)]
    for number, start in enumerate(range(0, count, per_chunk)):
        with (
            files.replacing(corpus / f"unlabeled-chunk-ocr-only-{number:02}.zip") as draft,
            zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            for index in range(start, min(count, start + per_chunk)):
                archive.writestr(f"ocr/{index:024}.json", texts[index % 2])


def prepare(corpus: Path, workers: int) -> Cost:
    from layoutlm_jax.configs import docile
    from layoutlm_jax.data_pipelines import records

    data = docile.get_config().data
    data.dir = str(corpus)
    os.environ.pop("DOCILE_TOKEN", None)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["LAYOUTLM_JAX_CACHE"] = cache
        before, start, used = _peak_megabytes(), time.perf_counter(), sum(os.times()[:4])
        pages = len(records.pages(data, "unlabeled", workers))
        seconds, used = time.perf_counter() - start, sum(os.times()[:4]) - used
    return Cost(pages, seconds, used, before, _peak_megabytes())


def _peak_megabytes() -> float:
    """Of the largest process."""
    unit = 1 if sys.platform == "darwin" else 1024
    whose = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    return max(resource.getrusage(who).ru_maxrss for who in whose) * unit / 1e6


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--documents", type=int, nargs="+", default=[2000, 10_000, 20_000])
    add("--per-chunk", type=int, default=DOCUMENTS_PER_CHUNK)
    add("--like", type=Path, help="one of DocILE's OCR files")
    add("--workers", type=int, default=0)
    add("--dir", type=Path, help="keeps the documents for another run")
    options = parser.parse_args(arguments)
    print(
        "| Documents | Pages | Seconds | Processor ms a document | Core-hours for 900,000 "
        f"| MB after imports | Peak MB |\n{'|---' * 7}|"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for count in options.documents:
            kind = options.like.stem if options.like else "generated"
            corpus = Path(options.dir or scratch, f"{kind}-{count}-{options.per_chunk}")
            if not (corpus / "whole").exists():
                if options.like:
                    write_copies(corpus, count, options.per_chunk, options.like)
                else:
                    write_unlabeled(corpus, count, per_chunk=options.per_chunk)
                (corpus / "whole").touch()
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                cost = process.submit(prepare, corpus, options.workers).result()
            each = cost.processor_seconds / count
            print(
                f"| {count:,} | {cost.pages:,} | {cost.seconds:.1f} | {1000 * each:.2f} "
                f"| {each * 900_000 / 3600:.2f} "
                f"| {cost.megabytes_after_imports:.0f} | {cost.peak_megabytes:.0f} |"
            )


if __name__ == "__main__":
    cli.run(main)
