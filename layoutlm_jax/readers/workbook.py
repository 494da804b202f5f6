"""A sheet of a workbook as CSV, so that one reader serves both."""

import functools
import json
import os
import subprocess
import sys
from pathlib import Path, PurePath

from etils import epath

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike, absolute, version

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_BYTES = 256 * 2**20  # Of a table: as a file, unpacked, and as text.
_OUR_SHEETS = ("values", "lines", "links")


def is_workbook(path: PathLike) -> bool:
    return PurePath(os.fspath(path)).suffix.lower() in SUFFIXES


def sheets(path: PathLike) -> dict[str, str]:
    """The names of the sheets of cells that are not hidden, by their lower case."""
    names = json.loads(_output(absolute(path), version(path)))
    return {name.strip().lower(): name for name in names}


def as_csv(path: PathLike, sheet: str) -> str:
    """That sheet, or else the first whose name gives it no other job."""
    names = sheets(path)
    fitting = sorted(names, key=lambda name: (name != sheet, name in _OUR_SHEETS))
    return _output(absolute(path), version(path), names[fitting[0]]) if fitting else ""


@functools.lru_cache(maxsize=6)  # A run reads its tables many times.
def _output(path: epath.Path, _version: object, *sheet: str) -> str:
    if path.stat().length > MAX_BYTES:
        raise LayoutLMError(f"{path} is over the limit of {MAX_BYTES >> 20} MB. Split it.")
    script = Path(__file__).with_name("workbook_process.py")
    done = subprocess.run(
        [sys.executable, "-P", script, str(MAX_BYTES), *sheet],
        input=path.read_bytes(),
        capture_output=True,
        check=False,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # Each thread's memory would count.
    )
    cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    if done.returncode < 0 or cause.startswith(("Cell limit", "MemoryError")):
        raise LayoutLMError(
            f"{path} takes too much memory or time to open. Delete any cell that lies far from "
            'the table (Ctrl+End goes there), or save it as "CSV UTF-8".'
        )
    if done.returncode:
        raise LayoutLMError(
            f'{path} is no readable workbook: {cause}. Save it again, or as "CSV UTF-8".'
        )
    return done.stdout.decode()
