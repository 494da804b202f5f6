"""Entity-level precision, recall and F1. An entity is right if its label and both ends are."""

import collections
import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from layoutlm_jax.document import Document, Page, Span


@dataclasses.dataclass(frozen=True)
class Counts:
    """Counts add up over pages and labels; a ratio with nothing to count is 0."""

    correct: int = 0
    predicted: int = 0
    gold: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.correct + other.correct, self.predicted + other.predicted, self.gold + other.gold
        )

    @property
    def precision(self) -> float:
        return self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.correct / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 2 * self.correct / max(self.predicted + self.gold, 1)

    def ratios(self) -> dict[str, float]:
        return {
            "precision": self.precision,
            "recall": self.recall,
            "f1": self.f1,
            "support": self.gold,
        }


def count_labels(page: Page, strict: bool = False) -> dict[str, Counts]:
    """`strict` leaves out entities that open with I-, as seqeval's strict IOB2 mode does."""

    def entities(spans: Sequence[Span]) -> set[tuple[str, int, int]]:
        return {span[:3] for span in spans if span.well_formed or not strict}

    gold, predicted = entities(page.gold), entities(page.predicted)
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
    width = max(len(name) for name, _ in rows)
    lines = [f"{'':{width}}  precision  recall      F1  entities"]
    lines += [
        f"{name:{width}}  {100 * row['precision']:9.2f}  {100 * row['recall']:6.2f}"
        f"  {100 * row['f1']:6.2f}  {row['support']:8,}"
        for name, row in rows
    ]
    return "\n".join(lines)
