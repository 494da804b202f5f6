"""Writes a generated payslip, invoice and report as PDFs, and shows the fields that a model finds.

Example: python -m layoutlm_jax.launch.demo --model=runs/quickstart/tagger/model runs/samples
"""

from collections.abc import Sequence

import layoutlm_jax
from layoutlm_jax.data_pipelines.synthetic.documents import KINDS, generate
from layoutlm_jax.data_pipelines.synthetic.pdf import write_pdf
from layoutlm_jax.data_pipelines.synthetic.reports import write_report
from layoutlm_jax.extraction.result import Extraction
from layoutlm_jax.launch import cli

# No split of the generated data has this seed, so these firms are new to a model trained on it.
SEED = 1


def main(arguments: Sequence[str]) -> None:
    parser = cli.parser("demo", __doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("folder")
    options = parser.parse_args(arguments)
    extractor = layoutlm_jax.load(options.model)
    for kind in KINDS:
        write_pdf(generate(SEED, 0, kind), f"{options.folder}/{kind}.pdf")
        print(listing(extractor.extract(f"{options.folder}/{kind}.pdf")))
    write_report(f"{options.folder}/report.pdf")


def listing(result: Extraction) -> str:
    fields = [
        f"  {field.label:32}{field.value or field.text:32}{field.confidence:5.0%}"
        for field in result.fields
    ]
    checks = [
        f"  {'passed' if check.passed else 'FAILED'}: {check.name}"
        for check in result.checks
        if check.passed is not None
    ]
    return "\n".join([result.file, *fields, *checks, ""])


if __name__ == "__main__":
    cli.run(main)
