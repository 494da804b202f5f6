"""Times the whole `extract` command with several models, which take turns. Caches are warm.

Example: python -m benchmarks.extraction.timing payslips/test --models runs/best best-int8
"""

import argparse
import statistics
from pathlib import Path

from tabulate import tabulate

from benchmarks.extraction.command import THIS_CHECKOUT, Measured, measure
from layoutlm_jax.readers.formats import find_files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--models", nargs="+", required=True)
    parser.add_argument("--earlier", type=Path, help="a checkout that runs the first model too")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--warm", action="store_true", help="caches are filled from an earlier run")
    options = parser.parse_args()

    runs = {model: (model, THIS_CHECKOUT) for model in options.models}
    if options.earlier:
        runs = {f"{options.models[0]}, earlier": (options.models[0], options.earlier), **runs}
    files = find_files([options.folder])
    whole: dict[str, list[Measured]] = {name: [] for name in runs}
    for _ in range(options.repeats + (not options.warm)):
        for name, (model, checkout) in runs.items():
            whole[name].append(measure([f"--model={model}", options.folder], checkout))

    rows: list[list] = []
    for name, (model, checkout) in runs.items():
        timed = whole[name][-options.repeats :]
        seconds, cpu, peak = map(statistics.median, zip(*timed, strict=True))
        one = measure([f"--model={model}", files[0]], checkout).seconds
        rows.append([name, seconds, (rows[0][1] if rows else seconds) / seconds, cpu, peak, one])
    headers = "Model", f"{len(files)} files, s", "Times as fast", "CPU, s", "MB", "One file, s"
    print(tabulate(rows, headers, "github", floatfmt=("", ".1f", ".2f", ".1f", ".0f", ".1f")))


if __name__ == "__main__":
    main()
