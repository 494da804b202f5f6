"""Gets typed, checked fields out of PDFs, scans and OCR files, or folders of them.

Example: layoutlm-jax extract --model=runs/payslips/model payslips/ --output=fields.csv
Example: layoutlm-jax extract --fields=invoice invoices/
"""

import sys
from collections.abc import Sequence

from layoutlm_jax.launch import cli
from layoutlm_jax.parsing import dates, local_amounts
from layoutlm_jax.tasks.extract import FORMATS, extract_files


def main(arguments: Sequence[str]) -> int:
    parser = cli.parser("extract", __doc__)
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a document, or a folder of them")
    finder = parser.add_mutually_exclusive_group(required=True).add_argument
    finder("--model", metavar="DIR", help="the model folder of a training run")
    finder("--fields", metavar="NAMES", help="with no model: invoice, or 'due date:date,customer'")
    add("--format", choices=FORMATS, help="default: as --output ends, or else JSON Lines")
    add("--output", metavar="PATH", help="default: standard output; a stopped run resumes")
    add("--per-page", action="store_true", help="take each page as a document of its own")
    add("--date-order", choices=dates.ORDERS, help="for documents whose own dates do not tell")
    add("--negative-mark", choices=local_amounts.MARKS, help="the one that stands for a minus")
    add("--language", default="eng", help="of scans and of dates, as Tesseract's deu or eng+rus")
    add("--dtype", choices=("float32", "bfloat16"), default="float32", help="of the matmuls")
    options = vars(parser.parse_intermixed_args(arguments))
    failed, files = extract_files(form=options.pop("format"), **options)
    if failed:
        print(f"{failed} of {files} files could not be read.", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    cli.run(main)
