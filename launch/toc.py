"""Prints the outline of a PDF: its titles, with their levels and pages.

Example: layoutlm-jax toc report.pdf --bookmarks=report-with-bookmarks.pdf
"""

import json
import logging
from collections.abc import Sequence

from layoutlm_jax import files
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.launch import cli

log = logging.getLogger("layoutlm_jax.toc")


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
    if options.bookmarks and files.absolute(options.bookmarks) == files.absolute(options.file):
        raise LayoutLMError(
            f"--bookmarks would overwrite {options.file}. Name a new file for the copy."
        )

    from layoutlm_jax.titles import bookmarks, contents
    from layoutlm_jax.titles.saved import TitleModel

    detect = TitleModel.load(options.model).detect if options.model else contents.by_typography
    entries = contents.outline(contents.read_blocks(options.file), detect)
    if not entries:
        log.warning("%s: found no titles.", options.file)
    if options.bookmarks:
        bookmarks.write(options.file, entries, options.bookmarks)
    if options.format == "json":
        listed = [
            {"title": entry.title, "level": entry.level, "page": entry.page} for entry in entries
        ]
        print(json.dumps(listed, indent=2, ensure_ascii=False))
    elif entries:
        print(contents.as_markdown(entries))


if __name__ == "__main__":
    cli.run(main)
