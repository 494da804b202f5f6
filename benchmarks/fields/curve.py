"""Accuracy on FCC's test orders against the number of examples that `own_documents` is given.

With --suggested=N, each draw then gets N more examples: those that the run names, or random ones.

Example: python -m benchmarks.fields.curve --workdir=runs/curve 5 10 30 100 304
"""

import argparse
import csv
import io
import random
import statistics
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from layoutlm_jax import files
from layoutlm_jax.configs import own_documents
from layoutlm_jax.tasks.train import run_experiment

_DRAWN_THRICE = 30


def run(
    header: list[str], rows: Sequence[list[str]], workdir: Path, suggests: bool
) -> dict[str, Any]:
    """With the config's defaults: it is told neither the order of dates nor any check."""
    content = io.StringIO()
    csv.writer(content).writerows([header, *rows])
    files.write_file(workdir / "examples.csv", content.getvalue())
    config = own_documents.get_config()
    config.data.dir, config.data.values_csv = (
        files.data_dir("fcc-invoices"),
        str(workdir / "examples.csv"),
    )
    config.runtime.suggest_from *= suggests
    start = time.process_time()
    return run_experiment(config, workdir) | {"seconds": time.process_time() - start}


def line(name: str, runs: Sequence[dict[str, Any]]) -> str:
    sure = [row for each in runs for row in each["coverage"] if row["threshold"] == 0.9]
    cells = [
        name,
        f"{statistics.fmean(each['accuracy'] for each in runs):.1%}",
        ", ".join(f"{each['accuracy']:.1%}" for each in runs),
        ", ".join(f"{row['accuracy']:.1%} of {row['fields']}" for row in sure),
        f"{statistics.fmean(each['seconds'] for each in runs):.0f} s",
    ]
    return f"| {' | '.join(cells)} |"


def main(sizes: Sequence[int], workdir: Path, suggested: int) -> None:
    with Path(files.data_dir("fcc-invoices"), "train.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    by_name = {row[0]: row for row in rows}
    print("| Examples | Right | Each draw | Right at 0.9 or more | CPU, with scoring |")
    print("|---|---|---|---|---|")
    for size in sizes:
        results: dict[str, list[dict[str, Any]]] = {}
        for draw in range(3 if size <= _DRAWN_THRICE else 1):
            drawn, place = random.Random(draw).sample(rows, len(rows)), workdir / f"{size}-{draw}"
            first = run(header, drawn[:size], place / "first", bool(suggested))
            results.setdefault(str(size), []).append(first)
            named = [by_name[Path(name).name] for name in first.get("check_next", ())]
            for how, more in (("named", named), ("random", drawn[size:])) if suggested else ():
                scores = run(header, [*drawn[:size], *more[:suggested]], place / how, False)
                results.setdefault(f"{size} + {suggested} {how}", []).append(scores)
        print("\n".join(line(name, runs) for name, runs in results.items()), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="+", type=int)
    parser.add_argument("--workdir", type=Path, required=True)
    parser.add_argument("--suggested", type=int, default=0)
    main(**vars(parser.parse_args()))
