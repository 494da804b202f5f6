"""From a document's entities to typed, checked fields."""

import collections
import dataclasses
from collections.abc import Iterator, Sequence

from layoutlm_jax.document import Document
from layoutlm_jax.extraction.calibration import calibrated
from layoutlm_jax.extraction.checks import value_checks
from layoutlm_jax.extraction.result import Check, Extraction, Field, Link, Part, Row
from layoutlm_jax.inference.decoding import SURE, Candidate, candidates
from layoutlm_jax.inference.schema import Schema


def extraction_of(document: Document, schema: Schema) -> Extraction:
    """One field for each entity that the decoder gave, in its row if it has one."""
    entities, structure = candidates(document, schema), document.predicted_structure()
    read: list[list[Field]] = [[] for _ in structure.entities]
    for entity in entities:
        read[entity.entity].append(_field(document, entity, schema))
    rows = [Row([field for index in row for field in read[index]]) for row in structure.rows]
    in_rows = {index for row in structure.rows for index in row}
    fields = [field for index, own in enumerate(read) if index not in in_rows for field in own]
    links = None
    if structure.links is not None:
        links = [Link(read[a][0], read[b][0], round(odds, 4)) for a, b, odds in structure.links]
    rivals = _outvoted(document, schema) if schema.row_checks else ()
    checks = [*value_checks(fields, rows, schema, rivals), *_doubts(document, entities, schema)]
    warnings = list(dict.fromkeys(_warnings(document, entities)))
    return Extraction(
        document.id, fields, checks, document=document, warnings=warnings, rows=rows, links=links
    )


def _field(document: Document, entity: Candidate, schema: Schema) -> Field:
    pages = [document.pages[run.page] for run in entity.runs]
    parts = [Part(x.number, x.box(run.span)) for x, run in zip(pages, entity.runs, strict=True)]
    lefts, tops, rights, bottoms = zip(
        *(x.box for x in parts if x.page == parts[0].page), strict=True
    )
    return Field(
        label=entity.span.label,
        text=document.text(entity.runs),
        value=entity.values[0] if entity.values else "",
        confidence=round(calibrated(float(entity.span.confidence), schema.calibration), 4),
        page=entity.page.number,
        box=[min(lefts), min(tops), max(rights), max(bottoms)],
        mark=entity.reading.mark,
        parts=tuple(parts) if len(parts) > 1 else (),
    )


def _outvoted(document: Document, schema: Schema) -> list[Field]:
    pages = [dataclasses.replace(page, predicted=page.runners_up) for page in document.pages]
    others = Document(document.id, pages)
    return [_field(others, entity, schema) for entity in candidates(others, schema)]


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
    for page, span, (_, values, _, doubt, _), _, runs, _ in entities:
        label, text = span.label, document.text(runs)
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
