"""Writes a generated payslip, invoice and report as PDFs, to try `extract` and `toc` on.

Example: python -m layoutlm_jax.launch.samples runs/quickstart
"""

from collections.abc import Sequence

from layoutlm_jax.data_pipelines.generated.documents import generate
from layoutlm_jax.data_pipelines.generated.pdf import write_pdf
from layoutlm_jax.data_pipelines.titles.generated import write_report
from layoutlm_jax.launch import cli

# No split of the generated data has this seed, so these firms are new to a model trained on it.
SEED = 1


def main(arguments: Sequence[str]) -> None:
    parser = cli.parser("samples", __doc__)
    parser.add_argument("folder")
    folder = parser.parse_args(arguments).folder
    for kind in ("payslip", "invoice"):
        write_pdf(generate(SEED, 0, kind), f"{folder}/{kind}.pdf")
    write_report(f"{folder}/report.pdf")


if __name__ == "__main__":
    cli.run(main)
