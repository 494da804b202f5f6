"""Outlines against the bookmarks of real reports: by typography, and leaving one report out.

Example: python -m benchmarks.titles_outlines
"""

import argparse
import collections
import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from layoutlm_jax.configs import titles_from_pdfs
from layoutlm_jax.data_pipelines.titles import bookmarked, splits
from layoutlm_jax.titles import bookmarks, contents, forest
from layoutlm_jax.titles.contents import Entry


def row(name: str, marks: Sequence[Entry], entries: Sequence[Entry], pages: int) -> tuple[str, int]:
    pairs = bookmarks.match(marks, [(entry.page, entry.title) for entry in entries])
    levels = [(marks[mark].level, entries[entry].level) for mark, entry in sorted(pairs.items())]
    offsets = collections.Counter(theirs - ours for theirs, ours in levels)
    steps = [np.sign(b[0] - a[0]) == np.sign(b[1] - a[1]) for a, b in itertools.pairwise(levels)]
    shares = (
        len(pairs) / len(marks),
        len(pairs) / len(entries),
        offsets[0] / len(pairs),
        max(offsets.values()) / len(pairs),
        np.mean(steps),
    )
    cells = [name, f"{len(pairs)} of {len(marks)}", *(f"{share:.1%}" for share in shares)]
    return f"| {' | '.join(cells)} | {len(entries) / pages:.1f} |", len(pairs)


def main() -> None:
    config = titles_from_pdfs.get_config()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", default=config.data.dir, type=Path)
    paths = sorted(parser.parse_args().folder.glob("*.pdf"))
    blocks = {path: contents.read_blocks(path) for path in paths}
    marks = {path: bookmarks.read(path) for path in paths}
    labelled = [b for path in paths for b in bookmarked.label(blocks[path], marks[path], path.name)]

    def without(path: Path) -> contents.Detector:
        others = [b for b in labelled if b.document != path.name and not b.in_doubt]
        return forest.fit(others, splits.folds(others), trees=config.model.trees, seed=0).detect

    methods = {"Typography": lambda _: contents.by_typography, "Trained on the others": without}
    for method, detector in methods.items():
        print(f"\n{method}\n")
        print("| Report | Found | Recall | Precision | Level | Level, shifted | Steps | A page |")
        print("|---" * 8 + "|")
        found = 0
        for path in paths:
            entries = contents.outline(blocks[path], detector(path))
            line, count = row(path.stem, marks[path], entries, blocks[path][-1].page)
            found += count
            print(line)
        total = sum(map(len, marks.values()))
        print(f"| All | {found} of {total} | {found / total:.1%} | | | | | |")


if __name__ == "__main__":
    main()
