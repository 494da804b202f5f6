"""Distant supervision: fine-tuning from a table of values, scored from file to value."""

import collections
import dataclasses
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ml_collections import ConfigDict

from layoutlm_jax import files
from layoutlm_jax.data_pipelines import records, splits
from layoutlm_jax.data_pipelines.datasets import values as dataset
from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation import coverage, predictions, structure, value_scores
from layoutlm_jax.evaluation.metrics import Counts
from layoutlm_jax.extraction.calibration import calibrated
from layoutlm_jax.extraction.declared_fields import declared_schema, with_calibration
from layoutlm_jax.extraction.fields import extraction_of
from layoutlm_jax.inference.decoding import candidates, decode
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.inference.tagger import Scored
from layoutlm_jax.parsing import locales
from layoutlm_jax.parsing.normalization import Conventions, conventions_of
from layoutlm_jax.tasks import starting_model
from layoutlm_jax.tasks.alignment_report import AlignmentReport, listing, misses_csv
from layoutlm_jax.tasks.linker_fitting import with_linker
from layoutlm_jax.tasks.tagger_fitting import fit_tagger
from layoutlm_jax.training.run_folder import RunFolder

log = logging.getLogger(__name__)

_CALIBRATION_DOCUMENTS = 1000  # They are held in memory together.


class Answered(NamedTuple):
    """A row of the table, and its document with the model's entities."""

    example: dataset.Example
    conventions: Conventions
    document: Document


