"""Fine-tuning LayoutLM to tell the kind of a document."""

import collections
import dataclasses
import itertools
from collections.abc import Mapping
from typing import Any

from ml_collections import ConfigDict

from layoutlm_jax import files
from layoutlm_jax.data_pipelines import splits
from layoutlm_jax.data_pipelines.batching import KindBatcher
from layoutlm_jax.data_pipelines.records import Pages
from layoutlm_jax.data_pipelines.statistics import format_statistics, measure
from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation.metrics import Counts
from layoutlm_jax.evaluation.scores import score_table
from layoutlm_jax.inference.classifier import Classifier
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.tasks import starting_model
from layoutlm_jax.tasks.used_words import fit_used_words
from layoutlm_jax.training.objectives import Classification
from layoutlm_jax.training.run_folder import RunFolder


def train(config: ConfigDict, run: RunFolder) -> dict[str, Any]:
    pipeline = _pipeline(config)
    data = splits.for_run(config.data, config.runtime.workers)
    training, validation = data[config.data.train_split], data.get(splits.VALIDATION)
    scored = splits.scored_split(config.data, data)
    tokenizer = starting_model.tokenizer(config, training)
    sizes = measure(data, tokenizer, pipeline)
    if len(kinds := tuple(sizes[config.data.train_split].labels)) < 2:
        raise LayoutLMError(
            f"The training pages of {config.data.dir} are of {len(kinds)} kind(s). "
            "Give readable documents of at least two."
        )

    def validate(model: SavedModel) -> dict[str, float]:
        scores = _score(_predictions(model, validation))
        return {name: scores[name] for name in ("f1", "accuracy")}

    pipeline = dataclasses.replace(pipeline, labels=kinds)
    model = fit_used_words(
        config,
        run,
        starting_model.initial_model(config, tokenizer, pipeline),
        training,
        lambda model: (Classification(model.config), KindBatcher(model.tokenizer, pipeline)),
        validate if validation else None,
    )
    lines = _predictions(model, data[scored]) if scored else []
    if run.is_writer:
        model.save(run.model)
    if run.is_writer and lines:
        files.write_json_lines(run.predictions, lines)
    scores = _score(lines) | {"split": scored} if lines else {}
    return scores | {"data": {name: dataclasses.asdict(size) for name, size in sizes.items()}}


def evaluate(config: ConfigDict, run: RunFolder, split: str) -> dict[str, Any]:
    pages = splits.load_to_score(config.data, split)
    return _score(_predictions(SavedModel.load(run.model), pages)) | {"split": split}


def describe(config: ConfigDict) -> str:
    data = splits.for_run(config.data, config.runtime.workers)
    tokenizer = starting_model.tokenizer(config, data[config.data.train_split])
    return format_statistics(measure(data, tokenizer, _pipeline(config)), tagged=False)


def format_scores(scores: Mapping[str, Any]) -> str:
    if "f1" not in scores:
        return "No split was scored."
    rows = [*scores["per_label"].items(), ("all (macro)", scores)]
    heading = f"{scores['split']}: {scores['support']:,} documents"
    table = score_table(rows, ("precision", "recall", "f1"), "documents")
    return f"{heading}, accuracy {100 * scores['accuracy']:.2f}\n{table}"


def _pipeline(config: ConfigDict) -> PipelineConfig:
    pipeline = starting_model.pipeline(config, "classification")
    return dataclasses.replace(pipeline, first_pages=config.data.first_pages)


def _predictions(model: SavedModel, pages: Pages | None) -> list[dict[str, Any]]:
    """A line for each document. Records hold single pages, so these are joined again."""
    documents = [
        Document(name, [part.pages[0] for part in parts], group)
        for (name, group), parts in itertools.groupby(pages or (), lambda x: (x.id, x.group))
    ]
    return [
        {
            "id": document.id,
            "group": document.group,
            "gold": document.pages[0].gold[0].label,
            "predicted": result.kind,
            "confidence": result.confidence,
        }
        for document, result in zip(documents, Classifier(model).classify(documents), strict=True)
    ]


def _score(lines: list[dict[str, Any]]) -> dict[str, Any]:
    """Precision, recall and F1 are means over the kinds, so a rare kind counts as much as any."""
    counts: dict[str, Counts] = collections.defaultdict(Counts)
    for line in lines:
        counts[line["gold"]] += Counts(int(line["gold"] == line["predicted"]), 0, 1)
        counts[line["predicted"]] += Counts(0, 1, 0)
    per_label = {kind: counts[kind].ratios() for kind in sorted(counts)}
    means = {
        name: sum(each[name] for each in per_label.values()) / len(per_label)
        for name in ("precision", "recall", "f1")
    }
    accuracy = sum(counts.values(), Counts()).correct / len(lines)
    return means | {"accuracy": accuracy, "support": len(lines), "per_label": per_label}
