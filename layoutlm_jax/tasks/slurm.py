"""Submitting a command as a Slurm job array."""

import itertools
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from etils import epath

from layoutlm_jax import files
from layoutlm_jax.errors import LayoutLMError


class JobArray(NamedTuple):
    """`script` runs `command --index=N`. `options` are sbatch's."""

    script: str
    command: Sequence[str]
    options: str


def submit(array: JobArray, indices: Sequence[int], logs: epath.Path) -> str:
    """Returns the job's id. No shell reads the options or the command, so their text stays text."""
    if not shutil.which("sbatch"):
        raise LayoutLMError("sbatch is not on the PATH. Use a Slurm login node, or drop --slurm.")
    if files.is_remote(logs):
        raise LayoutLMError("Slurm cannot log to a bucket. Choose a --workdir on a shared disk.")
    try:
        own_options = shlex.split(array.options)
    except ValueError as error:
        raise LayoutLMError(f"--slurm: {error}. Quote the options as for sbatch.") from error
    logs.mkdir(parents=True, exist_ok=True)
    output = f"{str(logs).replace('%', '%%')}/%A_%a.log"
    ours = [f"--array={_ranges(indices)}", f"--output={output}"]
    result = subprocess.run(
        ["sbatch", "--parsable", *ours, *own_options, array.script, *array.command],
        capture_output=True,
        text=True,
    )
    if result.returncode:
        raise LayoutLMError(f"sbatch refused the job: {result.stderr.strip()}\nCheck --slurm.")
    return result.stdout.strip().partition(";")[0]


def _ranges(indices: Sequence[int]) -> str:
    """0, 1, 2 and 5 as 0-2,5."""
    stretches = itertools.groupby(enumerate(indices), lambda pair: pair[1] - pair[0])
    runs = ([index for _, index in stretch] for _, stretch in stretches)
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
