"""Prints the outline of a PDF: its titles, with their levels and pages.

Example: layoutlm-jax toc report.pdf --bookmarks=report-with-bookmarks.pdf
"""

import json
from collections.abc import Sequence

from layoutlm_jax.launch import cli
from layoutlm_jax.tasks.toc import outline
from layoutlm_jax.titles import contents


def main(arguments: Sequence[str]) -> None:
    parser = cli.parser("toc", __doc__)
    parser.add_argument("file", metavar="FILE.pdf")
    parser.add_argument(
        "--model", metavar="DIR", help="a title model or its run; typography alone by default"
    )
    parser.add_argument("--format", choices=("markdown", "json"), default="markdown")
    parser.add_argument(
        "--bookmarks", metavar="OUT.pdf", help="also save a copy with the outline as its bookmarks"
    )
    options = parser.parse_args(arguments)
    entries = outline(options.file, options.model, options.bookmarks)
    if options.format == "json":
        listed = [
            {"title": entry.title, "level": entry.level, "page": entry.page} for entry in entries
        ]
        print(json.dumps(listed, indent=2, ensure_ascii=False))
    elif entries:
        print(contents.as_markdown(entries))


if __name__ == "__main__":
    cli.run(main)
