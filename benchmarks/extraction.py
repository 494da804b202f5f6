"""`extract` on generated PDFs: the time to a first result, and memory as the folder grows.

Example: python -m benchmarks.extraction --model=runs/quickstart/tagger/model
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from layoutlm_jax.data_pipelines.synthetic.documents import generate
from layoutlm_jax.data_pipelines.synthetic.pdf import write_pdf


class Measured(NamedTuple):
    first_result: float
    seconds: float
    peak_megabytes: float


def measure(model: str, files: list[Path], cache: Path, form: str = "json") -> Measured:
    """One whole command. The peak is that of its largest process."""
    command = [sys.executable, "-m", "layoutlm_jax.launch.extract", f"--model={model}"]
    environment = os.environ | {"LAYOUTLM_JAX_CACHE": str(cache)}
    start = time.perf_counter()
    process = subprocess.Popen(
        [*command, f"--format={form}", *map(str, files)], stdout=subprocess.PIPE, env=environment
    )
    assert process.stdout
    process.stdout.readline()
    first_result = time.perf_counter() - start
    for _ in process.stdout:
        pass
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("extract failed")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Measured(first_result, time.perf_counter() - start, kilobytes / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--documents", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--format", default="json")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = [folder / f"{index}.pdf" for index in range(max(options.documents))]
        for index, file in enumerate(files):
            write_pdf(generate(1, index, "payslip"), file)

        caches = [folder / f"cache-{repeat}" for repeat in range(options.repeats)]
        for state in ("empty", "filled"):
            times = [measure(options.model, files[:1], cache).first_result for cache in caches]
            print(f"One PDF, {state} compilation cache: {statistics.median(times):.1f} s")

        print(
            "\n| PDFs | First result, s | Whole command, s | Peak memory, MB |\n|---|---|---|---|"
        )
        for count in options.documents:
            first, seconds, peak = measure(options.model, files[:count], caches[0], options.format)
            print(f"| {count:,} | {first:.1f} | {seconds:.1f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
