"""Extractions as JSON Lines, a workbook, CSV files or a review page."""

import csv
import io
import itertools
import json
import logging
from collections.abc import Iterable, Sequence
from typing import IO, NamedTuple

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.result import Extraction
from layoutlm_jax.extraction.value_table import as_text
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.review import static_report, workbook
from layoutlm_jax.review.sheets import Sheets
from layoutlm_jax.review.static_report import Section

log = logging.getLogger(__name__)

FORMATS = ("json", "csv", "lines", "links", "xlsx", "html")
_SHEET_OF = {"csv": "values", "lines": "lines", "links": "links"}  # The formats that are CSV.


class Writer(NamedTuple):
    """Each document becomes a section on its own, so that a journal can keep it."""

    form: str
    labels: Sequence[str]
    per_page: bool
    schema: Schema

    def section(self, extraction: Extraction) -> Section:
        if self.form == "html":
            return static_report.extraction_section(extraction)
        if self.form == "json":
            return Section((), False, json.dumps(extraction.to_json(), ensure_ascii=False) + "\n")
        if self.form == "xlsx":
            by_sheet = {name: self._sheets.records(name, extraction) for name in _SHEET_OF.values()}
            return Section((), False, json.dumps(by_sheet))
        records = self._sheets.records(_SHEET_OF[self.form], extraction)
        return Section((), False, _csv([text for _, text in record] for record in records))

    def write(self, sections: Iterable[Section], stream: IO[bytes]) -> None:
        if self.form == "html":
            static_report.write_review(sections, stream)
        elif self.form == "xlsx":
            if stream.isatty():
                raise LayoutLMError("A workbook is no text. Name a file: --output=fields.xlsx.")
            workbook.write((json.loads(x.text) for x in sections), self._sheets, stream)
        else:
            sheet = _SHEET_OF.get(self.form)
            header = _csv([self._sheets.headings(sheet)]) if sheet else ""
            for text in itertools.chain([header], (section.text for section in sections)):
                stream.write(text.encode(errors="backslashreplace"))
                stream.flush()
            if cause := self._why_empty():
                log.warning("The table has no column of values: %s", cause)
            elif self.form == "csv" and self.schema.rows:
                log.info("Line items are not in this table: add --format=lines, or write an .xlsx.")

    def _why_empty(self) -> str:
        if self.form == "lines" and not self.schema.rows:
            return "this model gives no rows. Try --fields=invoice, or train with a lines.csv."
        if self.form != "csv" or self._sheets.value_labels:
            return ""
        if self.schema.rows:
            return "this model gives only rows. Use extract --format=lines, or --output=FILE.xlsx."
        return "each form has its own captions. Use extract --format=links, or --output=FILE.xlsx."

    @property
    def _sheets(self) -> Sheets:
        return Sheets(self.labels, self.per_page, self.schema)


def _csv(records: Iterable[Sequence[str]]) -> str:
    return "".join(map(_line, records))


def _line(record: Sequence[str]) -> str:
    # Only a writer that ends its lines with CR LF quotes a cell that holds a CR.
    csv.writer(line := io.StringIO()).writerow(map(as_text, record))
    return line.getvalue().removesuffix("\r\n") + "\n"
