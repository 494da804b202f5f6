"""Runs the review app, and extracts fields over HTTP with a model that stays loaded.

Example: layoutlm-jax serve --watch=inbox
Example: layoutlm-jax serve --model=runs/payslips/model
         curl -F file=@march.pdf http://127.0.0.1:8000/extract
"""

from collections.abc import Sequence

from layoutlm_jax.launch import cli
from layoutlm_jax.parsing import dates, local_amounts


def main(arguments: Sequence[str]) -> None:
    parser = cli.parser("serve", __doc__)
    add = parser.add_argument
    finder = parser.add_mutually_exclusive_group().add_argument
    finder("--model", metavar="DIR", help="a trained or exported model")
    finder("--fields", metavar="NAMES", help="with no model: invoice, or 'due date:date,customer'")
    add("--store", metavar="DIR", help="of the app's documents and values; default: review-store")
    add("--watch", metavar="DIR", help="take in the documents that appear in this folder")
    add("--train-config", default="own_documents", metavar="FILE", help="for the app's training")
    add("--port", type=int, default=8000, help="default: 8000; 0 takes any that is free")
    add("--host", default="127.0.0.1", help="any but loopback needs $LAYOUTLM_JAX_TOKEN")
    add("--allow-host", action="append", default=[], metavar="NAME", help="another name for it")
    add(
        "--timeout", type=float, default=120, metavar="SECONDS", help="to read a file; default: 120"
    )
    add("--date-order", choices=dates.ORDERS, default="", help="where a document does not tell")
    add("--negative-mark", choices=local_amounts.MARKS, default="", help="the one for a minus")
    add("--language", default="eng", help="of scans and of dates, as Tesseract's deu or eng+rus")
    add("--dtype", choices=("float32", "bfloat16"), default="float32", help="of the matmuls")
    options = parser.parse_args(arguments)

    # Imported late, since --help and the reading processes have no use for a web framework.
    from layoutlm_jax.tasks.serve import serve

    serve(**vars(options))


if __name__ == "__main__":
    cli.run(main)
