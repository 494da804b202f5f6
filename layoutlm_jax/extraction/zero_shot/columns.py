"""The untrained ranker for a table of values: each column's shape, and the schema."""

import collections
import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from layoutlm_jax.extraction.declared_fields import declared_schema
from layoutlm_jax.extraction.tables import Table
from layoutlm_jax.extraction.zero_shot.answers import Example, days_of, places
from layoutlm_jax.extraction.zero_shot.candidates import Candidate, Candidates, Shape
from layoutlm_jax.extraction.zero_shot.glossary import terms
from layoutlm_jax.extraction.zero_shot.number_runs import MONEY
from layoutlm_jax.extraction.zero_shot.queries import query, shape_of
from layoutlm_jax.extraction.zero_shot.ranker import Ranker
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.parsing import cells, local_dates
from layoutlm_jax.parsing.normalization import (
    Conventions,
    infer_kind,
    kind_of,
    letters_and_digits,
)

_SAMPLE = 30


def untrained(
    labels: Sequence[str],
    examples: Sequence[Example],
    conventions: Conventions,
    fields: Mapping[str, Any],
    table: Table | None = None,
) -> Ranker:
    """`fields` is the config's. Each list of labels that it leaves empty is inferred."""
    of_rows = table.added_to(Schema()) if table else Schema()
    every_label = [*labels, *of_rows.rows]
    declared = declared_schema({**fields, "checks": (), "row_checks": ()}, every_label)
    reading = Schema(languages=declared.languages).with_languages(*conventions.languages)
    found: dict[int, Candidates] = {}
    columns, names = {}, {term for label in labels for term in terms(label)}
    for label in labels:
        filled = [index for index, each in enumerate(examples) if each.values.get(label)]
        for index in filled[:_SAMPLE]:
            if index not in found:
                found[index] = Candidates(examples[index].document, reading, names)
        cells_ = [(examples[i].values[label], found[i]) for i in filled[:_SAMPLE]]
        columns[label] = Column(label, cells_, conventions)
    shapes = {label: column.shape(declared) for label, column in columns.items()}
    counts = {label: [len(x.values.get(label, ())) for x in examples] for label in labels}
    inferred = {
        "amounts": [label for label in labels if shapes[label] == "amount"],
        "dates": [label for label in labels if shapes[label] == "date"],
        "once": labels,
        "required": [x for x in labels if counts[x].count(0) <= len(examples) / 20],
    }
    lists = {x: (*(fields[x] or inferred[x]), *getattr(of_rows, x)) for x in inferred}
    rows = {"rows": of_rows.rows, "row_checks": fields["row_checks"] or of_rows.row_checks}
    schema = declared_schema({**fields, **lists, **rows}, every_label)
    votes = collections.Counter(
        x for label in inferred["dates"] for x in columns[label].date_orders()
    )
    usual = next((order for order, count in votes.items() if count >= 0.8 * votes.total()), "")
    schema = dataclasses.replace(schema, usual_date_order=usual)
    queries = [query(label, shape) for label, shape in shapes.items()]
    return Ranker(queries, schema.with_languages(*conventions.languages), table)


@dataclasses.dataclass(frozen=True)
class Column:
    """Some filled cells of a field, each with the candidates of its document."""

    label: str
    filled: Sequence[tuple[Sequence[str], Candidates]]
    conventions: Conventions

    def shape(self, declared: Schema) -> Shape:
        if (kind := declared.kind(self.label)) != "text":
            return kind
        if not declared.dates and self._has_dates():
            return "date"
        if not declared.amounts and self._has_amounts():
            return "amount"
        as_text, slack = self._exact("text"), len(self.filled) / 10
        if self._exact("identifier") >= max(as_text, len(self.filled) / 2):
            return "identifier"
        if shape_of(self.label) == "block" or self._exact("block") > as_text + slack:
            return "block"
        is_cut = as_text < len(self.filled) - slack and self._exact("words") > as_text + slack
        return "words" if is_cut else "text"

    def date_orders(self) -> list[str]:
        """For each date that shows it, whether its day or its month is printed first."""
        orders = []
        for (texts, _), hits in zip(self.filled, self._hits("date"), strict=True):
            days = days_of(texts[0], self.conventions)
            readings = (
                local_dates.readings(hits[0].text, self.conventions.languages) if hits else {}
            )
            fitting = [order for order in ("dmy", "mdy") if readings.get(order) in days]
            orders += fitting if len(fitting) == 1 else []
        return orders

    @property
    def _texts(self) -> list[str]:
        return [texts[0] for texts, _ in self.filled]

    def _has_dates(self) -> bool:
        if infer_kind(self._texts, self.conventions.languages) == "date":
            return True
        # Dates that lost their format look like identifiers in the table, but not on the page.
        return self._most(map(cells.day_of, self._texts)) and self._most(self._hits("date"))

    def _has_amounts(self) -> bool:
        languages, named = self.conventions.languages, shape_of(self.label)
        numbers = self._most(kind_of(text, languages) == "amount" for text in self._texts)
        if not numbers or named == "identifier":
            return False
        if named == "amount" or infer_kind(self._texts, languages) == "amount":
            return True
        return self._most(any(MONEY.search(x.text) for x in hits) for hits in self._hits("amount"))

    def _hits(self, shape: Shape) -> list[list[Candidate]]:
        return [
            [found.of(shape)[i] for i in places(found.of(shape), shape, texts, self.conventions)]
            for texts, found in self.filled
        ]

    def _exact(self, shape: Shape) -> int:
        return sum(
            letters_and_digits(texts[0]).lstrip("0")
            in {str(x.key).lstrip("0") for x in found.of(shape)}
            for texts, found in self.filled
        )

    def _most(self, truths: Iterable[object]) -> bool:
        return sum(map(bool, truths)) > len(self.filled) / 2
