"""Fitting a tagger: to its pages' labels or, with `model.teachers`, to other models' answers."""

import functools
import hashlib
from collections.abc import Callable, Iterator, Sequence

import grain
import jax
from ml_collections import ConfigDict

from layoutlm_jax.data_pipelines import records
from layoutlm_jax.data_pipelines.batching import TaggingBatcher
from layoutlm_jax.data_pipelines.chunk import Chunk, fingerprint
from layoutlm_jax.data_pipelines.datasets import folder
from layoutlm_jax.data_pipelines.feed import Extra, steps_per_epoch
from layoutlm_jax.data_pipelines.generated import payroll, payslip
from layoutlm_jax.data_pipelines.records import Pages
from layoutlm_jax.data_pipelines.taught import TaughtBatcher, TaughtPages
from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction import words
from layoutlm_jax.files import absolute
from layoutlm_jax.launch import fitting
from layoutlm_jax.readers import formats
from layoutlm_jax.saved_model import SavedModel
from layoutlm_jax.training.objectives import Distillation, Tagging
from layoutlm_jax.training.optimizer import Recipe
from layoutlm_jax.training.run_folder import RunFolder


def fit_tagger(
    config: ConfigDict,
    run: RunFolder,
    model: SavedModel,
    training: Pages,
    validate: Callable[[SavedModel], dict[str, float]] | None,
) -> SavedModel:
    _check(config, model.settings.labels)
    data, from_values = config.data, config.task == "values"
    teachers = [_teacher(source, model, from_values) for source in config.model.teachers]
    digests = {"pages": training.digest(), "teachers": _digest(teachers)}

    recipe, extras = Recipe(**config.train), []
    steps = recipe.steps(steps_per_epoch(len(training), recipe.batch_size))
    if count := data.generated_payslips:
        generate = functools.partial(payroll.generate, config.seed)
        generated = grain.MapDataset.range(steps * count).map(generate)
        extras.append((generated.map(_simplified) if from_values else generated, count))
    if data.unlabelled_dir:
        unlabelled, count = _unlabelled(config), config.train.batch_size
        digests["unlabelled pages"] = unlabelled.digest()
        shuffled = grain.MapDataset.source(unlabelled).shuffle(config.seed)
        extras.append((shuffled[: steps * count], count))
    fitting.check_data(run, model, digests)

    def answered(pages: Sequence[Document]) -> Sequence[Document]:
        return TaughtPages(pages, teachers) if teachers else pages

    batcher, objective = (TaughtBatcher, Distillation) if teachers else (TaggingBatcher, Tagging)
    return fitting.fit(
        config,
        run,
        model,
        objective(model.config),
        answered(training),
        batcher(model.tokenizer, model.settings, data.empty_window_share),
        validate,
        [Extra(answered(pages), count) for pages, count in extras],
    )


def _check(config: ConfigDict, labels: Sequence[str]) -> None:
    data = config.data
    if not 0 <= data.empty_window_share <= 1:
        raise LayoutLMError("data.empty_window_share must be from 0 to 1.")
    if data.generated_payslips < 0:
        raise LayoutLMError("data.generated_payslips must be 0 or more.")
    if config.model.teachers:
        return
    advice = "Name a model that can label them with --config.model.teachers=RUN/model"
    if data.unlabelled_dir:
        raise LayoutLMError(f"The pages of data.unlabelled_dir have no labels. {advice}.")
    if data.generated_payslips and (foreign := sorted({*labels} - {*payslip.LABELS})):
        raise LayoutLMError(
            f"Generated payslips have only the labels of PAYSLIPS, so not {foreign[0]}. "
            f"{advice}, or set data.generated_payslips=0."
        )


def _teacher(source: str, student: SavedModel, from_values: bool) -> SavedModel:
    teacher = SavedModel.load(source)
    theirs, ours = teacher.settings, student.settings
    for what, (their, our) in {
        "labels": (theirs.labels, ours.labels),
        "model.overlapping": (theirs.overlapping, ours.overlapping),
        "data.word_order": (theirs.word_order, ours.word_order),
        "training from values": (bool(theirs.extraction.get("simple_words")), from_values),
    }.items():
        if their != our:
            raise LayoutLMError(
                f"model.teachers: {source} differs from this run in its {what}: {their}, "
                f"not {our}. Train the teacher with the same config and data."
            )
    return teacher


def _unlabelled(config: ConfigDict) -> Pages:
    root = absolute(config.data.unlabelled_dir)
    files = formats.find_files([root]) if root.is_dir() else []
    reading = {name: config.data[name] for name in ("language", "word_order")}
    chunks = folder.file_chunks(ConfigDict(reading | {"group_pattern": ""}), files, root)
    if config.task == "values":
        # Before the pages part, as the largest amount is that of a whole document.
        chunks = [
            Chunk(old.name, fingerprint([], old.fingerprint), functools.partial(_simply, old))
            for old in chunks
        ]
    if not (pages := Pages(records.prepare(chunks, config.runtime.workers))):
        raise LayoutLMError(f"data.unlabelled_dir: {root} is no folder of readable documents.")
    return pages


def _simply(chunk: Chunk) -> Iterator[Document]:
    return map(_simplified, chunk.read())


def _simplified(document: Document) -> Document:
    return words.simplified(words.split_joined(document))


def _digest(teachers: Sequence[SavedModel]) -> str:
    digest = hashlib.sha256()
    for weight in jax.tree.leaves([teacher.params for teacher in teachers]):
        digest.update(weight)
    return digest.hexdigest()
