"""Whether learning beats the rules of `toc`, at finding titles and at nesting them.

Each filing is outlined by models that were trained on the other filings' bookmarks, on generated
reports, or on both.

Example: python -m benchmarks.titles_learning
"""

import argparse
import collections
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from tabulate import tabulate

from benchmarks.titles_outlines import FOLDERS, Filing, read_all
from layoutlm_jax.data_pipelines.titles import bookmarked, house_styles
from layoutlm_jax.titles import bookmarks, contents, features, levels, outline_scores
from layoutlm_jax.titles.outline_scores import OutlineCounts

REPORTS, PAGES = 40, 10


class Lessons:
    """What one filing teaches, and what a model needs to outline it."""

    def __init__(self, filing: Filing) -> None:
        self.filing = filing
        labelled = bookmarked.label(filing.blocks, filing.gold, filing.name)
        self.inputs = features.matrix(features.ours, labelled)
        sure = np.array([not block.in_doubt for block in labelled])
        self.titles = self.inputs[sure], np.array([block.is_title for block in labelled])[sure]
        self.entries = contents.outline(filing.blocks)
        self.outline = levels.Outline(contents.titles(filing.blocks), filing.blocks)
        evidence, holds = zip(*self._pairs(), strict=True)
        self.pairs = np.array(evidence), np.array(holds)

    def _pairs(self) -> Iterator[tuple[list[float], bool]]:
        """Each title with each section that is open before it, and whether that one holds it."""
        gold, path = self.filing.gold, list[tuple[int, levels.Heading]]()
        found = bookmarks.match(gold, [(entry.page, entry.title) for entry in self.entries])
        for mark, entry in sorted(found.items()):
            heading = self.outline.headings[entry]
            for level, section in path:
                evidence: dict[str, float] = collections.defaultdict(float)
                for name, value in self.outline.evidence(section, heading):
                    evidence[name] += value
                yield [evidence[name] for name in levels.WEIGHTS], level < gold[mark].level
            path = [*(p for p in path if p[0] < gold[mark].level), (gold[mark].level, heading)]

    def with_learned_titles(self, others: Sequence["Lessons"]) -> OutlineCounts:
        trees = HistGradientBoostingClassifier(random_state=0)
        trees.fit(*map(np.concatenate, zip(*(other.titles for other in others), strict=True)))
        entries = contents.outline(self.filing.blocks, lambda _: trees.predict(self.inputs))
        return outline_scores.count(self.filing.gold, entries)

    def with_learned_levels(self, others: Sequence["Lessons"]) -> OutlineCounts:
        linear = LogisticRegression(C=10, fit_intercept=False, max_iter=500)
        linear.fit(*map(np.concatenate, zip(*(other.pairs for other in others), strict=True)))
        nested = self.outline.levels(dict(zip(levels.WEIGHTS, linear.coef_[0], strict=True)))
        entries = [e._replace(level=level) for e, level in zip(self.entries, nested, strict=True)]
        return outline_scores.count(self.filing.gold, entries)


def compare(filings: Sequence[Filing]) -> None:
    real = list(map(Lessons, filings))
    made = [Lessons(Filing("", *house_styles.report(PAGES, seed))) for seed in range(REPORTS)]
    results = {"Rules": [outline_scores.count(one.filing.gold, one.entries) for one in real]}
    for what in ("titles", "levels"):
        for source, bookmarks_, generated in (
            ("bookmarks", real, []),
            ("generated reports", [], made),
            ("both", real, made),
        ):
            results[f"{what.capitalize()} learned from {source}"] = [
                getattr(one, f"with_learned_{what}")(
                    [other for other in (*bookmarks_, *generated) if other is not one]
                )
                for one in real
            ]
    totals = {name: sum(counts, OutlineCounts()) for name, counts in results.items()}
    rows = [(name, c.gold, c.found, c.nested, c.stray) for name, c in totals.items()]
    print(tabulate(rows, ["Method", "Bookmarks", "Found", "Right parent", "Stray"], "github"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", default=FOLDERS, type=Path, help="PDFs or folders")
    compare(read_all(parser.parse_args().paths))


if __name__ == "__main__":
    main()
