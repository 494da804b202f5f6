"""Entity-level precision, recall and F1. An entity is right if its label and its words are."""

import collections
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tabulate import tabulate

from layoutlm_jax.document import Document, Page, Span
from layoutlm_jax.evaluation.metrics import Counts


def count_labels(page: Page, strict: bool = False) -> dict[str, Counts]:
    """`strict` leaves out entities that open with I-, as seqeval's strict IOB2 mode does."""

    def entities(each: Iterable[Sequence[Span]]) -> set[tuple[Any, ...]]:
        return {
            (runs[0].label, *(run[1:3] for run in runs))
            for runs in each
            if runs[0].well_formed or not strict
        }

    gold, predicted = entities(page.gold_entities()), entities([span] for span in page.predicted)
    counts: dict[str, Counts] = collections.defaultdict(Counts)
    for entity in gold | predicted:
        found, wanted = int(entity in predicted), int(entity in gold)
        counts[entity[0]] += Counts(found * wanted, found, wanted)
    return counts


def count_page(page: Page) -> Counts:
    return sum(count_labels(page).values(), Counts())


def score(documents: Iterable[Document]) -> dict[str, Any]:
    """Micro-averaged and per-label scores, with the strict ones under "strict"."""
    pages = [page for document in documents for page in document.pages]
    return {**_summary(pages, False), "strict": _summary(pages, True), "pages": len(pages)}


def _summary(pages: Sequence[Page], strict: bool) -> dict[str, Any]:
    totals: dict[str, Counts] = collections.defaultdict(Counts)
    for page in pages:
        for label, counts in count_labels(page, strict).items():
            totals[label] += counts
    per_label = {label: totals[label].ratios() for label in sorted(totals)}
    return {**sum(totals.values(), Counts()).ratios(), "per_label": per_label}


def format_scores(scores: Mapping[str, Any]) -> str:
    rows = [
        *scores["per_label"].items(),
        ("all (micro)", scores),
        ("all (strict)", scores["strict"]),
    ]
    return score_table(rows, ("precision", "recall", "f1"), "entities")


def score_table(
    rows: Sequence[tuple[str, Mapping[str, Any]]], names: Sequence[str], counted: str
) -> str:
    """The named scores in per cent, and then the support, under the heading `counted`."""
    cells = [
        [label, *(f"{100 * row[name]:.2f}" for name in names), f"{row['support']:,}"]
        for label, row in rows
    ]
    header = ["", *(name.replace("f1", "F1") for name in names), counted]
    align = ["left", *["right"] * (len(names) + 1)]
    return tabulate(cells, header, "plain", disable_numparse=True, colalign=align)
