"""Accuracy against coverage: what a confidence threshold lets through, and how much is right."""

import statistics
from collections.abc import Sequence

from tabulate import tabulate

THRESHOLDS = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)


def coverage(outcomes: Sequence[tuple[float, bool]]) -> list[dict[str, float]]:
    """From each field's confidence and whether it is right, a row for each threshold met."""
    return [
        {
            "threshold": threshold,
            "fields": len(kept),
            "coverage": len(kept) / len(outcomes),
            "accuracy": statistics.fmean(right for _, right in kept),
            "confidence": statistics.fmean(confidence for confidence, _ in kept),
        }
        for threshold in THRESHOLDS
        if (kept := [outcome for outcome in outcomes if outcome[0] >= threshold])
    ]


def format_coverage(rows: Sequence[dict[str, float]]) -> str:
    header = ("Confidence from", "Fields", "Coverage", "Right", "Mean confidence")
    formats = (".2f", "", ".1%", ".1%", ".1%")
    return tabulate([row.values() for row in rows], header, "github", formats, intfmt=",")
