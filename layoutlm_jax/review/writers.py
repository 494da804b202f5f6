"""Extractions as JSON Lines, CSV or a review page."""

import itertools
import json
from collections.abc import Iterable, Sequence
from typing import IO, NamedTuple

from layoutlm_jax.extraction import value_table
from layoutlm_jax.extraction.result import Extraction
from layoutlm_jax.review import static_report
from layoutlm_jax.review.static_report import Section

FORMATS = ("json", "csv", "html")


class Writer(NamedTuple):
    """Each document becomes a section on its own, so that a journal can keep it."""

    form: str
    labels: Sequence[str]
    per_page: bool

    def section(self, extraction: Extraction) -> Section:
        if self.form == "html":
            return static_report.extraction_section(extraction)
        if self.form == "csv":
            return Section((), False, value_table.line_of(extraction, self.labels, self.per_page))
        return Section((), False, json.dumps(extraction.to_json(), ensure_ascii=False) + "\n")

    def write(self, sections: Iterable[Section], stream: IO[bytes]) -> None:
        if self.form == "html":
            static_report.write_review(sections, stream)
            return
        header = value_table.header(self.labels, self.per_page) * (self.form == "csv")
        for text in itertools.chain([header], (section.text for section in sections)):
            stream.write(text.encode(errors="backslashreplace"))
            stream.flush()
