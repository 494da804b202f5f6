"""Fine-tuning from a table of values, scored from file to value."""

import dataclasses
import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ml_collections import ConfigDict

from layoutlm_jax import files
from layoutlm_jax.data_pipelines import records, splits
from layoutlm_jax.data_pipelines.alignment.findings import Findings
from layoutlm_jax.data_pipelines.datasets import values as dataset
from layoutlm_jax.document import Document, Span
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation import coverage, predictions
from layoutlm_jax.evaluation import values as value_scores
from layoutlm_jax.extraction.calibration import calibrated
from layoutlm_jax.extraction.extractor import Extractor
from layoutlm_jax.extraction.fields import choose
from layoutlm_jax.extraction.schema import Schema
from layoutlm_jax.extraction.settings import declared_schema, with_calibration
from layoutlm_jax.extraction.value_table import ValueRow
from layoutlm_jax.extraction.values import Conventions, conventions_of
from layoutlm_jax.launch import fitting
from layoutlm_jax.launch.tagger_fitting import fit_tagger
from layoutlm_jax.saved_model import SavedModel
from layoutlm_jax.training.run_folder import RunFolder

log = logging.getLogger(__name__)

_MISSES_SHOWN = 30


@dataclasses.dataclass(frozen=True)
class Answered:
    """A row of the table, and its document with the model's candidates."""

    row: ValueRow
    conventions: Conventions
    document: Document


def train(config: ConfigDict, run: RunFolder) -> dict[str, Any]:
    findings, schema = _findings(config)
    not_found = run.path / "not_found.csv"
    log.info("%s\nWhat was not found is in %s.", findings.summary(schema), not_found)
    if run.is_writer:
        files.write_file(not_found, findings.misses_csv())
    training = splits.load(config.data, config.data.train_split)
    rows = {name: _rows(config.data, name) for name in (splits.VALIDATION, config.data.eval_split)}
    scored = splits.scored_split(config.data, {name: rows[name] for name in rows if rows[name]})

    tokenizer = fitting.tokenizer(config, training)
    settings = dataclasses.replace(fitting.settings(config, "tagging"), labels=findings.labels)
    model = fitting.initial_model(config, tokenizer, settings)

    def validate(model: SavedModel) -> dict[str, float]:
        answers = _answer(config.data, _with_schema(model, schema), rows[splits.VALIDATION])
        return {"accuracy": _scores(answers, schema)["accuracy"]}

    # Reading the files again after every epoch is worth its time only to pick the best one.
    picks_epoch = rows[splits.VALIDATION] and (config.train.keep_best or config.train.restart_every)
    model = fit_tagger(config, run, model, training, validate if picks_epoch else None)

    answers = _answer(config.data, _with_schema(model, schema), rows[splits.VALIDATION])
    schema = dataclasses.replace(schema, usual_date_order=_usual_date_order(answers))
    schema = with_calibration(schema, list(_outcomes(answers, schema)))
    model = _with_schema(model, schema)
    if run.is_writer:
        model.save(run.model)
    if not scored:
        return {}
    if scored != splits.VALIDATION:
        answers = _answer(config.data, model, rows[scored])
    if run.is_writer:
        documents = (_compared(answer, schema) for answer in answers)
        files.write_json_lines(run.predictions, predictions.to_lines(documents))
    return _scores(answers, schema) | {"split": scored}


def evaluate(config: ConfigDict, run: RunFolder, split: str) -> dict[str, Any]:
    if not (rows := _rows(config.data, split)):
        raise LayoutLMError(f"{config.data.dir} has no {split}.csv. Choose another --split.")
    model = SavedModel.load(run.model)
    schema = Schema(**model.settings.extraction)
    return _scores(_answer(config.data, model, rows), schema) | {"split": split}


def describe(config: ConfigDict) -> str:
    findings, schema = _findings(config)
    header, *misses = findings.misses_csv().splitlines()
    listing = [f"Not found ({len(misses):,}; `train` writes them all to not_found.csv):", header]
    shown = [*listing, *misses[:_MISSES_SHOWN]] if misses else []
    return "\n".join([findings.summary(schema), *shown])


def format_scores(scores: Mapping[str, Any]) -> str:
    if "f1" not in scores:
        return "No split was scored."
    heading = f"{scores['split']}: {scores['documents']:,} documents, by value"
    table = coverage.format_coverage(scores["coverage"])
    return f"{heading}\n{value_scores.format_scores(scores)}\n\n{table}"


