"""How fast `toc` reads, and how long the paper's models take on a table of FinTOC's size.

Example: python -m benchmarks.titles_speed write 100.pdf 1000.pdf  # Of that many pages.
         python -m benchmarks.titles_speed toc 100.pdf 1000.pdf
         python -m benchmarks.titles_speed training
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from layoutlm_jax import files
from layoutlm_jax.data_pipelines.synthetic import reports
from layoutlm_jax.readers import pdf

BLOCKS = 75_000
# An SVM's time grows with the blocks that it gets wrong; the paper's got about 4% wrong.
WRONG_LABELS = 0.04
VALIDATION_BLOCKS = 1500


def time_toc(paths: Sequence[Path], against: Path | None) -> None:
    """The whole command, start-up included. `against` is a checkout of another version."""
    print("| File | Pages | Seconds | Pages a second | Peak MB | Times the other's speed |")
    print("|---" * 6 + "|")
    for path in paths:
        with pdf.opened(path) as document:
            pages = len(document)
        seconds, megabytes = _run_toc(path, Path(__file__).parents[1])
        ratio = f"{_run_toc(path, against)[0] / seconds:.2f}" if against else ""
        figures = f"{seconds:.1f} | {pages / seconds:.0f} | {megabytes:.0f} | {ratio}"
        print(f"| {path.name} | {pages} | {figures} |", flush=True)


def _run_toc(path: Path, checkout: Path) -> tuple[float, float]:
    command = [sys.executable, "-m", "layoutlm_jax.launch.toc", str(path.resolve())]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=checkout)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"toc failed on {path}.")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def time_training(folder: Path) -> None:
    """In CPU seconds. The SVM is fitted whole; a network trains for one epoch."""
    from layoutlm_jax import runtime
    from layoutlm_jax.tasks import config_files, title_fitting
    from layoutlm_jax.training.run_folder import RunFolder

    runtime.keep_freed_memory()
    runtime.use_compilation_cache()
    blocks = reports.blocks(BLOCKS, wrong_labels=WRONG_LABELS)

    def seconds(name: str, steps: int = 0) -> float:
        config = config_files.load(name)
        config.train.max_steps = steps
        config.data.validation_share = VALIDATION_BLOCKS / BLOCKS if steps else 0.0
        run = RunFolder(files.absolute(tempfile.mkdtemp(dir=folder)))
        start = time.process_time()
        title_fitting.fit(config, blocks, run)
        return time.process_time() - start

    for name in ("titles_bilstm", "titles_cnn"):
        seconds(name, 1)  # Compiles.
        fixed = seconds(name, 1)
        steps = math.ceil((BLOCKS - VALIDATION_BLOCKS) / config_files.load(name).train.batch_size)
        epoch = seconds(name, 1 + steps) - fixed
        print(f"{name}: an epoch takes {epoch:.1f} s; 100 would take {100 * epoch / 60:.0f} min")
    print(f"titles_svm: {seconds('titles_svm'):.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("write", "toc", "training"))
    parser.add_argument("paths", nargs="*", type=Path, help="PDFs to time, or to write")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="to compare toc with")
    options = parser.parse_args()
    if options.what == "toc":
        time_toc(options.paths, options.against)
    elif options.what == "write":
        for path in options.paths:
            reports.write_report(path, pages=int(path.stem))
    else:
        with tempfile.TemporaryDirectory() as folder:
            time_training(Path(folder))


if __name__ == "__main__":
    main()
