"""Submitting a command as a Slurm job array."""

import importlib.resources
import itertools
import shlex
import shutil
import subprocess
from collections.abc import Sequence

from etils import epath

from layoutlm_jax import files
from layoutlm_jax.errors import LayoutLMError


def submit_array(
    command: Sequence[str], indices: Sequence[int], options: str, logs: epath.Path
) -> str:
    """Runs `command --index=N` for each index, and returns the job's id.

    `options` are sbatch's. No shell reads them or the command, so any text in them stays text.
    """
    if not shutil.which("sbatch"):
        raise LayoutLMError("sbatch is not on the PATH. Use a Slurm login node, or drop --slurm.")
    if files.is_remote(logs):
        raise LayoutLMError("Slurm cannot log to a bucket. Choose a --workdir on a shared disk.")
    try:
        own_options = shlex.split(options)
    except ValueError as error:
        raise LayoutLMError(f"--slurm: {error}. Quote the options as for sbatch.") from error
    logs.mkdir(parents=True, exist_ok=True)
    script = importlib.resources.files("layoutlm_jax.launch") / "jobs" / "sweep.sbatch"
    output = f"{str(logs).replace('%', '%%')}/%A_%a.log"
    array = [f"--array={_ranges(indices)}", f"--output={output}"]
    result = subprocess.run(
        ["sbatch", "--parsable", *array, *own_options, str(script), *command],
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
