"""One table of line items scored against another, by value."""

import collections
from typing import Any

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation.metrics import Counts
from layoutlm_jax.evaluation.structure import Cells, count_rows
from layoutlm_jax.evaluation.value_scores import column_kind, meanings
from layoutlm_jax.extraction.file_names import FileNames
from layoutlm_jax.extraction.value_table import ValueTable, read_lines
from layoutlm_jax.files import PathLike


def score_line_tables(gold: PathLike, predicted: PathLike, encoding: str) -> dict[str, Any]:
    """Of the gold table's files and columns. The predicted one is as `extract` writes it."""
    answers = read_lines(predicted, "utf-8-sig")
    truth = read_lines(gold, encoding, files=[row.file for row in answers.rows])
    if not {*truth.labels} & {*answers.labels}:
        raise LayoutLMError(
            f"{gold} has the columns {', '.join(truth.labels)}, and {predicted} has "
            f"{', '.join(answers.labels)}. Give the columns the same names."
        )
    kinds = {x: column_kind(truth.column(x), answers.column(x)) for x in truth.labels}

    def by_file(table: ValueTable) -> dict[str, list[Cells]]:
        rows, style = collections.defaultdict(list), table.conventions()
        for row in table.rows:
            cells = ((x, meanings(row.values.get(x, ()), kinds[x], style)) for x in kinds)
            rows[row.file].append(Cells((label, each) for label, own in cells for each in own))
        return rows

    given, totals = by_file(answers), collections.defaultdict[str, Counts](Counts)
    names = FileNames(given)
    for file, rows in by_file(truth).items():
        if len(matches := names.matches(file)) > 1:
            raise LayoutLMError(
                f"{gold}: {file} could be {matches[0]} or {matches[1]}. Add its folder."
            )
        for name, counts in count_rows(rows, given[matches[0]] if matches else []).items():
            totals[name] += counts
    return {"structure": {"by_value": {name: counts.ratios() for name, counts in totals.items()}}}
