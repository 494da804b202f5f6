"""From a document's entities to typed, checked fields."""

import collections
from collections.abc import Iterator, Sequence

from layoutlm_jax.document import Document
from layoutlm_jax.extraction.calibration import calibrated
from layoutlm_jax.extraction.checks import value_checks
from layoutlm_jax.extraction.result import Check, Extraction, Field
from layoutlm_jax.inference.decoding import SURE, Candidate, candidates
from layoutlm_jax.inference.schema import Schema


def extraction_of(document: Document, schema: Schema) -> Extraction:
    """One field for each entity that the decoder gave."""
    entities = candidates(document, schema)
    fields = [_field(entity, schema) for entity in entities]
    checks = [*value_checks(fields, (), schema), *_doubts(document, entities, schema)]
    warnings = list(dict.fromkeys(_warnings(document, entities)))
    return Extraction(document.id, fields, checks, document=document, warnings=warnings)


def _field(entity: Candidate, schema: Schema) -> Field:
    page, span, reading, _ = entity
    return Field(
        label=span.label,
        text=page.text(span),
        value=reading.values[0] if reading.values else "",
        confidence=round(calibrated(float(span.confidence), schema.calibration), 4),
        page=page.number,
        box=page.box(span),
        mark=reading.mark,
    )


def _warnings(document: Document, entities: Sequence[Candidate]) -> Iterator[str]:
    yield from document.warnings
    for page in document.pages:
        own = (entity.reading.warning for entity in entities if entity.page is page)
        yield from (f"page {page.number}: {text}" for text in (*page.warnings, *own) if text)
    if not document.warnings and not any(page.words or page.warnings for page in document.pages):
        yield "No text was found."


def _doubts(document: Document, entities: Sequence[Candidate], schema: Schema) -> Iterator[Check]:
    first_rivals = {
        span.label: (page.number, page.text(span))
        for page in reversed(document.pages)
        for span in reversed(page.runners_up)
        if span.confidence >= SURE
    }
    counts = collections.Counter(entity[:2] for entity in entities)
    for page, span, (_, values, _, doubt, _), _ in entities:
        label, text = span.label, page.text(span)
        if counts.pop((page, span), 0) > 1 and label in schema.once:
            yield Check(f"{label} has one value", False, f'"{text}" is a period')
        if label in first_rivals:
            number, other = first_rivals[label]
            advice = "; if each page is a document, use --per-page" * (number != page.number)
            yield Check(
                f"{label} has one value", False, f'page {number} also has "{other}"{advice}'
            )
        if not values:
            yield Check(f"{label} is readable", False, f'"{text}" is no valid {schema.kind(label)}')
        elif len(values) > 1:
            detail = f'"{text}" is ambiguous: {" or ".join(values)}'
            yield Check(f"{label} has one reading", False, detail)
        if doubt:
            yield Check(f"{label} is read whole", False, doubt)
