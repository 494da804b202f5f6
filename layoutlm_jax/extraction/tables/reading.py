"""A document's rows, under the labels of a preset or of a taught table."""

import dataclasses
from collections.abc import Sequence

from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.result import Field, Row
from layoutlm_jax.extraction.tables import item_blocks, till_roll
from layoutlm_jax.extraction.tables.grid import read_grids
from layoutlm_jax.extraction.tables.kinds import KINDS, Table
from layoutlm_jax.extraction.tables.lines import Line, conventions_for, lines_of
from layoutlm_jax.extraction.tables.records import is_product
from layoutlm_jax.extraction.tables.sources import cell_from
from layoutlm_jax.extraction.tables.typed_cells import Fields, typed_rows
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.parsing.normalization import Conventions


def find_rows(
    document: Document, table: Table | str, conventions: Conventions | None = None
) -> list[Row]:
    """The rows of all pages as one table. `table` may be the name of one of KINDS."""
    if isinstance(table, str):
        if table not in KINDS:
            raise LayoutLMError(f"There is no table {table!r}. Choose from: {', '.join(KINDS)}.")
        table = KINDS[table]
    conventions = conventions_for(document, conventions or Schema().conventions(document))
    rows = read(lines_of(document, conventions), table, conventions)
    labelled = (_labelled(row, table) for row in rows)
    return [Row(fields) for fields in labelled if fields]


def _labelled(row: Fields, table: Table) -> list[Field]:
    if not table.sources:
        return [row[label] for label in table.columns if label in row]
    fields = []
    for label, kind in table.columns.items():
        found = (cell_from(row, source, kind) for source in table.sources.get(label, ()))
        if field := next(filter(None, found), None):
            confidence = min(field.confidence, table.agreement.get(label, 1.0))
            fields.append(dataclasses.replace(field, label=label, confidence=confidence))
    return fields


def read(lines: Sequence[Line], table: Table, conventions: Conventions) -> list[Fields]:
    if table.kind == "receipt":
        records = till_roll.read_list(lines, conventions)
    else:
        records = read_grids(lines, table, conventions)
    if table.kind == "invoice" and not any(is_product(x.numbers(conventions)) for x in records):
        records = item_blocks.read_blocks(lines, conventions) or records
    if not records and table.kind in ("invoice", "payslip"):
        records = till_roll.read_summed_lists(lines, table.kind, conventions)
    return typed_rows(records, lines, table.kind, conventions)
