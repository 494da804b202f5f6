"""Training many seeds of a config and its variations, here or as a Slurm job array."""

from collections.abc import Callable, Sequence

from etils import epath
from ml_collections import ConfigDict

from layoutlm_jax import files
from layoutlm_jax.analysis.report import write_report
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.tasks import slurm, sweep_plan
from layoutlm_jax.tasks.prepare import prepare


def sweep(
    config: ConfigDict,
    workdir: files.PathLike,
    seeds: int,
    vary: Sequence[str] = (),
    array: slurm.JobArray | None = None,
    index: int | None = None,
    *,
    show: Callable[[str], object],
) -> None:
    """Does or submits the unfinished runs; with `index`, only that one. `show` gets the results."""
    folder = files.absolute(workdir)
    jobs = sweep_plan.plan(config, folder, seeds, vary)
    if index is None and array and not all(job.is_done for job in jobs):
        show(_submit(jobs, array, folder))
        return
    if index is not None and not 0 <= index < len(jobs):
        raise LayoutLMError(f"The sweep has runs 0 to {len(jobs) - 1}, not {index}.")
    failed = sweep_plan.carry_out(jobs if index is None else [jobs[index]])
    done = [job.is_done for job in jobs]
    if any(done) if index is None else all(done):
        show(f"{write_report(folder)[0].markdown()}\n\nReport: {folder / 'report' / 'report.md'}")
    if failed:
        raise LayoutLMError(
            f"{len(failed)} of {len(jobs)} runs failed, the first in {failed[0].run.path}. "
            "The causes are above. The same command tries those runs again."
        )


def _submit(jobs: Sequence[sweep_plan.Job], array: slurm.JobArray, folder: epath.Path) -> str:
    # Prepared here, so that a wrong path fails before the queue, and no GPU waits for files.
    distinct = {(job.config.data.to_json(), job.config.model.init): job.config for job in jobs}
    for config in distinct.values():
        prepare(config)
    pending = [index for index, job in enumerate(jobs) if not job.is_done]
    job_id = slurm.submit(array, pending, folder / "logs")
    return f"Submitted {len(pending)} runs as job {job_id}. The last to finish writes the report."
