"""What the search for a table's values found, and what that says about the fields."""

import collections
import csv
import io
import re
import statistics
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from layoutlm_jax.data_pipelines.alignment.row_rules import rules_that_hold
from layoutlm_jax.data_pipelines.typed_tables import Split
from layoutlm_jax.document import Document
from layoutlm_jax.encoding import input_rules
from layoutlm_jax.encoding.number_tokens import is_money
from layoutlm_jax.extraction.value_table import as_text
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.parsing.cells import day_of
from layoutlm_jax.parsing.normalization import Kind, infer_kind, kind_of
from layoutlm_jax.readers.table import column_name

_SPANS_A_LABEL = 10_000  # Enough to tell its kind.
_MISSES_SHOWN = 30


class Miss(NamedTuple):
    line: int
    file: str
    field: str
    value: str
    cause: str


def misses_csv(found: Sequence[Miss]) -> str:
    content = io.StringIO()
    rows = ([as_text(str(cell)) for cell in miss] for miss in found)
    csv.writer(content, lineterminator="\n").writerows([Miss._fields, *rows])
    return content.getvalue()


def listing(found: Sequence[Miss]) -> list[str]:
    heading = f"Not found ({len(found):,}; `train` writes them all to not_found.csv):"
    return [heading, *misses_csv(found[:_MISSES_SHOWN]).splitlines()] if found else []


class AlignmentReport:
    """Read off the prepared pages, so that it is the same whether or not they were cached."""

    def __init__(self, split: Split, pages: Iterable[Document]) -> None:
        self._split = split
        self._found: dict[str, set[str]] = collections.defaultdict(set)
        self._as_money: dict[str, list[bool]] = collections.defaultdict(list)
        self._printed: dict[str, list[str]] = collections.defaultdict(list)
        self._cells: collections.Counter[tuple[str, str]] = collections.Counter()
        rules = input_rules.of(input_rules.LATEST)
        for document in pages:
            for page in document.pages:
                for span, *_ in page.gold_entities():
                    self._found[document.id].add(span.label)
                    if len(self._printed[span.label]) < _SPANS_A_LABEL:
                        self._as_money[span.label].append(is_money(page.words[span.end - 1], rules))
                        self._printed[span.label].append(page.text(span))
                self._cells.update((document.id, x.label) for row in page.gold_rows for x in row)
        typed = *split.table.labels, *split.lines.labels
        self.labels = tuple(label for label in typed if label in self._as_money)

    def fields(self, declared: Mapping[str, Any]) -> dict[str, Any]:
        """The config's `fields`, with each list of labels that it leaves empty inferred."""
        rows = [example.row for example in self._split.examples if example.id in self._found]
        kinds = {label: self._kind(label) for label in self.labels}
        flat = [label for label in self.labels if label in self._split.table.labels]
        counts = {label: [len(row.values[label]) for row in rows] for label in flat}
        typed = (*declared["amounts"], *declared["dates"])
        free = [label for label in self.labels if label not in map(column_name, typed)]
        inferred = {
            "amounts": [label for label in free if kinds[label] == "amount"],
            "dates": [label for label in free if kinds[label] == "date"],
            "once": [label for label in counts if _nearly_all(n == 1 for n in counts[label] if n)],
            "required": [label for label in counts if _nearly_all(n > 0 for n in counts[label])],
        }
        amounts = [*map(column_name, declared["amounts"])] or inferred["amounts"]
        inferred["rows"] = [label for label in self.labels if label not in flat]
        inferred["row_checks"] = rules_that_hold(self._split, amounts) if inferred["rows"] else []
        return {**declared, **{name: declared.get(name) or inferred[name] for name in inferred}}

    def _kind(self, label: str) -> Kind:
        is_cell = label in self._split.lines.labels
        column = (self._split.lines if is_cell else self._split.table).column(label)
        as_money = self._as_money[label]
        languages, printed = self._split.table.languages, self._printed[label]
        if 2 * sum(text.endswith("%") for text in printed) > len(printed):
            return "text"
        # Day numbers look like identifiers in the table, but were found as dates.
        day_numbers = {text[:5] for text in column if day_of(text)}
        as_typed = sum(re.sub(r"\D", "", text)[:5] in day_numbers for text in printed)
        if 2 * sum(map(bool, map(day_of, column))) > len(column) and not any(as_money):
            return "date" if 2 * as_typed < len(printed) else infer_kind(column, languages)
        # Whole amounts look like identifiers in the table, but not on the page.
        numbers = sum(kind_of(text, languages) == "amount" for text in column)
        if 2 * sum(as_money) > len(as_money) and 2 * numbers > len(column):
            return "amount"
        # A line item's small whole numbers are counts.
        if is_cell and all(re.fullmatch(r"0|-?[1-9]\d{0,3}", text) for text in column):
            return "amount"
        return infer_kind(column, languages)

    def misses(self) -> list[Miss]:
        misses = [
            Miss(row.line, row.file, "", "", "no such file") for row in self._split.without_file
        ]
        for row, _, name, _, lines in self._split.examples:
            found = self._found.get(name, set())
            cause = "not on the pages" if found else "file unreadable, or with none of its values"
            misses += [
                Miss(row.line, row.file, label, " | ".join(texts), cause)
                for label, texts in row.values.items()
                if texts and label not in found
            ]
            for label in self._split.lines.labels:
                typed = sum(bool(line.values[label]) for line in lines)
                if lost := typed - self._cells[name, label]:
                    cells = f"{lost} of {typed} cells"
                    misses.append(Miss(row.line, row.file, label, cells, cause))
        return sorted(misses, key=lambda miss: miss.line)

    def summary(self, schema: Schema) -> str:
        split, missed = self._split, collections.Counter(miss.field for miss in self.misses())
        lines = [
            f"{len(split.examples):,} of the table's {len(split.table.rows):,} rows have a file.",
            *split.table.notes,
        ]
        for label in split.table.labels:
            filled = sum(bool(example.row.values[label]) for example in split.examples)
            kind = schema.kind(label) if label in self.labels else "left out"
            lines.append(f"  {label} ({kind}): found {filled - missed[label]:,} of {filled:,}")
        if split.lines.rows:
            lines += [f"{len(split.lines.rows):,} line items:", *split.lines.notes]
        for label in split.lines.labels:
            found = sum(count for (_, own), count in self._cells.items() if own == label)
            kind = schema.kind(label) if label in self.labels else "left out"
            lines.append(
                f"  {label} ({kind}): found {found:,} of {len(split.lines.column(label)):,}"
            )
        lines += (f"  Rows are checked by: {rule}" for rule in schema.row_checks)
        return "\n".join(lines)


def _nearly_all(truths: Iterable[bool]) -> bool:
    """A table typed by people has a few slips."""
    return statistics.fmean(truths) >= 0.95
