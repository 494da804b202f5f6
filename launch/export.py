"""Writes a model for ONNX Runtime, and reports how its values differ from the original's.

Example: layoutlm-jax export --model=runs/payslips/model --output=payslips-int8 payslips/
"""

from collections.abc import Sequence

from layoutlm_jax.launch import cli


def main(arguments: Sequence[str]) -> None:
    parser = cli.parser("export", __doc__)
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="documents to compare on; default: generated ones")
    add("--model", required=True, metavar="DIR", help="a training run, or its model folder")
    add("--output", required=True, metavar="DIR", help="a new folder, or that of an earlier export")
    add("--precision", choices=("int8", "float32"), default="int8", help="default: int8")
    add("--language", default="eng", help="of scans and of dates, as Tesseract's deu or eng+rus")
    options = vars(parser.parse_intermixed_args(arguments))

    from layoutlm_jax.tasks.export import export  # Late, since --help has no use for JAX.

    print(export(**options))


if __name__ == "__main__":
    cli.run(main)
