"""Reproduces the paper's tables: pre-trains each depth on DocILE, then fine-tunes it and the
released model on DocILE and PAYSLIPS. Run it again to continue.

Example: layoutlm-jax reproduce --workdir=runs/paper
"""

import functools
from collections.abc import Sequence

from layoutlm_jax.launch import cli, sweep
from layoutlm_jax.tasks.reproduce import reproduce


def main(arguments: Sequence[str]) -> None:
    parser = cli.parser("reproduce", __doc__)
    parser.add_argument("--workdir", required=True, metavar="DIR")
    parser.add_argument("--seeds", type=int, default=100, metavar="N", help="default: 100")
    parser.add_argument(
        "--layers",
        type=int,
        nargs="+",
        default=[12, 6, 2, 1],
        metavar="N",
        help="default: 12 6 2 1",
    )
    stages = {"pretrain": "docile", "docile": "docile_ner", "payslips": "payslips"}
    for stage, name in stages.items():
        parser.add_argument(f"--{stage}", default=name, metavar="CONFIG", help=f"default: {name}")
    sweep.add_slurm_option(parser)
    options = parser.parse_args(arguments)
    data_sets = {"DocILE": options.docile, "PAYSLIPS": options.payslips}
    array = functools.partial(sweep.job_array, options.slurm)
    print(
        reproduce(
            options.workdir, options.pretrain, data_sets, options.layers, options.seeds, array
        )
    )


if __name__ == "__main__":
    cli.run(main)
