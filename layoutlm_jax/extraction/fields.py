"""From a document's predicted spans to typed, checked fields."""

import collections
import dataclasses
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from layoutlm_jax.document import Document, Page, Span
from layoutlm_jax.extraction.calibration import calibrated
from layoutlm_jax.extraction.result import Check, Extraction, Field
from layoutlm_jax.extraction.schema import Schema
from layoutlm_jax.extraction.values import (
    Conventions,
    comparable,
    conventions_of,
    possible_values,
)

# A second value that the model is this sure of is reported, not just outvoted.
SURE = 0.9


class Candidate(NamedTuple):
    """A span with its meaning. `values` is empty if it is unreadable, and longer if ambiguous."""

    field: Field
    values: Sequence[str]
    meaning: Decimal | str
    span: Span
    rivals: Sequence[Field] = ()


def extraction_of(document: Document, schema: Schema) -> Extraction:
    chosen = choose(document, schema)
    fields = [
        dataclasses.replace(
            field, confidence=round(calibrated(field.confidence, schema.calibration), 4)
        )
        for field, *_ in chosen
    ]
    return Extraction(document.id, fields, _checks(chosen, schema), document=document)


def choose(document: Document, schema: Schema) -> list[Candidate]:
    """The predicted spans in the document's order, with one left of each label that occurs once."""
    conventions = document_conventions(document, schema)
    found = [
        candidate(page, span, schema, conventions)
        for page in document.pages
        for span in page.predicted
    ]
    for label in {*schema.once} & {item.field.label for item in found}:
        rivals = [item for item in found if item.field.label == label]
        best, confidence = _vote(rivals)
        others = (item.field for item in rivals if item.values and item.meaning != best.meaning)
        winner = best._replace(
            field=dataclasses.replace(best.field, confidence=confidence),
            rivals=[field for field in others if field.confidence >= SURE],
        )
        found = [
            winner if item is best else item
            for item in found
            if item is best or item.field.label != label
        ]
    return found


def document_conventions(document: Document, schema: Schema) -> Conventions:
    # Joined by line breaks, so that neighbouring words never run together into a date.
    own = conventions_of("\n".join(page.words) for page in document.pages)
    date_order = schema.date_order if schema.date_order == "ymd" else own.date_order
    # Where decimal commas are written, the day comes first.
    usual = "dmy" if own.decimal_mark == "," else schema.usual_date_order
    return Conventions(date_order or schema.date_order, own.decimal_mark, usual)


def candidate(page: Page, span: Span, schema: Schema, conventions: Conventions) -> Candidate:
    text, kind = page.text(span), schema.kind(span.label)
    values = possible_values(text, kind, conventions)
    value = values[0] if values else ""
    field = Field(span.label, text, value, float(span.confidence), page.number, page.box(span))
    meaning = comparable(value, kind) if values else comparable(text, "text")
    return Candidate(field, values, meaning, span)


def _vote(rivals: Sequence[Candidate]) -> tuple[Candidate, float]:
    """The likeliest readable span, and its probability, which falls as other values come close."""
    best = max(rivals, key=lambda item: (bool(item.values), item.field.confidence))
    if not best.values:
        return best, 0.0
    # Repeats of a value are not independent evidence, so each value counts by its best span.
    odds: dict[Decimal | str, float] = collections.defaultdict(float)
    for item in rivals:
        if item.values:
            probability = item.field.confidence
            odds[item.meaning] = max(odds[item.meaning], probability / (1 - probability + 1e-6))
    return best, odds[best.meaning] / (1 + sum(odds.values()))


def _checks(chosen: Sequence[Candidate], schema: Schema) -> list[Check]:
    values: dict[str, list[str]] = collections.defaultdict(list)
    for field, readings, *_ in chosen:
        values[field.label] += readings[:1]
    return [
        *(rule.apply(values) for rule in schema.rules),
        *(
            Check(f"{label} is present", False, "not found")
            for label in schema.required
            if label not in values
        ),
        *_doubts(chosen, schema),
    ]


def _doubts(chosen: Sequence[Candidate], schema: Schema) -> Iterable[Check]:
    for field, values, *_, rivals in chosen:
        if rivals:
            detail = f'page {rivals[0].page} also has "{rivals[0].text}"'
            if rivals[0].page != field.page:
                detail += "; if each page is a document, use --per-page"
            yield Check(f"{field.label} has one value", False, detail)
        if not values:
            kind = schema.kind(field.label)
            yield Check(f"{field.label} is readable", False, f'"{field.text}" is no valid {kind}')
        elif len(values) > 1:
            detail = f'"{field.text}" is ambiguous: {" or ".join(values)}'
            yield Check(f"{field.label} has one reading", False, detail)
