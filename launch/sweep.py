"""Trains many seeds of a config and its variations, and reports on them. Run it again to continue.

Example: layoutlm-jax sweep --config=payslips --workdir=runs/depth --seeds=8 \\
             --vary=model.num_layers=12,6,2,1
"""

import argparse
import sys
from collections.abc import Sequence

from etils import epath

from layoutlm_jax import files
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation.report import write_report
from layoutlm_jax.launch import cli, config_flags, slurm, sweep_plan
from layoutlm_jax.launch.experiments import experiment


def main(arguments: Sequence[str]) -> None:
    parser = cli.parser("sweep", __doc__)
    parser.add_argument("--workdir", required=True, metavar="DIR")
    parser.add_argument("--seeds", required=True, type=int, metavar="N", help="from config.seed up")
    parser.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="FIELD=A,B",
        help="values to try; repeat it to try every combination",
    )
    add_slurm_option(parser)
    parser.add_argument("--index", type=int, help=argparse.SUPPRESS)  # Set by the array's script.
    options, config = config_flags.parse(parser, arguments)
    workdir = files.absolute(options.workdir)
    jobs = sweep_plan.plan(config, workdir, options.seeds, options.vary)

    if options.index is not None:
        if not 0 <= options.index < len(jobs):
            raise LayoutLMError(f"The sweep has runs 0 to {len(jobs) - 1}, not {options.index}.")
        failed = sweep_plan.carry_out([jobs[options.index]])
        if all(job.is_done for job in jobs):
            _report(workdir)
    elif options.slurm is not None and not all(job.is_done for job in jobs):
        return _submit(jobs, arguments, options.slurm, workdir)
    else:
        failed = sweep_plan.carry_out(jobs)
        if any(job.is_done for job in jobs):
            _report(workdir)
    if failed:
        raise LayoutLMError(
            f"{len(failed)} of {len(jobs)} runs failed, the first in {failed[0].run.path}. "
            "The causes are above. The same command tries those runs again."
        )


def add_slurm_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--slurm",
        nargs="?",
        const="",
        metavar="OPTIONS",
        help='submit a job array, with these sbatch options: --slurm="--gres=gpu:1 --time=60"',
    )


def _submit(
    jobs: Sequence[sweep_plan.Job], arguments: Sequence[str], options: str, workdir: epath.Path
) -> None:
    # Once, here: a wrong path then fails before the queue, and no GPU waits for records.
    for config in {job.config.data.to_json(): job.config for job in jobs}.values():
        experiment(config.task).describe(config)
    command = [sys.executable, "-m", "layoutlm_jax.launch.sweep", *arguments]
    pending = [index for index, job in enumerate(jobs) if not job.is_done]
    job_id = slurm.submit_array(command, pending, options, workdir / "logs")
    print(f"Submitted {len(pending)} runs as job {job_id}. The last to finish writes the report.")


def _report(workdir: epath.Path) -> None:
    print(write_report(workdir)[0].markdown())
    print(f"\nReport: {workdir / 'report' / 'report.md'}")


if __name__ == "__main__":
    cli.run(main)
