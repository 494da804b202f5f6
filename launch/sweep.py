"""Trains many seeds of a config and its variations, and reports on them. Run it again to continue.

Example: layoutlm-jax sweep --config=payslips --workdir=runs/depth --seeds=8 \\
             --vary=model.num_layers=12,6,2,1
"""

import argparse
import importlib.resources
import sys
from collections.abc import Sequence

from layoutlm_jax.launch import cli, config_flags
from layoutlm_jax.tasks.slurm import JobArray
from layoutlm_jax.tasks.sweep import sweep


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
    array = job_array(options.slurm, arguments)
    sweep(config, options.workdir, options.seeds, options.vary, array, options.index, show=print)


def add_slurm_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--slurm",
        nargs="?",
        const="",
        metavar="OPTIONS",
        help='submit a job array, with these sbatch options: --slurm="--gres=gpu:1 --time=60"',
    )


def job_array(options: str | None, arguments: Sequence[str]) -> JobArray | None:
    """Jobs that each run this command with these arguments, if --slurm was given."""
    script = str(importlib.resources.files("layoutlm_jax.launch") / "jobs" / "sweep.sbatch")
    command = [sys.executable, "-m", "layoutlm_jax.launch.sweep", *arguments]
    return None if options is None else JobArray(script, command, options)


if __name__ == "__main__":
    cli.run(main)
