"""Outlines against the bookmarks of real filings, which `toc` does not read.

Example: python -m benchmarks.titles_outlines
         python -m benchmarks.titles_outlines --untagged --peer=outlines/ reports/
"""

import argparse
import collections
import dataclasses
import json
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from tabulate import tabulate

from layoutlm_jax.configs import base
from layoutlm_jax.titles import bookmarks, contents, outline_scores, reading, structure
from layoutlm_jax.titles.blocks import Block, Entry, letters
from layoutlm_jax.titles.outline_scores import OutlineCounts

FOLDERS = [Path(base.data_dir(f"titles/{name}")) for name in ("bookmarked", "nested")]


class Filing(NamedTuple):
    name: str
    blocks: list[Block]
    gold: list[Entry]


def read(path: Path, *, tags: bool = True) -> Filing:
    """The true outline is that of the bookmarks whose words are printed on their page."""
    if tags:
        blocks = reading.read_blocks(path)
    else:
        with mock.patch.object(structure, "headings", lambda c: [(0, 0)] * len(c.word_runs)):
            blocks = reading.read_blocks(path)
    printed: dict[int, str] = collections.defaultdict(str)
    for block in blocks:
        printed[block.page] += letters(block.text)
    marks = bookmarks.read(path)
    kept = {
        i for i, m in enumerate(marks) if letters(m.title) and letters(m.title) in printed[m.page]
    }
    levels = {-1: 0}
    for index, parent in enumerate(outline_scores.parents(marks, kept)):
        levels[index] = levels[parent] + 1
    return Filing(path.stem, blocks, [marks[i]._replace(level=levels[i]) for i in sorted(kept)])


def read_all(paths: Sequence[Path], *, tags: bool = True) -> list[Filing]:
    found = [pdf for path in paths for pdf in (sorted(path.glob("*.pdf")) or [path])]
    return [filing for filing in (read(path, tags=tags) for path in found) if filing.gold]


def report(method: str, filings: Sequence[Filing], outlines: Mapping[str, list[Entry]]) -> None:
    rows = [
        (
            filing.name,
            outline_scores.count(filing.gold, outlines[filing.name]),
            filing.blocks[-1].page,
            outline_scores.fintoc(filing.gold, outlines[filing.name]),
        )
        for filing in filings
        if filing.name in outlines
    ]
    _, counts, pages, fintoc = zip(*rows, strict=True)
    rows.append(("All", sum(counts, OutlineCounts()), sum(pages), statistics.mean(fintoc)))
    headers = ["File", "Bookmarks", "Found", "Right parent", "Stray", "Titles a page", "FinTOC"]
    cells = [_cells(*row) for row in rows]
    print(f"\n{method}\n\n{tabulate(cells, headers, 'github', disable_numparse=True)}", flush=True)


def _cells(name: str, counts: OutlineCounts, pages: int, fintoc: float) -> list:
    gold, predicted, *right = dataclasses.astuple(counts)
    shares = (f"{count} ({count / gold:.1%})" for count in right)
    return [name, gold, *shares, counts.stray, f"{predicted / pages:.2f}", f"{100 * fintoc:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", default=FOLDERS, type=Path, help="PDFs or folders")
    parser.add_argument("--untagged", action="store_true", help="as if the files had no tags")
    parser.add_argument(
        "--peer", type=Path, action="append", default=[], help="a folder of outlines as NAME.json"
    )
    options = parser.parse_args()
    filings = read_all(options.paths, tags=not options.untagged)
    report("toc", filings, {filing.name: contents.outline(filing.blocks) for filing in filings})
    for folder in options.peer:
        saved = {path.stem: json.loads(path.read_text()) for path in folder.glob("*.json")}
        outlines = {name: [Entry(**row) for row in rows] for name, rows in saved.items()}
        report(folder.name, filings, outlines)


if __name__ == "__main__":
    main()
