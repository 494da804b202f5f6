"""The ranker's recipe: it starts from the fields' names, and a few examples improve it."""

import dataclasses
import hashlib
import logging
import random
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ml_collections import ConfigDict

from layoutlm_jax import files
from layoutlm_jax.data_pipelines import typed_tables
from layoutlm_jax.data_pipelines.alignment.row_rules import rules_that_hold
from layoutlm_jax.data_pipelines.datasets import values as dataset
from layoutlm_jax.data_pipelines.typed_tables import Split
from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation import predictions
from layoutlm_jax.extraction import calibration, tables, zero_shot
from layoutlm_jax.extraction.file_extractor import FileExtractor
from layoutlm_jax.extraction.zero_shot import columns, saved
from layoutlm_jax.extraction.zero_shot.answers import Example
from layoutlm_jax.extraction.zero_shot.extractor import RankingExtractor, extraction_of
from layoutlm_jax.extraction.zero_shot.lessons import Lessons
from layoutlm_jax.extraction.zero_shot.ranker import Ranker
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.parsing.normalization import Conventions
from layoutlm_jax.tasks import few_shot_report as report
from layoutlm_jax.tasks.alignment_report import listing, misses_csv
from layoutlm_jax.tasks.few_shot_report import Answered
from layoutlm_jax.training.run_folder import RunFolder

log = logging.getLogger(__name__)

# More would take more memory, and teach a ranker next to nothing.
_MOST_DOCUMENTS, _MOST_WORDS = 1000, 1_000_000
_VALIDATION = "validation"
_USUAL_CALIBRATION = (0.6, -0.2)  # A few examples hide how varied documents are.


class Fitted(NamedTuple):
    """The ranker, and the examples as it answers them `before` and `after` learning the others."""

    ranker: Ranker
    before: list[Answered]
    after: list[Answered]


def train(config: ConfigDict, run: RunFolder) -> dict[str, Any]:
    split, used, lessons = _lessons(config)
    typed = ascii([(x.id, [row.values for row in (x.row, *x.lines)]) for x in split.examples])
    run.check_data({"values": hashlib.sha256(typed.encode()).hexdigest()})
    not_found, misses = run.path / "not_found.csv", report.misses(split, used, lessons)
    summary = report.summary(split, used, lessons, misses)
    log.info("%s\nWhat was not found is in %s.", summary, not_found)
    files.write_file(not_found, misses_csv(misses))
    fitted = _fitted(used, lessons)
    saved.save(fitted.ranker, run.model)

    name = config.data.eval_split
    own = name and name != _VALIDATION and typed_tables.load_split(config.data, name)
    answers = _answered(config, own, RankingExtractor(fitted.ranker)) if own else fitted.after
    documents = (report.with_gold(answer) for answer in answers)
    files.write_json_lines(run.predictions, predictions.to_lines(documents))
    if not own:
        return _scores(fitted, answers, _VALIDATION)
    return _scores(fitted, answers, name) | report.row_scores(own, answers, fitted.ranker.schema)


def evaluate(config: ConfigDict, run: RunFolder, split: str) -> dict[str, Any]:
    if rows := typed_tables.load_split(config.data, split):
        extractor = zero_shot.load(run.model)
        answers = _answered(config, rows, extractor)
        scores = report.scores(answers, extractor.schema) | {"split": split, "trust": {}}
        return scores | report.row_scores(rows, answers, extractor.schema)
    if split != _VALIDATION:
        raise LayoutLMError(f"{config.data.dir} has no {split}.csv. Choose another --split.")
    fitted = _fitted(*_lessons(config)[1:])
    return _scores(fitted, fitted.after, split)


def describe(config: ConfigDict) -> str:
    split, used, lessons = _lessons(config)
    misses = report.misses(split, used, lessons)
    return "\n".join([report.summary(split, used, lessons, misses), *listing(misses)])


