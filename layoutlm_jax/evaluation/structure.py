"""Scores of rows and links. An entity counts only if its label and all its words are right."""

import collections
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from layoutlm_jax.document import Document, Run, Structure
from layoutlm_jax.evaluation.metrics import Counts
from layoutlm_jax.evaluation.scores import score_table
from layoutlm_jax.evaluation.value_scores import meanings
from layoutlm_jax.extraction.result import Row
from layoutlm_jax.extraction.value_table import ValueRow
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.parsing.normalization import Conventions

_NAMES = {
    "cells": "cells, whole and in the right row",
    "rows": "whole rows",
    "links": "links",
}
_MANY_MORE_READ = 0.8  # Typed rows for each one that was read.

Cells = collections.Counter[Hashable]


def count_rows(gold: Sequence[Cells], predicted: Sequence[Cells]) -> dict[str, Counts]:
    """Rows are paired one to one so that most cells agree, as DocILE's evaluator pairs them."""
    shared = np.zeros((len(gold), len(predicted)), int)
    rows_with = collections.defaultdict(list)
    for index, row in enumerate(predicted):
        for cell in row:
            rows_with[cell].append(index)
    for index, row in enumerate(gold):
        for cell, count in row.items():
            for other in rows_with[cell]:
                shared[index, other] += min(count, predicted[other][cell])
    right = int(shared[linear_sum_assignment(shared, maximize=True)].sum())
    wanted, found = (
        collections.Counter(frozenset(row.items()) for row in rows) for rows in (gold, predicted)
    )
    return {
        "cells": Counts(right, sum(map(Cells.total, predicted)), sum(map(Cells.total, gold))),
        "rows": Counts((wanted & found).total(), len(predicted), len(gold)),
    }


def count_typed_rows(
    typed: Sequence[ValueRow], rows: Sequence[Row], schema: Schema, conventions: Conventions
) -> dict[str, Counts]:
    """By value, against line items as someone typed them in a table with these `conventions`."""

    def cells(texts: Iterable[tuple[str, Sequence[str]]], style: Conventions) -> Cells:
        return Cells((x, each) for x, own in texts for each in meanings(own, schema.kind(x), style))

    given = ([(x.label, [x.value or x.text]) for x in row.fields] for row in rows)
    return count_rows(
        [cells(row.values.items(), conventions) for row in typed],
        [cells(row, Conventions(decimal_mark=".")) for row in given],
    )


def score(documents: Iterable[Document]) -> dict[str, Any]:
    """Of cells, rows and links, as far as the gold has any."""
    totals: dict[str, Counts] = collections.defaultdict(Counts)
    for document in documents:
        sides = document.gold_structure(), document.predicted_structure()
        counts = count_rows(*map(_rows, sides)) | {"links": Counts.of(*map(_links, sides))}
        for name, own in counts.items():
            totals[name] += own
    return {name: counts.ratios() for name, counts in totals.items() if counts.gold}


def format_scores(by_method: Mapping[str, Mapping[str, Any]]) -> str:
    rows = [
        (f"{_NAMES[name]}: {method.replace('_', ' ')}", scores[name])
        for name in _NAMES
        for method, scores in by_method.items()
        if name in scores
    ]
    table = score_table(rows, ("precision", "recall", "f1"), "gold")
    typed = by_method.get("by_value", {}).get("rows")
    if typed and typed["precision"] < _MANY_MORE_READ * typed["recall"]:
        table += "\nMore rows were read than typed. Any that you left out count as wrong."
    return table


def _named(runs: Sequence[Run]) -> Hashable:
    return frozenset((page, *span[:3]) for page, span in runs)


def _rows(structure: Structure) -> list[Cells]:
    return [Cells(_named(structure.entities[index]) for index in row) for row in structure.rows]


def _links(structure: Structure) -> set[tuple[Hashable, Hashable]]:
    entities = structure.entities
    return {(_named(entities[a]), _named(entities[b])) for a, b, _ in structure.links or ()}