def train(config: ConfigDict, run: RunFolder) -> dict[str, Any]:
    alignment, schema = _alignment(config)
    not_found = run.path / "not_found.csv"
    log.info("%s\nWhat was not found is in %s.", alignment.summary(schema), not_found)
    if run.is_writer:
        files.write_file(not_found, misses_csv(alignment.misses()))
    training = splits.load(config.data, config.data.train_split)
    rows = {name: _rows(config.data, name) for name in (splits.VALIDATION, config.data.eval_split)}
    scored = splits.scored_split(config.data, {name: rows[name] for name in rows if rows[name]})

    pipeline = dataclasses.replace(
        starting_model.pipeline(config, "tagging"),
        labels=alignment.labels,
        schema=schema,
        **dataset.PREPROCESSING,
    )
    model = starting_model.initial_model(
        config, starting_model.tokenizer(config, training), pipeline
    )
    if held_out := rows[splits.VALIDATION]:
        step = -(-len(held_out.examples) // _CALIBRATION_DOCUMENTS)
        held_out = held_out._replace(examples=held_out.examples[::step])

    def validate(model: SavedModel) -> dict[str, float]:
        assert held_out is not None
        tally = _Tally(held_out, schema)
        return {"accuracy": tally.scores(_answer(config.data, model, held_out))["accuracy"]}

    # Tagging the files again after every epoch is worth its time only to pick the best one.
    picks_epoch = held_out and (config.train.keep_best or config.train.restart_every)
    model = fit_tagger(config, run, model, training, validate if picks_epoch else None)
    pipeline = with_linker(config, run, model.pipeline, training)

    read = list(_score_documents(config.data, model, held_out))
    schema = dataclasses.replace(pipeline.schema, usual_date_order=_usual_date_order(read))
    answers: Iterable[Answered] = list(
        _decoded(read, held_out, dataclasses.replace(pipeline, schema=schema))
    )
    schema = with_calibration(schema, [x for answer in answers for x in _outcomes(answer, schema)])
    model = model.with_pipeline(schema=schema, linker=pipeline.linker)
    if run.is_writer:
        model.save(run.model)
    if not (split := rows.get(scored)):
        return {}
    if scored != splits.VALIDATION:
        answers = _answer(config.data, model, split)
    tally = _Tally(split, schema)
    if run.is_writer:
        documents = map(_with_gold, map(tally.add, answers))
        lines = (line for document in documents for line in predictions.to_lines([document]))
        files.write_json_lines(run.predictions, lines)
    return tally.scores(() if run.is_writer else answers) | {"split": scored}


def evaluate(config: ConfigDict, run: RunFolder, split: str) -> dict[str, Any]:
    if not (rows := _rows(config.data, split)):
        raise LayoutLMError(f"{config.data.dir} has no {split}.csv. Choose another --split.")
    model = SavedModel.load(run.model)
    tally = _Tally(rows, model.pipeline.schema)
    return tally.scores(_answer(config.data, model, rows)) | {"split": split}


def describe(config: ConfigDict) -> str:
    alignment, schema = _alignment(config)
    return "\n".join([alignment.summary(schema), *listing(alignment.misses())])


def format_scores(scores: Mapping[str, Any]) -> str:
    if "f1" not in scores:
        return "No split was scored."
    heading = f"{scores['split']}: {scores['documents']:,} documents, by value"
    table = coverage.format_coverage(scores["coverage"])
    parts = [f"{heading}\n{value_scores.format_scores(scores)}", table] * bool(scores["per_label"])
    if "structure" in scores:
        parts.append(structure.format_scores(scores["structure"]))
    return "\n\n".join(parts)


def _alignment(config: ConfigDict) -> tuple[AlignmentReport, Schema]:
    data = config.data
    split = dataset.load_split(data, data.train_split)
    assert split is not None
    if unused := {*locales.named(*config.fields.languages)} - {*split.table.languages}:
        log.warning(
            "The table's values are looked for in data.language, which lacks %s. Add Tesseract's "
            "code for it, as in --config.data.language=eng+rus.",
            ", ".join(sorted(unused)),
        )
    alignment = AlignmentReport(split, records.pages(data, data.train_split))
    if not alignment.labels:
        raise LayoutLMError(
            f"No value of the table was found in the documents of {data.dir}. Check that each row "
            "names the right file, and that scans are read in their data.language."
        )
    schema = declared_schema(alignment.fields(config.fields.to_dict()), alignment.labels)
    return alignment, schema.with_languages(data.language)


def _rows(data: ConfigDict, name: str) -> dataset.Split | None:
    """A split's rows. Validation takes those whose pages were held out of training."""
    if not splits.validates(data) or name not in (data.train_split, splits.VALIDATION):
        return dataset.load_split(data, name) if name else None
    whole = dataset.load_split(data, data.train_split)
    groups = {*splits.load(data, name).groups()}
    if not whole or not groups:
        return None
    examples = [example for example in whole.examples if example.group in groups]
    return whole._replace(examples=examples, without_file=[])


def _answer(data: ConfigDict, model: SavedModel, split: dataset.Split) -> Iterator[Answered]:
    return _decoded(_score_documents(data, model, split), split, model.pipeline)


def _score_documents(
    data: ConfigDict, model: SavedModel, split: dataset.Split | None
) -> Iterable[Scored]:
    if split is None:
        return ()
    if split.without_file:
        log.warning("Not scored, for lack of a file: %d rows.", len(split.without_file))
    read = dataset.read_examples(split.examples, dataset.reading_options(data))
    return model.tagger().score(document for _, document in read)


def _decoded(
    scored: Iterable[Scored], split: dataset.Split | None, pipeline: PipelineConfig
) -> Iterator[Answered]:
    if split is not None:
        conventions = split.table.conventions()
        for example, each in zip(split.examples, scored, strict=True):
            yield Answered(example, conventions, decode(*each, pipeline))


def _usual_date_order(scored: Sequence[Scored]) -> str:
    texts = ("\n".join(page.words) for document, _ in scored for page in document.pages)
    return conventions_of(texts).date_order


def _cells(answer: Answered, schema: Schema) -> Iterator[tuple[value_scores.Cell, list[Any]]]:
    """Each label's gold and predicted meanings, and the confidence of each predicted one."""
    chosen = candidates(answer.document, schema)
    conventions = answer.conventions._replace(
        date_order=answer.conventions.date_order or schema.date_order,
        negative_mark=schema.negative_mark,
    )
    for label, texts in answer.example.row.values.items():
        given = [(x.meaning, x.span.confidence) for x in chosen if x.span.label == label]
        gold = value_scores.meanings(texts, schema.kind(label), conventions)
        yield value_scores.Cell(label, gold, {meaning for meaning, _ in given}), given


def _outcomes(answer: Answered, schema: Schema) -> Iterator[tuple[float, bool]]:
    for cell, given in _cells(answer, schema):
        for meaning, confidence in given:
            yield calibrated(confidence, schema.calibration), meaning in cell.gold


class _Tally:
    """Keeps of each answer only what the scores need, so that no document stays in memory."""

    def __init__(self, split: dataset.Split, schema: Schema) -> None:
        self._schema, self._documents, self._of_lines = schema, 0, split.lines.conventions()
        self._cells: list[value_scores.Cell] = []
        self._outcomes: list[tuple[float, bool]] = []
        self._rows: dict[str, Counts] = collections.defaultdict(Counts)

    def add(self, answer: Answered) -> Answered:
        schema, self._documents = self._schema, self._documents + 1
        self._cells += (cell for cell, _ in _cells(answer, schema))
        self._outcomes += _outcomes(answer, schema)
        if typed := answer.example.lines:
            rows = extraction_of(answer.document, schema).rows
            for name, own in structure.count_typed_rows(
                typed, rows, schema, self._of_lines
            ).items():
                self._rows[name] += own
        return answer

    def scores(self, more: Iterable[Answered]) -> dict[str, Any]:
        for answer in more:
            self.add(answer)
        scores = value_scores.score_cells(self._cells)
        scores |= {"documents": self._documents, "coverage": coverage.coverage(self._outcomes)}
        rows = {name: counts.ratios() for name, counts in self._rows.items()}
        return scores | {"structure": {"by_value": rows}} if rows else scores


def _with_gold(answer: Answered) -> Document:
    example, conventions, document = answer
    return dataset.with_typed_gold(document, example.row, conventions, example.lines)