def _findings(config: ConfigDict) -> tuple[Findings, Schema]:
    data = config.data
    split = dataset.load_split(data, data.train_split)
    assert split is not None
    findings = Findings(split, records.pages(data, data.train_split))
    if not findings.labels:
        raise LayoutLMError(
            f"No value of the table was found in the documents of {data.dir}. Check that each row "
            "names the right file, and that scans are read in their data.language."
        )
    schema = declared_schema(findings.fields(config.fields.to_dict()), findings.labels)
    return findings, dataclasses.replace(schema, simple_words=True)


def _with_schema(model: SavedModel, schema: Schema) -> SavedModel:
    settings = dataclasses.replace(model.settings, extraction=dataclasses.asdict(schema))
    return dataclasses.replace(model, settings=settings)


def _rows(data: ConfigDict, name: str) -> dataset.Split | None:
    """A split's rows. Validation takes those whose pages were held out of training."""
    if not splits.validates(data) or name not in (data.train_split, splits.VALIDATION):
        return dataset.load_split(data, name) if name else None
    whole = dataset.load_split(data, data.train_split)
    groups = {*splits.load(data, name).groups()}
    if not whole or not groups:
        return None
    return dataset.Split(whole.table, [x for x in whole.examples if x.group in groups], [])


def _answer(data: ConfigDict, model: SavedModel, split: dataset.Split | None) -> list[Answered]:
    if split is None:
        return []
    if split.without_file:
        log.warning("Not scored, for lack of a file: %d rows.", len(split.without_file))
    read = dataset.read_examples(split.examples, dataset.reading_options(data))
    tagged = Extractor(model).tag(document for _, document in read)
    conventions = split.table.conventions()
    return [
        Answered(example.row, conventions, document)
        for example, document in zip(split.examples, tagged, strict=True)
    ]


def _usual_date_order(answers: Sequence[Answered]) -> str:
    texts = ("\n".join(page.words) for answer in answers for page in answer.document.pages)
    return conventions_of(texts).date_order


def _cells(answer: Answered, schema: Schema) -> Iterator[tuple[value_scores.Cell, list[Any]]]:
    """Each label's gold and predicted meanings, and the confidence of each predicted one."""
    chosen = choose(answer.document, schema)
    conventions = answer.conventions
    conventions = conventions._replace(date_order=conventions.date_order or schema.date_order)
    for label, texts in answer.row.values.items():
        given = [(x.meaning, x.field.confidence) for x in chosen if x.field.label == label]
        gold = value_scores.meanings(texts, schema.kind(label), conventions)
        yield value_scores.Cell(label, gold, {meaning for meaning, _ in given}), given


def _outcomes(answers: Sequence[Answered], schema: Schema) -> Iterator[tuple[float, bool]]:
    for answer in answers:
        for cell, given in _cells(answer, schema):
            for meaning, confidence in given:
                yield calibrated(confidence, schema.calibration), meaning in cell.gold


def _scores(answers: Sequence[Answered], schema: Schema) -> dict[str, Any]:
    cells = (cell for answer in answers for cell, _ in _cells(answer, schema))
    return value_scores.score_cells(cells) | {
        "documents": len(answers),
        "coverage": coverage.coverage(list(_outcomes(answers, schema))),
    }


def _compared(answer: Answered, schema: Schema) -> Document:
    """The chosen spans, and as gold one place of each value: the chosen one if it states it."""
    document, chosen = answer.document, choose(answer.document, schema)
    predicted = [
        [item.span for item in chosen if item.field.page == page.number] for page in document.pages
    ]
    gold: list[list[Span]] = [[] for _ in document.pages]
    for value in dataset.search(document, answer.row, answer.conventions):
        spans = [(page, Span(value.label, start, end)) for page, start, end in value.places]
        hits = [
            (page, span) for page, span in spans if span[:3] in (x[:3] for x in predicted[page])
        ]
        for page, span in (hits or spans)[:1]:
            gold[page].append(span)
    pages = [
        dataclasses.replace(page, gold=gold[index], predicted=predicted[index])
        for index, page in enumerate(document.pages)
    ]
    return dataclasses.replace(document, pages=pages)
