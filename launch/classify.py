"""Tells the kind of each document, as JSON Lines, and can sort copies into a folder for each kind.

Example: layoutlm-jax classify --model=runs/own_kinds inbox/ --into=sorted
"""

import json
import sys
from collections.abc import Sequence

from layoutlm_jax.launch import cli
from layoutlm_jax.tasks.classify import UNSURE, classify_files


def main(arguments: Sequence[str]) -> int:
    parser = cli.parser("classify", __doc__)
    add = parser.add_argument
    add("paths", nargs="+", metavar="PATH", help="a document, or a folder of them")
    add("--model", required=True, metavar="DIR", help="a run of own_kinds, or its model folder")
    add("--into", metavar="DIR", help="copy each file to DIR/KIND; nothing is moved or replaced")
    add("--min-confidence", type=float, default=0.0, help=f"below this, copy to DIR/{UNSURE}")
    add("--language", default="eng", help="Tesseract's language for scans, such as deu or eng+fra")
    status = 0
    for line in classify_files(**vars(parser.parse_intermixed_args(arguments))):
        print(json.dumps(line, ensure_ascii=False).encode(errors="backslashreplace").decode())
        if "error" in line:
            print(f"error: {line['error']}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    cli.run(main)
