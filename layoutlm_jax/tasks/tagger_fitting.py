"""Fitting a tagger: to its pages' labels or, with `model.teachers`, to other models' answers."""

import functools
import hashlib
from collections.abc import Callable, Iterator, Sequence

import grain
import jax
from ml_collections import ConfigDict

from layoutlm_jax.data_pipelines import records
from layoutlm_jax.data_pipelines.batching import Ordered, TaggingBatcher
from layoutlm_jax.data_pipelines.chunk import Chunk, fingerprint
from layoutlm_jax.data_pipelines.datasets import folder
from layoutlm_jax.data_pipelines.distillation import DistillationBatcher, SoftLabelledPages
from layoutlm_jax.data_pipelines.feed import Extra, steps_per_epoch
from layoutlm_jax.data_pipelines.records import Pages
from layoutlm_jax.data_pipelines.synthetic import payslip
from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import absolute
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.readers import formats
from layoutlm_jax.tasks import fitting
from layoutlm_jax.tasks.used_words import UsedWords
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
    _check(config, model.pipeline.labels)
    data, pipeline = config.data, model.pipeline
    teachers = [_teacher(source, pipeline) for source in config.model.teachers]
    digests = {"pages": training.digest(), "teachers": _digest(teachers)}

    recipe, extras = Recipe.from_config(config.train), []
    steps = recipe.steps(steps_per_epoch(len(training), recipe.batch_size))
    if count := data.generated_payslips:
        generate = functools.partial(payslip.generate_messy, config.seed)
        generated = grain.MapDataset.range(steps * count).map(generate)
        extras.append((generated.map(functools.partial(_preprocessed, pipeline)), count))
    if data.unlabelled_dir:
        unlabelled, count = _unlabelled(config, pipeline), config.train.batch_size
        digests["unlabelled pages"] = unlabelled.digest()
        shuffled = grain.MapDataset.source(Ordered(unlabelled, pipeline)).shuffle(config.seed)
        extras.append((shuffled[: steps * count], count))
    fitting.check_data(run, model, digests)

    def answered(pages: Sequence[Document]) -> Sequence[Document]:
        return SoftLabelledPages(pages, teachers) if teachers else pages

    # The extra pages are too many to read ahead, so with them every word may be used.
    words = UsedWords(config, model, () if extras else training)
    model = words.model

    batcher, objective = (
        (DistillationBatcher, Distillation) if teachers else (TaggingBatcher, Tagging)
    )
    trained = fitting.fit(
        config,
        run,
        model,
        objective(model.config),
        answered(Ordered(training, pipeline)),
        batcher(model.tokenizer, model.pipeline, data.empty_window_share),
        words.validating(validate),
        [Extra(answered(pages), count) for pages, count in extras],
    )
    return words.restored(trained)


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


def _teacher(source: str, ours: PipelineConfig) -> SavedModel:
    teacher = SavedModel.load(source)
    theirs = teacher.pipeline
    for what, (their, our) in {
        "labels": (theirs.labels, ours.labels),
        "model.overlapping": (theirs.overlapping, ours.overlapping),
        "data.word_order": (theirs.word_order, ours.word_order),
        "data.blocks": (theirs.blocks, ours.blocks),
        "training from values": (theirs.split_joined, ours.split_joined),
    }.items():
        if their != our:
            raise LayoutLMError(
                f"model.teachers: {source} differs from this run in its {what}: {their}, "
                f"not {our}. Train the teacher with the same config and data."
            )
    return teacher


def _unlabelled(config: ConfigDict, pipeline: PipelineConfig) -> Pages:
    root = absolute(config.data.unlabelled_dir)
    files = formats.find_files([root]) if root.is_dir() else []
    reading = {name: config.data[name] for name in ("language", "word_order")}
    chunks = folder.file_chunks(ConfigDict(reading | {"group_pattern": ""}), files, root)
    if pipeline.split_joined or pipeline.mark_largest_amount:
        # Records hold single pages, and the largest amount is that of a whole document.
        chunks = [
            Chunk(
                chunk.name,
                fingerprint([], chunk.fingerprint, pipeline.input_rules),
                functools.partial(_read_preprocessed, chunk, pipeline),
            )
            for chunk in chunks
        ]
    if not (pages := Pages(records.prepare(chunks, config.runtime.workers))):
        raise LayoutLMError(f"data.unlabelled_dir: {root} is no folder of readable documents.")
    return pages


def _read_preprocessed(chunk: Chunk, pipeline: PipelineConfig) -> Iterator[Document]:
    return (_preprocessed(pipeline, document) for document in chunk.read())


def _preprocessed(pipeline: PipelineConfig, document: Document) -> Document:
    return pipeline.model_input(pipeline.split_words(document))


def _digest(teachers: Sequence[SavedModel]) -> str:
    digest = hashlib.sha256()
    for weight in jax.tree.leaves([teacher.params for teacher in teachers]):
        digest.update(weight)
    return digest.hexdigest()
