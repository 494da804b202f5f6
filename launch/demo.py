"""Shows the fields of a document, or of generated ones, as a short listing.

Examples:
  python -m layoutlm_jax.launch.demo --fields=invoice --document=bill.pdf runs/samples
  python -m layoutlm_jax.launch.demo --model=runs/quickstart/tagger/model runs/samples
"""

from collections.abc import Sequence

import layoutlm_jax
from layoutlm_jax import files
from layoutlm_jax.data_pipelines.synthetic import itemised
from layoutlm_jax.data_pipelines.synthetic.documents import KINDS, generate
from layoutlm_jax.data_pipelines.synthetic.pdf import write_pdf
from layoutlm_jax.data_pipelines.synthetic.reports import write_report
from layoutlm_jax.extraction.result import Extraction
from layoutlm_jax.launch import cli
from layoutlm_jax.review.writers import Writer

# No split of the generated data has this seed, so these firms are new to a model trained on it.
SEED = 1
_ROWS_SHOWN = 12


def main(arguments: Sequence[str]) -> None:
    parser = cli.parser("demo", __doc__)
    finder = parser.add_mutually_exclusive_group(required=True).add_argument
    finder("--model", help="reads a generated payslip and invoice; a report is written too")
    finder("--fields", help="reads --document with no model, and writes first.html")
    parser.add_argument("--document", help="a generated invoice by default")
    parser.add_argument("folder")
    options = parser.parse_args(arguments)
    if options.fields:
        _with_no_model(options.fields, options.document, options.folder)
        return
    extractor = layoutlm_jax.load(options.model)
    for kind in KINDS:
        write_pdf(generate(SEED, 0, kind), f"{options.folder}/{kind}.pdf")
        print(listing(extractor.extract(f"{options.folder}/{kind}.pdf")))
    write_report(f"{options.folder}/report.pdf")


def _with_no_model(fields: str, path: str | None, folder: str) -> None:
    extractor = layoutlm_jax.load(fields=fields)
    if not path:
        path = f"{folder}/sample.pdf"
        write_pdf(itemised.generate(SEED, 1, "invoice", language="en", items=5).document, path)
    result = extractor.extract(path)
    print(listing(result))
    writer = Writer("html", extractor.labels, False, extractor.schema)
    with files.replacing(f"{folder}/first.html") as draft, draft.open("wb") as stream:
        writer.write([writer.section(result)], stream)
    print(f"Open {folder}/first.html to see these on the page.\n")


def listing(result: Extraction) -> str:
    fields = [
        f"  {field.label:32}{field.value or field.text:32}{field.confidence:5.0%}"
        for field in result.fields
    ]
    rows = [
        f"  row {number:<3}" + " | ".join((x.value or x.text)[:40] for x in row.fields)
        for number, row in enumerate(result.rows[:_ROWS_SHOWN], 1)
    ]
    rows += [f"  ... {len(result.rows)} rows in all"] * (len(result.rows) > _ROWS_SHOWN)
    checks = [
        f"  {'passed' if check.passed else 'FAILED'}: {check.name}"
        for check in result.checks
        if check.passed is not None
    ]
    warnings = [f"  warning: {warning}" for warning in result.warnings]
    return "\n".join([result.file, *fields, *rows, *checks, *warnings, ""])


if __name__ == "__main__":
    cli.run(main)
