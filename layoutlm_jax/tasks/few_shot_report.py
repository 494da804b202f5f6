"""What a ranker's run reports: values that were not found, scores, and how far to trust them."""

import collections
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from scipy.special import betaincinv

from layoutlm_jax.data_pipelines.datasets import values as dataset
from layoutlm_jax.data_pipelines.typed_tables import Example, Split
from layoutlm_jax.document import Document
from layoutlm_jax.evaluation import coverage, structure, value_scores
from layoutlm_jax.evaluation.metrics import Counts
from layoutlm_jax.extraction.result import Extraction
from layoutlm_jax.extraction.value_table import ValueRow
from layoutlm_jax.extraction.zero_shot.lessons import Lessons
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.parsing.normalization import Conventions, comparable
from layoutlm_jax.tasks.alignment_report import Miss

SURE = 0.9


class Answered(NamedTuple):
    """A row of a table that has these `conventions`, and what was read from its document."""

    row: ValueRow
    conventions: Conventions
    extraction: Extraction


def misses(split: Split, used: Sequence[Example], lessons: Lessons) -> list[Miss]:
    found = [Miss(row.line, row.file, "", "", "no such file") for row in split.without_file]
    for example, lesson in zip(used, lessons.lessons, strict=True):
        row = example.row
        cause = (
            "not on the pages" if lesson.right else "file unreadable, or with none of its values"
        )
        found += [
            Miss(row.line, row.file, label, " | ".join(texts), cause)
            for label, texts in row.values.items()
            if texts and label not in lesson.right
        ]
    return sorted(found, key=lambda miss: miss.line)


def summary(split: Split, used: Sequence[Example], lessons: Lessons, found: Sequence[Miss]) -> str:
    missed, schema = collections.Counter(miss.field for miss in found), lessons.ranker.schema
    sampled = f" A sample of {len(used):,} is used." * (len(used) < len(split.examples))
    lines = [
        f"{len(split.examples):,} of the table's {len(split.table.rows):,} rows have a file."
        + sampled,
        *split.table.notes,
    ]
    for label in split.table.labels:
        counts = [len(example.row.values[label]) for example in used]
        filled = len(counts) - counts.count(0)
        kind = schema.kind(label) if filled else "left out"
        note = "; only one value a document is given" * (max(counts) > 1)
        lines.append(f"  {label} ({kind}): found {filled - missed[label]:,} of {filled:,}{note}")
    if table := lessons.ranker.table:
        lines += [*split.lines.notes, "Of the line items that were found:"]
        for label in table.columns:
            share = f"{table.agreement.get(label, 0):.0%} read as typed"
            if not split.lines.column(label):
                share = "empty, so read by its name" if table.sources.get(label) else "left out"
            lines.append(f"  {label} ({schema.kind(label)}): {share}")
        lines += (f"  Rows are checked by: {rule}" for rule in schema.row_checks)
    return "\n".join(lines)


def scores(answers: Sequence[Answered], schema: Schema) -> dict[str, Any]:
    cells = [cell for answer in answers for cell, _ in _cells(answer, schema)]
    used = {cell.label for cell in cells if cell.gold or cell.predicted}
    return value_scores.score_cells(cell for cell in cells if cell.label in used) | {
        "documents": len(answers),
        "coverage": coverage.coverage(outcomes(answers, schema)),
    }


def row_scores(split: Split, answers: Sequence[Answered], schema: Schema) -> dict[str, Any]:
    """Empty if the split has no line items."""
    totals: dict[str, Counts] = collections.defaultdict(Counts)
    conventions = split.lines.conventions()
    for example, answer in zip(split.examples, answers, strict=True):
        if example.lines:
            counts = structure.count_typed_rows(
                example.lines, answer.extraction.rows, schema, conventions
            )
            for name, own in counts.items():
                totals[name] += own
    ratios = {name: counts.ratios() for name, counts in totals.items()}
    return {"structure": {"by_value": ratios}} if ratios else {}


def outcomes(answers: Sequence[Answered], schema: Schema) -> list[tuple[float, bool]]:
    """Each value's confidence, and whether it is right."""
    return [
        (confidence, cell.predicted <= cell.gold)
        for answer in answers
        for cell, confidence in _cells(answer, schema)
        if cell.predicted
    ]


def trust(before: Sequence[Answered], after: Sequence[Answered], schema: Schema) -> dict[str, Any]:
    """From cross-validation. `at_least` is the one-sided Clopper-Pearson bound, at 95%."""
    sure = [right for confidence, right in outcomes(after, schema) if confidence >= SURE]
    right = sum(sure)
    return {
        "documents": len(after),
        "untrained_accuracy": scores(before, schema)["accuracy"],
        "accuracy": scores(after, schema)["accuracy"],
        "sure": len(sure),
        "sure_and_right": right,
        "at_least": float(betaincinv(right, len(sure) - right + 1, 0.05)) if right else 0.0,
    }


def format_scores(scores: Mapping[str, Any]) -> str:
    plural = "s" * (scores["documents"] != 1)
    method = ", each by a model that had not seen it" * (scores["split"] == "validation")
    parts = [
        f"{scores['split']}: {scores['documents']:,} document{plural}, by value{method}\n"
        + value_scores.format_scores(scores),
        coverage.format_coverage(scores["coverage"]),
    ] * bool(scores["per_label"])
    if "structure" in scores:
        parts.append(structure.format_scores(scores["structure"]))
    if scores["trust"]:
        parts.append(_format_trust(scores["trust"]))
    return "\n\n".join(filter(None, parts)) or "No split was scored. Rows are scored on test.csv."


def _format_trust(known: Mapping[str, Any]) -> str:
    if known["documents"] < 2:
        return "One example cannot show how good the model is, so check all of its values."
    accuracy = (
        f"Cross-validated on the {known['documents']:,} examples, {known['accuracy']:.1%} of the "
        f"values are right; {known['untrained_accuracy']:.1%} were before training.\n"
    )
    if not known["sure"]:
        return f"{accuracy}None has a confidence of {SURE}, so check all values for now."
    return (
        f"{accuracy}Of the {known['sure']:,} with a confidence of {SURE} or more, "
        f"{known['sure_and_right']:,} are right. So on documents like these, count on at least "
        f"{known['at_least']:.0%} of such values being right (a 95% bound). Layouts that the "
        "examples lack may do worse."
    )


def with_gold(answer: Answered) -> Document:
    document = answer.extraction.document
    assert document is not None
    return dataset.with_typed_gold(document, answer.row, answer.conventions)


def _cells(answer: Answered, schema: Schema) -> Iterator[tuple[value_scores.Cell, float]]:
    fields = {field.label: field for field in answer.extraction.fields}
    conventions = answer.conventions._replace(usual_date_order=schema.usual_date_order)
    for label, texts in answer.row.values.items():
        kind, field = schema.kind(label), fields.get(label)
        given = {comparable(field.value, kind)} if field else set()
        # Where the table leaves the order of day and month open, the pages settle it.
        orders = [conventions.date_order] if conventions.date_order else ["", "dmy", "mdy"]
        golds = [
            value_scores.meanings(texts, kind, conventions._replace(date_order=x)) for x in orders
        ]
        gold = given if given in golds else golds[0]
        yield value_scores.Cell(label, gold, given), field.confidence if field else 0.0
