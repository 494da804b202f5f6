"""From a model's scores to entities. Evaluation and extraction both get theirs from `decode`."""

import collections
import dataclasses
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from layoutlm_jax.document import Document, Page, Run, Span, Structure
from layoutlm_jax.inference.neighbours import Reading
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.inference.span_values import span_readings, with_period_ends
from layoutlm_jax.inference.tag_scheme import LogProbabilities, is_continuation
from layoutlm_jax.parsing.normalization import comparable, possible_values

# A second value that the model is this sure of is reported, not just outvoted.
SURE = 0.9
_GUESSES_A_PAGE = 5
_LEAST_GUESS = 1e-3


class Candidate(NamedTuple):
    """An entity with what it says. `meaning` is equal for all spellings of the likeliest value.

    `page` and `span` are those of the first of its `runs`, and `entity` its index in the structure.
    """

    page: Page
    span: Span
    reading: Reading
    meaning: Decimal | str
    runs: Sequence[Run]
    entity: int

    @property
    def values(self) -> Sequence[str]:
        return self.reading.values


def decode(
    document: Document, scores: Sequence[LogProbabilities], pipeline: PipelineConfig
) -> Document:
    """The document with each page's spans in `predicted`, given one array of scores a page.

    A label that occurs once keeps one entity in the whole document. Its spans with another value
    go to `runners_up`. A linker says in `structure` how the spans belong together.
    """
    schema, linker = pipeline.schema, pipeline.linker
    pages, guessed = [], set()
    for number, (page, own) in enumerate(zip(document.pages, scores, strict=True)):
        tagged = {span[:3]: span for span in _tagged(page, own, pipeline)}
        guesses = {span[:3]: span for span in _required(own, pipeline) if span[:3] not in tagged}
        guessed |= {(number, place) for place in guesses}
        spans = sorted((tagged | guesses).values(), key=lambda span: span.start)
        pages.append(dataclasses.replace(page, predicted=spans))
    document = with_period_ends(dataclasses.replace(document, pages=pages, structure=None), schema)
    if linker:
        runs = [run for (run,) in document.predicted_structure().entities]
        alone = [[run] for run in runs if (run.page, run.span[:3]) in guessed]
        runs = [run for run in runs if (run.page, run.span[:3]) not in guessed]
        entities = [*linker.joined(document, runs, schema.rows), *alone]
        entities.sort(key=lambda entity: (entity[0].page, entity[0].span.start))
        document = document.with_structure(Structure(entities))
    if schema.once or schema.amounts:
        document = settle_entities(document, schema)
    if linker:
        kept = document.predicted_structure().entities
        document = document.with_structure(linker.related(document, kept, schema.rows))
    return document


def candidates(document: Document, schema: Schema, side: str = "predicted") -> list[Candidate]:
    """The `predicted` or `gold` entities, read as their labels' kinds.

    A span over a whole period gives both its ends, unless its label is one of them.
    """
    conventions, found = schema.conventions(document), []
    structure = document.gold_structure() if side == "gold" else document.predicted_structure()
    tagged = [
        {word for span in getattr(page, side) for word in range(span.start, span.end)}
        for page in document.pages
    ]
    for index, runs in enumerate(structure.entities):
        (number, span), text = runs[0], document.text(runs)
        page, kind = document.pages[number], schema.kind(span.label)
        if len(runs) > 1:
            values = possible_values(text, kind, conventions)
            readings = [Reading(range(span.start, span.end), values)]
        else:
            readings = span_readings(page, span, schema, conventions, tagged[number])
        for reading in readings:
            read = (reading.values[0], kind) if reading.values else (text, "text")
            found.append(Candidate(page, span, reading, comparable(*read), runs, index))
    return found


def _tagged(page: Page, scores: LogProbabilities, pipeline: PipelineConfig) -> list[Span]:
    spans = pipeline.scheme.decode(scores, valid_only=pipeline.decoder != "argmax")
    if pipeline.decoder == "one_value":
        return _likeliest_values(page, spans, (*pipeline.schema.once, *pipeline.schema.rows))
    return spans


def _required(scores: LogProbabilities, pipeline: PipelineConfig) -> Iterator[Span]:
    """A label that every document has exactly once gets candidates even where O is likelier."""
    for label in sorted({*pipeline.schema.required} & {*pipeline.schema.once}):
        begin = pipeline.scheme.names.index(f"B-{label}")
        continues = np.where(is_continuation(scores), 1.0, np.exp(scores[:, begin + 1]))
        yield from _guesses(label, np.exp(scores[:, begin]), continues)


def _likeliest_values(page: Page, spans: Sequence[Span], exempt: Sequence[str]) -> list[Span]:
    """Of each label: the likeliest span, the repeats of its value, and what else is nearly sure."""
    ranked = sorted(spans, key=lambda span: span.confidence)
    best = {span.label: comparable(page.text(span), "text") for span in ranked}
    return [
        span
        for span in spans
        if span.label in exempt
        or span.confidence > SURE
        or comparable(page.text(span), "text") == best[span.label]
    ]


def _guesses(label: str, begins: np.ndarray, continues: np.ndarray) -> Iterator[Span]:
    """The spans that open at the likeliest words."""
    continues = np.append(continues, 0.0)
    for start in np.argsort(-begins, kind="stable")[:_GUESSES_A_PAGE].tolist():
        end = start + 1
        # The first word may be unlikely itself, so later words are measured against it.
        while continues[end] > begins[start] / 2:
            end += 1
        probability = begins[start] * continues[start + 1 : end].prod() * (1 - continues[end])
        if probability >= _LEAST_GUESS:
            yield Span(label, start, end, float(probability))


def settle_entities(document: Document, schema: Schema) -> Document:
    """Of each label that occurs once, only the best supported span stays in `predicted`.

    An amount grows to take in the words that change its value, such as "million".
    """
    rivals = collections.defaultdict(list)
    kept: list[Sequence[Run]] = []
    outvoted: dict[Page, list[Span]] = {page: [] for page in document.pages}
    # The two ends of one period are no rivals.
    found = list({(x.page, x.span): x for x in candidates(document, schema)}.values())
    for item in found:
        rivals[item.span.label].append(item)
    winners = {label: _vote(rivals[label]) for label in rivals.keys() & schema.once}
    for item in found:
        best, confidence = winners.get(item.span.label, (item, item.span.confidence))
        if item is best:
            words = item.reading.words
            span = item.span._replace(start=words.start, end=words.stop, confidence=confidence)
            kept.append([Run(item.runs[0].page, span), *item.runs[1:]])
        elif item.values and item.meaning != best.meaning:
            outvoted[item.page].append(item.span)
    pages = [dataclasses.replace(page, runners_up=spans) for page, spans in outvoted.items()]
    settled = dataclasses.replace(document, pages=pages).with_structure(Structure(kept))
    return settled if document.structure else dataclasses.replace(settled, structure=None)


def _vote(rivals: Sequence[Candidate]) -> tuple[Candidate, float]:
    """The likeliest readable span, and its probability, which falls as other values come close."""
    best = max(rivals, key=lambda item: (bool(item.values), item.span.confidence))
    if not best.values:
        return best, 0.0
    # Repeats of a value are not independent evidence, so each value counts by its best span.
    odds: dict[Decimal | str, float] = collections.defaultdict(float)
    for item in rivals:
        if item.values:
            probability = item.span.confidence
            odds[item.meaning] = max(odds[item.meaning], probability / (1 - probability + 1e-6))
    return best, odds[best.meaning] / (1 + sum(odds.values()))
