"""An extraction as records of three tables: its values, its line items and its links."""

import collections
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from layoutlm_jax.extraction.result import Check, Extraction, Field
from layoutlm_jax.extraction.value_table import NOTES
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.readers.table import column_name

BETWEEN_VALUES = " | "
OUR_HEADINGS = ("file", "filename", "file_name", "page", *NOTES)
_AS_READ = {
    "date": re.compile(r"\d{4}-\d\d-\d\d", re.ASCII),
    "amount": re.compile(r"-?(?:0|[1-9]\d*)\.\d\d", re.ASCII),
}

Cell = tuple[str, str]  # Its kind, which is text, amount or date, and its content.


class Sheets(NamedTuple):
    labels: Sequence[str]
    per_page: bool
    schema: Schema

    @property
    def value_labels(self) -> list[str]:
        return [label for label in self.labels if label not in self.schema.rows]

    def headings(self, sheet: str) -> list[str]:
        own = {
            "values": [*map(_heading, self.value_labels), *NOTES],
            "lines": [*map(_heading, self.schema.rows), "confidence", "review"],
            "links": ["key", "value", "confidence"],
        }
        return ["file", *["page"] * self.per_page, *own[sheet]]

    def records(self, sheet: str, extraction: Extraction) -> list[list[Cell]]:
        own = {"values": self._values, "lines": self._lines, "links": self._links}
        page = [("amount", str(extraction.page or ""))] * self.per_page
        return [[("text", extraction.file), *page, *cells] for cells in own[sheet](extraction)]

    def _values(self, extraction: Extraction) -> Iterator[list[Cell]]:
        yield [
            *self._cells(extraction.fields, self.value_labels),
            _confidence(extraction.confidence),
            _review(extraction.failed_checks),
            ("text", extraction.error),
            ("text", BETWEEN_VALUES.join(extraction.warnings)),
        ]

    def _lines(self, extraction: Extraction) -> Iterator[list[Cell]]:
        failed = collections.defaultdict(list)
        for check in extraction.failed_checks:
            failed[check.row].append(check)
        for number, row in enumerate(extraction.rows, 1):
            lowest = min((field.confidence for field in row.fields), default=0.0)
            cells = self._cells(row.fields, self.schema.rows)
            yield [*cells, _confidence(lowest), _review(failed[number])]

    def _links(self, extraction: Extraction) -> Iterator[list[Cell]]:
        for link in extraction.links or ():
            kind, text = self._cell([link.value])
            # A form's labels have no declared kind, but its dates and amounts were read as such.
            kind = next((x for x in _AS_READ if _AS_READ[x].fullmatch(link.value.value)), kind)
            yield [self._cell([link.key]), (kind, text), _confidence(link.confidence)]

    def _cells(self, fields: Sequence[Field], labels: Sequence[str]) -> list[Cell]:
        return [self._cell([x for x in fields if x.label == label]) for label in labels]

    def _cell(self, fields: Sequence[Field]) -> Cell:
        is_typed = len(fields) == 1 and fields[0].value
        text = BETWEEN_VALUES.join(field.value or field.text for field in fields)
        return self.schema.kind(fields[0].label) if is_typed else "text", text


def _heading(label: str) -> str:
    # A label named like one of our own columns would make the table unreadable.
    return f"{label}_field" if column_name(label) in OUR_HEADINGS else label


def _confidence(confidence: float) -> Cell:
    return "amount", f"{confidence:.4f}"


def _review(failed: Iterable[Check]) -> Cell:
    return "text", "; ".join(f"{check.name}: {check.detail}" for check in failed)
