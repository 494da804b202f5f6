"""From files to checked fields, by choosing among candidates."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal

import numpy as np

from layoutlm_jax.document import Document, Page, Span
from layoutlm_jax.extraction.calibration import calibrated
from layoutlm_jax.extraction.checks import value_checks
from layoutlm_jax.extraction.file_extractor import DocumentExtractor
from layoutlm_jax.extraction.result import Check, Extraction, Field, Part, Row
from layoutlm_jax.extraction.tables import find_rows
from layoutlm_jax.extraction.zero_shot.candidates import Candidate, Candidates
from layoutlm_jax.extraction.zero_shot.layout import Run
from layoutlm_jax.extraction.zero_shot.presets import ROWS_ADD_UP
from layoutlm_jax.extraction.zero_shot.ranker import Ranker
from layoutlm_jax.extraction.zero_shot.ranking import Option
from layoutlm_jax.inference.neighbours import Reading, amount_at
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.parsing.normalization import Conventions, Kind, read_amount

# How often the likelier reading of 03/04/2024 or 1.250 is taken to be the right one.
_FIRST_READING = 0.88


class RankingExtractor(DocumentExtractor):
    def __init__(self, ranker: Ranker) -> None:
        self.ranker, self.schema = ranker, ranker.schema
        self.labels = (*(query.label for query in ranker.queries), *self.schema.rows)

    def tag(self, documents: Iterable[Document]) -> Iterator[Document]:
        """The documents with each page's entities in `predicted`."""
        return (self._extraction(each, self.schema).document or each for each in documents)

    def _extraction(self, document: Document, schema: Schema) -> Extraction:
        candidates = Candidates(document, schema, self.ranker.names)
        choices = self.ranker.choose(candidates)
        table, conventions = self.ranker.table, candidates.conventions
        rows = find_rows(document, table, conventions) if table else []
        result = extraction_of(document, choices, conventions, schema, rows)
        return dataclasses.replace(
            result, checks=[_excused(x, rows, candidates) for x in result.checks]
        )


def extraction_of(
    document: Document,
    choices: Mapping[str, Option],
    conventions: Conventions,
    schema: Schema,
    rows: Sequence[Row] = (),
) -> Extraction:
    fields: list[Field] = []
    doubts: list[Check] = []
    spans: dict[Page, list[Span]] = {page: [] for page in document.pages}
    for label, (candidate, probability) in choices.items():
        if candidate is None:
            continue
        kind = schema.kind(label)
        reading = _reading(candidate, kind, conventions)
        confidence = calibrated(probability, schema.calibration)
        if len(reading.values) > 1 and not (kind == "date" and schema.usual_date_order):
            confidence *= _FIRST_READING
        fields.append(_field(label, candidate, reading, round(confidence, 4)))
        doubts += _doubts(fields[-1], reading)
        runs = [reading.words, *map(_words, candidate.runs[1:])]
        spans[candidate.runs[0].phrase.page] += (
            Span(label, x.start, x.stop, confidence) for x in runs
        )
    pages = [
        dataclasses.replace(page, predicted=sorted(own, key=lambda span: span.start))
        for page, own in spans.items()
    ]
    return Extraction(
        document.id,
        fields,
        [*value_checks(fields, rows, schema), *doubts],
        document=dataclasses.replace(document, pages=pages),
        warnings=_warnings(document),
        rows=rows,
    )


def _excused(check: Check, rows: Sequence[Row], candidates: Candidates) -> Check:
    """Rows may add up to another printed total than the net one: before freight, or with tax."""
    if check.name != ROWS_ADD_UP or check.passed or not rows:
        return check
    cells = (x.value for row in rows for x in row.fields if x.label == "amount" and x.value)
    total = sum(map(Decimal, cells), Decimal())
    for each in candidates.of("amount"):
        if each.key == abs(total) and {"total", "subtotal"}.intersection(each.captions.left):
            return Check("sum(amount) is a printed total", True, f"{total} against {each.text}")
    return check


def _words(run: Run) -> range:
    words = run.phrase.words_at(run.start, run.end)
    return range(words[0], words[-1] + 1)


def _reading(candidate: Candidate, kind: Kind, conventions: Conventions) -> Reading:
    run = candidate.runs[0]
    words = _words(run)
    if kind != "amount":
        return Reading(words, candidate.values or [candidate.text.strip(" ,;|")])
    # Signs and units beside it count, unless it shares a word with its caption.
    reading = amount_at(run.phrase.page, words, conventions)
    shares_a_word = run.phrase.text[: run.start].endswith((":", "="))
    if reading.values and not (shares_a_word and reading.doubt):
        return reading
    return Reading(words, read_amount(run.text, conventions).values or candidate.values)


def _field(label: str, candidate: Candidate, reading: Reading, confidence: float) -> Field:
    page, text = candidate.runs[0].phrase.page, candidate.text
    parts = [Part(page.number, page.box(_span(_words(run)))) for run in candidate.runs]
    if reading.words != _words(candidate.runs[0]):
        text, parts = (
            page.text(_span(reading.words)),
            [Part(page.number, page.box(_span(reading.words)))],
        )
    corners = np.array([part.box for part in parts])
    box = [*corners[:, :2].min(axis=0).tolist(), *corners[:, 2:].max(axis=0).tolist()]
    several = tuple(parts) if len(parts) > 1 else ()
    return Field(
        label, text, reading.values[0], confidence, page.number, box, reading.mark, several
    )


def _span(words: range) -> Span:
    return Span("", words.start, words.stop)


def _doubts(field: Field, reading: Reading) -> Iterator[Check]:
    if len(reading.values) > 1:
        detail = f'"{field.text}" is ambiguous: {" or ".join(reading.values)}'
        yield Check(f"{field.label} has one reading", False, detail)
    if reading.doubt:
        yield Check(f"{field.label} is read whole", False, reading.doubt)


def _warnings(document: Document) -> Sequence[str]:
    of_pages = [f"page {x.number}: {text}" for x in document.pages for text in x.warnings]
    found = list(dict.fromkeys([*document.warnings, *of_pages]))
    return found if found or document.pages_with_text() else ["No text was found."]
