"""Requests from 16 threads against `extract` on the same files: answers, throughput and memory.

Example: python -m benchmarks.service.load --model=runs/own_documents/model --folder=invoices

Neither side's start counts: the command's time for a few files is taken off its time for those and
the measured ones. The clients run on the same cores as the service.
"""

import argparse
import concurrent.futures
import http.client
import itertools
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import httpx

from benchmarks.service import running
from layoutlm_jax.readers import formats

THREADS, WARM_UP = 16, 16


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--fields", default="invoice", help="if there is no --model")
    parser.add_argument("--folder", help="of documents, used in turn; default: generated invoices")
    parser.add_argument("--requests", type=int, default=300)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    flag = (
        f"--model={Path(options.model).resolve()}"
        if options.model
        else f"--fields={options.fields}"
    )
    with tempfile.TemporaryDirectory() as name:
        files = _files(Path(name), options.folder, WARM_UP + options.requests)
        _compare(flag, files, options.rounds)


def _files(folder: Path, source: str | None, count: int) -> list[Path]:
    if source:
        given = zip(range(count), itertools.cycle(formats.find_files([source])))
        return [Path(shutil.copy(path, folder / f"{n}{path.suffix}")) for n, path in given]
    paths = [folder / f"{index}.pdf" for index in range(count)]
    for index, path in enumerate(paths):
        path.write_bytes(running.invoice(index))
    return paths


def _compare(flag: str, files: Sequence[Path], rounds: int) -> None:
    few, measured, ratios = files[:WARM_UP], files[WARM_UP:], []
    with running.service(flag, cwd=files[0].parent) as (process, client):
        _requests(client, few)  # It also fills the cache of compiled programs for the command.
        print(f"After {len(few)} requests: {_megabytes(process.pid):.0f} MB with its readers")
        for _ in range(rounds):
            (start, _), (whole, expected) = _command(flag, few), _command(flag, files)
            seconds, answers = _requests(client, measured)
            same = sum(a == b for a, b in zip(answers, expected[WARM_UP:], strict=True))
            ratios.append((whole - start) / seconds)
            print(
                f"extract {len(measured) / (whole - start):.1f} files/s, service "
                f"{len(measured) / seconds:.1f} files/s; {same} of {len(measured)} answers are "
                f"the same; {_megabytes(process.pid):.0f} MB with its readers",
                flush=True,
            )
    print(f"The service has {statistics.median(ratios):.0%} of the command's throughput (median).")


def _command(flag: str, files: Sequence[Path]) -> tuple[float, list[Any]]:
    arguments = [sys.executable, str(running.LAUNCH / "extract.py"), flag, *(x.name for x in files)]
    start = time.perf_counter()
    lines = subprocess.run(arguments, cwd=files[0].parent, capture_output=True).stdout
    return time.perf_counter() - start, [*map(json.loads, lines.splitlines())]


def _requests(client: httpx.Client, files: Sequence[Path]) -> tuple[float, list[Any]]:
    """Built beforehand and sent by the plainest client, to leave the cores to the service."""

    def send(request: httpx.Request) -> bytes:
        connection = http.client.HTTPConnection(request.url.host, request.url.port)
        connection.request("POST", "/extract", request.read(), dict(request.headers))
        answer = connection.getresponse().read()
        connection.close()
        return answer

    parts = ({"file": (path.name, path.read_bytes())} for path in files)
    requests = [client.build_request("POST", "/extract", files=part) for part in parts]
    with concurrent.futures.ThreadPoolExecutor(THREADS) as threads:
        start = time.perf_counter()
        answers = list(threads.map(send, requests))
    return time.perf_counter() - start, [*map(json.loads, answers)]


def _megabytes(pid: int) -> float:
    """Resident, with all that it has started."""
    own = int(Path(f"/proc/{pid}/status").read_text().partition("VmRSS:")[2].split()[0]) / 1024
    lists = (path.read_text().split() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    return own + sum(_megabytes(int(child)) for children in lists for child in children)


if __name__ == "__main__":
    main()