def _lessons(config: ConfigDict) -> tuple[Split, list[typed_tables.Example], Lessons]:
    split = typed_tables.load_split(config.data, config.data.train_split)
    assert split is not None
    read = sorted(_read(config, split), key=lambda each: each[0].row.line)
    examples = [Example(document, x.row.values, x.group) for x, document in read]
    labels = [x for x in split.table.labels if any(each.values[x] for each in examples)]
    conventions = _conventions(config, split)
    table = _taught_table(config, read) if split.lines.rows else None
    ranker = columns.untrained(labels, examples, conventions, config.fields.to_dict(), table)
    if table and not config.fields.row_checks:
        rules = rules_that_hold(split, ranker.schema.amounts)
        sums = [rule for rule in rules if rule.startswith("sum(")]
        schema = dataclasses.replace(ranker.schema, row_checks=[*table.row_checks, *sums])
        ranker = dataclasses.replace(ranker, schema=schema)
    lessons = Lessons(ranker, examples, conventions)
    if not table and not any(lesson.right for lesson in lessons.lessons):
        raise LayoutLMError(
            f"No value of the table was found in the documents of {config.data.dir}. Check that "
            "each row names the right file, and that scans are read in their data.language."
        )
    return split, [example for example, _ in read], lessons


def _taught_table(
    config: ConfigDict, read: Sequence[tuple[typed_tables.Example, Document]]
) -> tables.Table:
    examples = (
        (
            document,
            [{label: " ".join(x) for label, x in line.values.items()} for line in example.lines],
        )
        for example, document in read
    )
    reading = {name: config.fields[name] for name in ("date_order", "languages", "negative_mark")}
    return tables.learn(examples, Schema(**reading).with_languages(config.data.language))


def _conventions(config: ConfigDict, split: Split) -> Conventions:
    own = split.table.conventions()
    order = own.date_order or config.fields.date_order
    return own._replace(date_order=order, negative_mark=config.fields.negative_mark)


def _read(config: ConfigDict, split: Split) -> Iterator[tuple[typed_tables.Example, Document]]:
    """The examples, or a sample of them."""
    paths = sorted({example.path for example in split.examples})
    random.Random(config.seed).shuffle(paths)
    rank = {path: index for index, path in enumerate(paths)}
    chosen = sorted(split.examples, key=lambda example: rank[example.path])[:_MOST_DOCUMENTS]
    words = 0
    for example, document in dataset.read_examples(chosen, dataset.reading_options(config.data)):
        yield example, document
        words += sum(len(page.words) for page in document.pages)
        if words > _MOST_WORDS:
            return


def _fitted(used: Sequence[typed_tables.Example], lessons: Lessons) -> Fitted:
    ranker, before, after = lessons.fitted()

    def answers(choices: Sequence[Any], curve: Sequence[float]) -> list[Answered]:
        schema = dataclasses.replace(ranker.schema, calibration=curve)
        return [
            Answered(
                x.row,
                lessons.conventions,
                extraction_of(lesson.example.document, own, lesson.conventions, schema),
            )
            for x, lesson, own in zip(used, lessons.lessons, choices, strict=True)
        ]

    outcomes = report.outcomes(answers(after, ()), ranker.schema)
    curve = calibration.fit_near(_USUAL_CALIBRATION, outcomes)
    ranker = dataclasses.replace(
        ranker, schema=dataclasses.replace(ranker.schema, calibration=curve)
    )
    return Fitted(ranker, answers(before, curve), answers(after, curve))


def _answered(config: ConfigDict, split: Split, extractor: FileExtractor) -> list[Answered]:
    if split.without_file:
        log.warning("Not scored, for lack of a file: %d rows.", len(split.without_file))
    conventions, data = _conventions(config, split), config.data
    read = dataset.read_examples(split.examples, dataset.reading_options(data))
    results = extractor.extract_documents((each for _, each in read), language=data.language)
    return [
        Answered(example.row, conventions, extraction)
        for example, (extraction,) in zip(split.examples, results, strict=True)
    ]


def _scores(fitted: Fitted, answers: Sequence[Answered], split: str) -> dict[str, Any]:
    schema = fitted.ranker.schema
    trust = report.trust(fitted.before, fitted.after, schema) if fitted.ranker.queries else {}
    return report.scores(answers, schema) | {"split": split, "trust": trust}
