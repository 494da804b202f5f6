"""One run of `extract`, from the start of its process to the end."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

THIS_CHECKOUT = Path(__file__).parents[2]


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float  # Of its largest process.


def measure(arguments: Sequence[object], checkout: Path = THIS_CHECKOUT) -> Measured:
    command = [sys.executable, *map(str, (checkout / "launch/extract.py", *arguments))]
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("extract failed")
    kilobytes = usage.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Measured(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, kilobytes / 1000)
