"""How many of the approved values a model gives, on documents that it was not trained on."""

import collections
from collections.abc import Sequence

from layoutlm_jax.evaluation.value_scores import meanings
from layoutlm_jax.extraction.result import Extraction, Field
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.parsing.normalization import Conventions
from layoutlm_jax.readers.table import column_name

ROWS = "whole rows"


def tally(
    approved: Extraction, found: Extraction, labels: Sequence[str], schema: Schema
) -> dict[str, tuple[int, int]]:
    """By label, how many are right, and of how many.

    To give no value for an absent field is right. A row counts if all its cells are right, and
    rows that the model adds count against it.
    """

    def value(fields: Sequence[Field], label: str) -> frozenset:
        own = [x.value or x.text for x in fields if column_name(x.label) == column_name(label)]
        return frozenset(meanings(own, schema.kind(label), Conventions(decimal_mark=".")))

    counts = {
        label: (int(value(approved.fields, label) == value(found.fields, label)), 1)
        for label in labels
        if label not in schema.rows
    }
    if schema.rows:
        wanted, given = (
            collections.Counter(tuple(value(x.fields, y) for y in schema.rows) for x in each.rows)
            for each in (approved, found)
        )
        counts[ROWS] = (wanted & given).total(), max(wanted.total(), given.total())
    return counts
