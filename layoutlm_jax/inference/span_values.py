"""What a span says, given its label's kind and, for a date, its place in a period."""

import dataclasses
from collections.abc import Container, Iterator

from layoutlm_jax.document import Document, Page, Span
from layoutlm_jax.inference.neighbours import Reading, amount_at, overlap, period_at
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.parsing import local_dates
from layoutlm_jax.parsing.normalization import Conventions, possible_values

_LIKELY = 0.5


def span_readings(
    page: Page, span: Span, schema: Schema, conventions: Conventions, tagged: Container[int]
) -> list[Reading]:
    """One, but for a span over both ends of a period whose label is neither."""
    kind, text, words = schema.kind(span.label), page.text(span), _words(span)
    alone = Reading(words, possible_values(text, kind, conventions))
    if kind == "amount":
        reading = amount_at(page, words, conventions, tagged)
        whole = page.text(span._replace(start=reading.words.start, end=reading.words.stop))
        closed_later = text.count("(") > text.count(")") and reading.words != words
        if closed_later and not (schema.split_brackets or reading.mark or reading.doubt):
            negative = [f"-{value}" for value in alone.values]
            if reading.values == negative:
                warning = f'{span.label} is given without the minus that "{whole}" stands for.'
                return [alone._replace(warning=warning)]
        return [reading]
    if kind == "date" and (period := period_at(page, words, conventions)):
        ends = [end for end in (period.first, period.last) if overlap(end.words, words)]
        own, _ = schema.period_end(span.label)
        if len(ends) == 2 and own is not None:
            ends = [ends[own]]
        elif len(ends) == 1 and not period.shared:
            return [alone]
        return [end._replace(words=words) for end in ends]
    if kind == "date" and alone.values and local_dates.other_numbers(text, conventions.languages):
        return [alone._replace(doubt=f'"{text}" has more numbers than one date')]
    return [alone]


def with_period_ends(document: Document, schema: Schema) -> Document:
    """A first or a last day that is tagged in Jul 1 - 15, 2021 gives both labels their words.

    Few models have seen such a period, and those with input rules 1 cannot tag its ends apart.
    """
    paired = {label for label in schema.dates if schema.period_end(label)[0] is not None}
    if not any(span.label in paired for page in document.pages for span in page.predicted):
        return document
    conventions, pages = schema.conventions(document), []
    for page in document.pages:
        spans: dict[tuple, Span] = {}
        for span in page.predicted:
            for each in _ends(page, span, schema, conventions) if span.label in paired else [span]:
                if each.confidence >= spans.get(each[:3], each).confidence:
                    spans[each[:3]] = each
        in_order = sorted(spans.values(), key=lambda span: span.start)
        pages.append(dataclasses.replace(page, predicted=in_order))
    return dataclasses.replace(document, pages=pages)


def _ends(page: Page, span: Span, schema: Schema, conventions: Conventions) -> Iterator[Span]:
    period = period_at(page, _words(span), conventions)
    own, partner = schema.period_end(span.label)
    if not (period and period.shared) or own is None:
        yield span
        return
    ends = period.first.words, period.last.words
    whole = range(ends[0].start, ends[1].stop)
    # Then this may be no period at all, as in Week 12 - 15 July 2021.
    if any(
        other.label == partner and other.confidence > _LIKELY and not overlap(_words(other), whole)
        for other in page.predicted
    ):
        yield span
        return
    for label, words in ((span.label, ends[own]), (partner, ends[1 - own])):
        if label:
            yield Span(label, words.start, words.stop, span.confidence)


def _words(span: Span) -> range:
    return range(span.start, span.end)
