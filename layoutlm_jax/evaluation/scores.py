"""Entity-level precision, recall and F1. An entity is right if its label and its words are."""

import collections
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tabulate import tabulate

from layoutlm_jax.document import Document, Structure
from layoutlm_jax.evaluation.metrics import Counts


def count_labels(document: Document, strict: bool = False) -> dict[str, Counts]:
    """`strict` leaves out entities that open with I-, as seqeval's strict IOB2 mode does."""

    def entities(structure: Structure) -> set[tuple[Any, ...]]:
        return {
            (runs[0].span.label, *((page, span.start, span.end) for page, span in runs))
            for runs in structure.entities
            if runs[0].span.well_formed or not strict
        }

    gold, predicted = entities(document.gold_structure()), entities(document.predicted_structure())
    counts: dict[str, Counts] = collections.defaultdict(Counts)
    for entity in gold | predicted:
        found, wanted = int(entity in predicted), int(entity in gold)
        counts[entity[0]] += Counts(found * wanted, found, wanted)
    return counts


def count(document: Document) -> Counts:
    return sum(count_labels(document).values(), Counts())


def score(documents: Iterable[Document]) -> dict[str, Any]:
    """Micro-averaged and per-label scores, with the strict ones under "strict"."""
    every = list(documents)
    pages = sum(len(document.pages) for document in every)
    return {**_summary(every, False), "strict": _summary(every, True), "pages": pages}


def _summary(documents: Sequence[Document], strict: bool) -> dict[str, Any]:
    totals: dict[str, Counts] = collections.defaultdict(Counts)
    for document in documents:
        for label, counts in count_labels(document, strict).items():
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
