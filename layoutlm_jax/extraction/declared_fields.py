"""A config's `fields` as a schema: checked against the labels, with confidence calibrated."""

import dataclasses
import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rapidfuzz.distance import OSA

from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction import calibration
from layoutlm_jax.extraction.checks import rules_of
from layoutlm_jax.extraction.row_checks import row_rules_of
from layoutlm_jax.inference.decoding import candidates
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.readers.table import column_name

log = logging.getLogger(__name__)

_LABEL_LISTS = ("amounts", "dates", "once", "required", "rows")


def declared_schema(fields: Mapping[str, Any], labels: Sequence[str]) -> Schema:
    """Declarations take the labels' own letter case. A label that the data lacks does no harm."""
    spellings = {column_name(label): label for label in labels}
    declared = {name: tuple(fields.get(name, ())) for name in _LABEL_LISTS}
    unused = spellings.keys() - {column_name(x) for names in declared.values() for x in names}
    for field, names in declared.items():
        for name in names:
            if column_name(name) not in spellings:
                _refuse_misspelling(field, name, [spellings[key] for key in sorted(unused)])
        declared[field] = tuple(spellings.get(column_name(name), name) for name in names)
    schema = Schema(**{**fields, **declared}, split_brackets=True)
    # A check that needs labels which the model cannot give would be skipped on every document.
    usable = [rule.text for rule in rules_of(schema) if {*rule.needs} <= {*labels}]
    if lacking := sorted({name for names in declared.values() for name in names} - {*labels}):
        log.warning("fields: the training data has no %s.", ", ".join(lacking))
    row_rules_of(schema)  # So that a mistyped rule fails before training, not after.
    required, rows = ([x for x in names if x in labels] for names in (schema.required, schema.rows))
    return dataclasses.replace(schema, checks=usable, required=required, rows=rows)


def _refuse_misspelling(field: str, name: str, labels: Sequence[str]) -> None:
    for label in labels:
        if OSA.distance(name, label, processor=column_name) <= 1 + len(name) // 10:
            raise LayoutLMError(
                f"fields.{field}: the data has no label {name}. Did you mean {label}?"
            )


def judged(document: Document, schema: Schema) -> Iterator[tuple[float, bool]]:
    """Each field's uncalibrated confidence, and whether a gold span has its label and meaning."""
    gold = {(item.span.label, item.meaning) for item in candidates(document, schema, "gold")}
    for item in candidates(document, schema):
        yield item.span.confidence, (item.span.label, item.meaning) in gold


def with_calibration(schema: Schema, outcomes: Sequence[tuple[float, bool]]) -> Schema:
    curve = calibration.fit([item[0] for item in outcomes], [item[1] for item in outcomes])
    if outcomes and not curve:
        log.warning(
            "Confidence is not calibrated: that takes %d fields in the validation part.",
            calibration.MIN_FIELDS,
        )
    return dataclasses.replace(schema, calibration=curve)
