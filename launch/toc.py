"""Prints the outline of a PDF or a scan: its titles, with their levels and pages, or its sections.

Example: layoutlm-jax toc report.pdf --bookmarks=report-with-bookmarks.pdf
         layoutlm-jax toc report.pdf --sections --format=json
"""

import dataclasses
import json
from collections.abc import Sequence

from layoutlm_jax.launch import cli
from layoutlm_jax.tasks.toc import outline
from layoutlm_jax.titles import markdown
from layoutlm_jax.titles.sections import sections


def main(arguments: Sequence[str]) -> None:
    parser = cli.parser("toc", __doc__)
    add = parser.add_argument
    add("file", metavar="FILE", help="a PDF, a picture or OCR output")
    add("--sections", action="store_true", help="give each title with its text and its pages")
    add("--format", choices=("markdown", "json"), default="markdown")
    add("--bookmarks", metavar="OUT.pdf", help="also save a copy with the outline as its bookmarks")
    add("--model", metavar="DIR", help="a title model or its run; none is needed")
    add("--language", default="eng", help="of scans, as Tesseract's deu or eng+fra")
    options = parser.parse_args(arguments)
    blocks, entries = outline(options.file, options.model, options.bookmarks, options.language)
    if options.sections:
        found = sections(blocks, entries)
        rows, text = list(map(dataclasses.asdict, found)), markdown.of_sections(found)
    else:
        rows = [{"title": e.title, "level": e.level, "page": e.page} for e in entries.values()]
        text = markdown.of_outline(list(entries.values()))
    if options.format == "json":
        print(json.dumps(rows, indent=2, ensure_ascii=False))
    elif text:
        print(text)


if __name__ == "__main__":
    cli.run(main)
