"""How preparation's time and memory grow with the number of documents.

python -m benchmarks.preparation [--documents 2000 10000 20000] [--dir=FOLDER]

The documents are generated invoices, zipped as DocILE's unlabelled chunks are, 10,000 to a chunk.
Each size is prepared in a new process with an empty cache. Imports are not timed.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from layoutlm_jax.data_pipelines.synthetic.docile import write_unlabeled
from layoutlm_jax.launch import cli


class Cost(NamedTuple):
    seconds: float
    megabytes_after_imports: float
    peak_megabytes: float


def prepare(corpus: Path, documents: int) -> Cost:
    from layoutlm_jax.configs import docile
    from layoutlm_jax.data_pipelines import records

    data = docile.get_config().data
    data.dir = str(corpus)
    os.environ.pop("DOCILE_TOKEN", None)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["LAYOUTLM_JAX_CACHE"] = cache
        before, start = _peak_megabytes(), time.perf_counter()
        pages = records.pages(data, "unlabeled")
        seconds = time.perf_counter() - start
        assert len(pages) == documents
    return Cost(seconds, before, _peak_megabytes())


def _peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, nargs="+", default=[2000, 10_000, 20_000])
    parser.add_argument("--dir", type=Path, help="keeps the generated documents for another run")
    options = parser.parse_args(arguments)
    print("| Documents | Seconds | ms a document | MB after imports | Peak MB |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for count in options.documents:
            corpus = Path(options.dir or scratch, str(count))
            if not (corpus / "unlabeled-annotations.zip").exists():  # The last to be written.
                write_unlabeled(corpus, count)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                cost = process.submit(prepare, corpus, count).result()
            print(
                f"| {count:,} | {cost.seconds:.1f} | {1000 * cost.seconds / count:.2f} "
                f"| {cost.megabytes_after_imports:.0f} | {cost.peak_megabytes:.0f} |"
            )


if __name__ == "__main__":
    cli.run(main)
