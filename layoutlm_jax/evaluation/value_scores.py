"""Scores by value: `$2,155.00` is `2155`, and `06/02/20` is `2020-06-02`."""

import collections
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation.metrics import Counts
from layoutlm_jax.evaluation.scores import score_table
from layoutlm_jax.extraction.value_table import ValueRow, ValueTable, read_values, with_files
from layoutlm_jax.files import PathLike
from layoutlm_jax.parsing.cells import day_of
from layoutlm_jax.parsing.normalization import (
    Conventions,
    Kind,
    cell_values,
    comparable,
    infer_kind,
    possible_values,
)

log = logging.getLogger(__name__)


class Cell(NamedTuple):
    """The meanings of one document's values under one label."""

    label: str
    gold: set[Decimal | str]
    predicted: set[Decimal | str]


def score_tables(
    gold: PathLike, predicted: PathLike, encoding: str = "utf-8-sig"
) -> dict[str, Any]:
    """Scores the gold table's rows and columns. One that is missing from the other is missed."""
    answers = _read_predicted(predicted, encoding)
    truth = read_values(gold, encoding, files=[row.file for row in answers.rows])
    for note in (*truth.notes, *answers.notes):
        log.warning("%s", note)
    if not {*truth.labels} & {*answers.labels}:
        raise LayoutLMError(
            f"{gold} has the fields {', '.join(truth.labels)}, and {predicted} has "
            f"{', '.join(answers.labels)}. Give the columns the same names."
        )
    pairs = list(_paired_rows(truth, answers, gold))
    missing = [row for row, answer in pairs if answer is None]
    if len(missing) == len(pairs):
        raise LayoutLMError(f"{gold} and {predicted} have no file and page in common.")
    if missing:
        log.warning(
            "%s has no values for %d rows of %s, such as %s. They count as missed.",
            *(predicted, len(missing), gold, missing[0].file),
        )
    kinds = {name: column_kind(truth.column(name), answers.column(name)) for name in truth.labels}
    _warn_of_unreadable(truth, kinds, gold)
    return max(
        (
            score_cells(_cells(pairs, kinds, of_gold, of_answers))
            for of_gold in _possible_conventions(truth, kinds, gold)
            for of_answers in _possible_conventions(answers, kinds, predicted)
        ),
        key=lambda scores: scores["f1"],
    )


def _read_predicted(path: PathLike, encoding: str) -> ValueTable:
    """`extract` writes UTF-8 whatever the gold table is in, and cp1252 would garble it unseen."""
    try:
        return read_values(path, "utf-8-sig")
    except LayoutLMError as error:
        if not isinstance(error.__cause__, UnicodeError):
            raise
        return read_values(path, encoding)


def column_kind(*columns: Sequence[str]) -> Kind:
    """Either table may show it: a column of whole amounts looks like one of identifiers."""
    kinds = [*map(infer_kind, columns)]
    # Day numbers with a time of day look like amounts.
    if kinds[-1] == "date" and all(map(day_of, columns[0])):
        return "date"
    return next((kind for kind in kinds if kind != "text"), "text")


def _warn_of_unreadable(table: ValueTable, kinds: Mapping[str, Kind], path: PathLike) -> None:
    unreadable = [
        f'line {row.line}: "{text}" is no valid {kind}'
        for row in table.rows
        for label, kind in kinds.items()
        for text in row.values[label]
        if not cell_values(text, kind, Conventions())
    ]
    if unreadable:
        log.warning(
            "%s, %s. Such cells (%d) are compared as text. Correct them, or format their column "
            "in the spreadsheet and save it again.",
            *(path, unreadable[0], len(unreadable)),
        )


def _paired_rows(
    truth: ValueTable, answers: ValueTable, path: PathLike
) -> Iterator[tuple[ValueRow, ValueRow | None]]:
    answer_to = {(row.file, row.page): row for row in answers.rows}
    for row, file in with_files(truth.rows, (row.file for row in answers.rows), path):
        yield row, answer_to.get((file, row.page)) if file else None


def _possible_conventions(
    table: ValueTable, kinds: Mapping[str, Kind], path: PathLike
) -> list[Conventions]:
    conventions = table.conventions()
    dates = (text for name in kinds if kinds[name] == "date" for text in table.column(name))
    doubtful = next((x for x in dates if len(possible_values(x, "date", conventions)) > 1), None)
    if doubtful is None:
        return [conventions]
    log.warning(
        "%s: dates such as %s are ambiguous. Taking the order of day and month that agrees best "
        "with the other table; write them as 2024-12-31 to leave no doubt.",
        *(path, doubtful),
    )
    return [conventions._replace(date_order=order) for order in ("mdy", "dmy")]


def _cells(
    pairs: Sequence[tuple[ValueRow, ValueRow | None]],
    kinds: Mapping[str, Kind],
    of_gold: Conventions,
    of_answers: Conventions,
) -> Iterator[Cell]:
    for row, answer in pairs:
        for label, kind in kinds.items():
            given = answer.values.get(label, ()) if answer else ()
            yield Cell(
                label, meanings(row.values[label], kind, of_gold), meanings(given, kind, of_answers)
            )


def meanings(texts: Iterable[str], kind: Kind, conventions: Conventions) -> set[Decimal | str]:
    """What cannot be read as its kind, such as a date that was cut off, is compared as text."""
    found: set[Decimal | str] = set()
    for text in texts:
        values = cell_values(text, kind, conventions)
        found |= {comparable(value, kind) for value in values} or {comparable(text, "text")}
    return found


def score_cells(cells: Iterable[Cell]) -> dict[str, Any]:
    """`accuracy` is the share of filled gold cells that are exactly right, averaged over labels.

    Precision and recall count single values, so they also see a value given for an empty cell.
    """
    columns = collections.defaultdict(list)
    for cell in cells:
        columns[cell.label].append(cell)
    _warn_of_lost_zeros(columns)
    per_label = {label: _column_scores(column) for label, column in columns.items()}
    filled = [scores["accuracy"] for scores in per_label.values() if scores["support"]]
    overall = _column_scores([cell for column in columns.values() for cell in column])
    return overall | {"accuracy": _mean(filled), "per_label": per_label}


def _warn_of_lost_zeros(columns: Mapping[str, Sequence[Cell]]) -> None:
    for label, cells in columns.items():
        lost = [
            text
            for cell in cells
            for text in cell.predicted - cell.gold
            if isinstance(text, str) and text.lstrip("0") in cell.gold
        ]
        if lost:
            log.warning(
                "%s: values such as %s (%d) count as wrong, as the table lacks their leading "
                "zeros. A spreadsheet keeps those only in a column that is formatted as text.",
                *(label, lost[0], len(lost)),
            )


def _column_scores(cells: Sequence[Cell]) -> dict[str, Any]:
    counts = sum((Counts.of(cell.gold, cell.predicted) for cell in cells), Counts())
    right = [cell.gold == cell.predicted for cell in cells if cell.gold]
    return {"accuracy": _mean(right), **counts.ratios()}


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else 0.0


def format_scores(scores: Mapping[str, Any]) -> str:
    rows = [*scores["per_label"].items(), ("all", scores)]
    return score_table(rows, ("accuracy", "precision", "recall", "f1"), "values")
