"""What tagging runs get wrong, by kind, and their F1 with every group counting the same.

Example: python -m benchmarks.errors runs/best/*/ --show=60
"""

import argparse
import collections
import random
import re
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

from layoutlm_jax.document import Document, Page, Span
from layoutlm_jax.evaluation import predictions, scores
from layoutlm_jax.evaluation.metrics import Counts
from layoutlm_jax.launch import cli


class Error(NamedTuple):
    kind: str
    side: str
    document: Document
    span: Span


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--show", type=int, default=0, help="print a random sample of the errors")
    options = parser.parse_args(arguments)
    runs = [predictions.read(run / "predictions.jsonl") for run in options.runs]
    errors = [error for run in runs for document in run for error in _errors(document)]

    for error in random.Random(0).sample(errors, min(options.show, len(errors))):
        print(_in_context(error))
    counts = collections.Counter((error.kind, error.side) for error in errors)
    rows = []
    for kind, count in collections.Counter(error.kind for error in errors).most_common():
        stray, missed = (counts[kind, side] / len(runs) for side in ("stray", "missed"))
        rows.append([kind, round(stray), round(missed), f"{count / len(errors):.0%}"])
    print(tabulate(rows, ["Kind", "Stray, a run", "Missed, a run", "Share"], "github"))
    means = [100 * statistics.mean(_f1_by_group(run)) for run in runs]
    each = ", ".join(f"{mean:.2f}" for mean in means)
    print(
        f"\nMean F1 over {len(_f1_by_group(runs[0]))} groups: {statistics.mean(means):.2f} ({each})"
    )


def _f1_by_group(documents: Sequence[Document]) -> list[float]:
    totals: dict[str, Counts] = collections.defaultdict(Counts)
    for document in documents:
        totals[document.group] += scores.count(document)
    return [counts.ratios()["f1"] for counts in totals.values() if counts.gold or counts.predicted]


def _errors(document: Document) -> Iterator[Error]:
    (page,) = document.pages
    sides = (("stray", page.predicted, page.gold), ("missed", page.gold, page.predicted))
    for side, spans, others in sides:
        for span in spans:
            if span[:3] not in {other[:3] for other in others}:
                yield Error(_kind(page, span, others), side, document, span)


def _kind(page: Page, span: Span, others: Sequence[Span]) -> str:
    """How a span that only one side has relates to the other side's spans."""
    touching = [other for other in others if other.start < span.end and span.start < other.end]
    alike = [other for other in others if other.label == span.label]
    if any(other.label == span.label for other in touching):
        return "The right place, with other edges"
    if _digits(page, span) in {_digits(page, other) for other in alike}:
        return "The right value, at another place"
    if touching:
        return "The right place, with another label"
    return "Another value" if alike else "The label is on one side only"


def _digits(page: Page, span: Span) -> str:
    return re.sub(r"\D", "", page.text(span))


def _in_context(error: Error) -> str:
    """The span's row, then the rows of the other side's spans with its label."""
    (page,), span = error.document.pages, error.span
    others = page.gold if error.side == "stray" else page.predicted
    related = [x for x in others if x.label == span.label or x.start == span.start]
    rows = "".join(f"\n      not {other.label}: {_row(page, other)}" for other in related)
    return f"{error.document.id} {error.side} {span.label}: {_row(page, span)}{rows}"


def _row(page: Page, span: Span) -> str:
    _, top, _, bottom = page.box(span)
    middles = page.boxes[:, 1::2].mean(axis=1)
    level = [index for index, middle in enumerate(middles) if top <= middle <= bottom]
    return " ".join(
        f"[{page.words[index]}]" if span.start <= index < span.end else page.words[index]
        for index in sorted(level, key=lambda index: page.boxes[index, 0])
    )


if __name__ == "__main__":
    cli.run(main)
