"""Fitting a tagger: to its pages' labels or, with `distil.teachers`, to other models' answers."""

import hashlib
from collections.abc import Callable

import jax
from ml_collections import ConfigDict

from layoutlm_jax.data_pipelines import records
from layoutlm_jax.data_pipelines.batching import TaggingBatcher
from layoutlm_jax.data_pipelines.datasets import folder, generated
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
from layoutlm_jax.training.run_folder import RunFolder


def fit_tagger(
    config: ConfigDict,
    run: RunFolder,
    model: SavedModel,
    training: Pages,
    validate: Callable[[SavedModel], dict[str, float]] | None,
) -> SavedModel:
    distil, share = config.distil, config.data.empty_window_share
    if not 0 <= share <= 1:
        raise LayoutLMError("data.empty_window_share must be from 0 to 1.")
    if not distil.teachers:
        if distil.unlabelled_dir or distil.generated_payslips or distil.generated_invoices:
            raise LayoutLMError(
                "Unlabelled and generated pages need a model to answer them. "
                "Name it with --config.distil.teachers=RUN/model."
            )
        batcher = TaggingBatcher(model.tokenizer, model.settings, share)
        return fitting.fit(config, run, model, Tagging(model.config), training, batcher, validate)

    from_values = config.task == "values"
    teachers = [_teacher(source, model, from_values) for source in distil.teachers]
    pages = TaughtPages(training, _extra_pages(config), teachers, _simple if from_values else None)
    batcher, objective = (
        TaughtBatcher(model.tokenizer, model.settings, share),
        Distillation(model.config),
    )
    digests = {"teachers": _digest(teachers)}
    return fitting.fit(config, run, model, objective, pages, batcher, validate, digests)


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
                f"distil.teachers: {source} differs from this run in its {what}: {their}, "
                f"not {our}. Train the teacher with the same config and data."
            )
    return teacher


def _extra_pages(config: ConfigDict) -> Pages:
    distil, chunks = config.distil, []
    if distil.unlabelled_dir:
        root = absolute(distil.unlabelled_dir)
        if not (root.is_dir() and (files := formats.find_files([root]))):
            raise LayoutLMError(f"distil.unlabelled_dir: {root} is no folder of documents.")
        reading = {name: config.data[name] for name in ("language", "word_order", "group_pattern")}
        chunks += folder.file_chunks(ConfigDict(reading), files, root)
    for kind in ("payslip", "invoice"):
        if (count := distil[f"generated_{kind}s"]) < 0:
            raise LayoutLMError(f"distil.generated_{kind}s is {count}; it must be 0 or more.")
        if count:
            chunks += generated.chunks(ConfigDict({"kinds": kind, "documents": count}), "train")
    return Pages(records.prepare(chunks, config.runtime.workers))


def _simple(document: Document) -> Document:
    return words.simplified(words.split_joined(document))


def _digest(teachers: list[SavedModel]) -> str:
    digest = hashlib.sha256()
    for weight in jax.tree.leaves([teacher.params for teacher in teachers]):
        digest.update(weight)
    return digest.hexdigest()
