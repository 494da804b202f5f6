"""Writes the tables and plots of a run or a sweep into its folder `report`, and prints the tables.

Example: layoutlm-jax report runs/depth
"""

from collections.abc import Sequence

from layoutlm_jax.analysis.report import write_report
from layoutlm_jax.launch import cli


def main(arguments: Sequence[str]) -> None:
    parser = cli.parser("report", __doc__)
    parser.add_argument("folder", help="made by `train` or `sweep`; a sweep may be unfinished")
    tables = write_report(parser.parse_args(arguments).folder)
    print("\n\n".join(table.markdown() for table in tables))


if __name__ == "__main__":
    cli.run(main)
