"""Fine-tuning LayoutLM to tag words."""

import collections
import dataclasses
import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ml_collections import ConfigDict

from layoutlm_jax import files
from layoutlm_jax.data_pipelines import datasets, splits
from layoutlm_jax.data_pipelines.records import Pages
from layoutlm_jax.data_pipelines.statistics import Statistics, format_statistics, measure
from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation import docile, predictions, structure
from layoutlm_jax.evaluation import scores as entity_scores
from layoutlm_jax.extraction.declared_fields import declared_schema, judged, with_calibration
from layoutlm_jax.inference.decoding import decode
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.inference.saved_model import OWN_HEAD, OwnNetwork, SavedModel
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.inference.tagger import PAGES_AT_ONCE, Tagger
from layoutlm_jax.linking.linker import Linker
from layoutlm_jax.tasks import starting_model
from layoutlm_jax.tasks.linker_fitting import with_linker
from layoutlm_jax.tasks.tagger_fitting import fit_tagger
from layoutlm_jax.training import cluster, parallel
from layoutlm_jax.training.run_folder import RunFolder

log = logging.getLogger(__name__)


def train(
    config: ConfigDict,
    run: RunFolder,
    own_network: OwnNetwork = None,
    fit: Callable[..., SavedModel] = fit_tagger,
) -> dict[str, Any]:
    pipeline = dataclasses.replace(_pipeline(config), task=OWN_HEAD if own_network else "tagging")
    data = splits.for_run(config.data, config.runtime.workers)
    training, validation = data[config.data.train_split], data.get(splits.VALIDATION)
    scored = splits.scored_split(config.data, data)
    tokenizer = starting_model.tokenizer(config, training)
    sizes = measure(data, tokenizer, pipeline)
    labels = _labels(config, sizes[config.data.train_split])
    schema = declared_schema(config.fields.to_dict(), labels).with_languages(config.data.language)

    def validate(model: SavedModel) -> dict[str, float]:
        scores = entity_scores.score(_tag(model.tagger(model.config.dtype), validation))
        return {name: scores[name] for name in ("f1", "precision", "recall")}

    pipeline = dataclasses.replace(pipeline, labels=labels, schema=schema)
    model = starting_model.initial_model(config, tokenizer, pipeline, own_network)
    model = fit(config, run, model, training, validate if validation else None)
    model = dataclasses.replace(model, pipeline=with_linker(config, run, model.pipeline, training))
    schema = model.pipeline.schema
    if validation:
        outcomes = [x for page in _tag(model.tagger(), validation) for x in judged(page, schema)]
        model = model.with_pipeline(schema=with_calibration(schema, outcomes))
    if run.is_writer:
        model.save(run.model)
    scores = _score(config, model, data[scored], scored, run) if scored else {}
    return scores | {"data": {name: dataclasses.asdict(size) for name, size in sizes.items()}}


def evaluate(
    config: ConfigDict, run: RunFolder, split: str, own_network: OwnNetwork = None
) -> dict[str, Any]:
    pages, model = splits.load_to_score(config.data, split), SavedModel.load(run.model, own_network)
    if model.format_version == 1:
        log.warning(
            "This model is of format 1, so it is scored as in its scores.json: without the rule "
            "of fields.once that `extract` applies. Its train command scores it anew."
        )
        schema = dataclasses.replace(model.pipeline.schema, once=())
        model = model.with_pipeline(decoder=config.model.decoder, schema=schema)
    return _score(config, model, pages, split, None)


def statistics(config: ConfigDict) -> dict[str, Statistics]:
    data = splits.for_run(config.data, config.runtime.workers)
    return measure(
        data, starting_model.tokenizer(config, data[config.data.train_split]), _pipeline(config)
    )


def describe(config: ConfigDict) -> str:
    sizes = statistics(config)
    _labels(config, sizes[config.data.train_split])
    splits.scored_split(config.data, sizes)  # For its warning.
    return format_statistics(sizes)


def format_scores(scores: Mapping[str, Any]) -> str:
    if "f1" not in scores:
        return "No split was scored."
    lines = [f"{scores['split']}: {scores['pages']:,} pages", entity_scores.format_scores(scores)]
    if len(parts := scores.get("parts", {})) > 1:
        names = ("precision", "recall", "f1")
        lines.append(entity_scores.score_table([*parts.items()], names, "entities"))
    if "argmax_f1" in scores:
        lines.append(
            f"F1 of each word's likeliest tag, as in papers: {100 * scores['argmax_f1']:.2f}"
        )
    if "structure" in scores:
        lines.append(structure.format_scores(scores["structure"]))
    if unseen := scores["unseen_labels"]:
        lines.append(f"Never seen in training, and so counted as missed: {', '.join(unseen)}")
    for task in docile.TASKS:
        if official := scores.get(task):
            figures = ", ".join(f"{name} {value:.4g}" for name, value in official.items())
            lines.append(f"Official {task.upper()}: {figures}")
    return "\n".join(lines)


def _pipeline(config: ConfigDict) -> PipelineConfig:
    return dataclasses.replace(
        starting_model.pipeline(config, "tagging"),
        overlapping=config.model.overlapping,
        decoder=config.model.decoder,
        whole_amounts=config.data.get("whole_amounts", False),
        crop=config.data.get("crop", False),
    )


def _labels(config: ConfigDict, training: Statistics) -> tuple[str, ...]:
    """The data set's own list if it has one, else the labels found in the training pages."""
    found = sorted({*training.labels, *training.stray_labels})
    if not found:
        raise LayoutLMError(
            f'No page in {config.data.dir} has "labels". To train from documents and a '
            "spreadsheet of their values, use --config=own_documents."
        )
    if not training.outside_words and config.data.name != "cord":
        raise LayoutLMError(
            f"Every word has a label ({', '.join(found)}). Name the one that means "
            '"no field" with --config.data.outside_label=NAME.'
        )
    spellings = collections.Counter(label.casefold() for label in found)
    if twins := [label for label in found if spellings[label.casefold()] > 1]:
        raise LayoutLMError(f"The labels {', '.join(twins)} differ only in case. Spell them alike.")
    return tuple(getattr(datasets.of(config.data), "LABELS", found))


def _tag(tagger: Tagger, pages: Any) -> Sequence[Document]:
    index, hosts = parallel.host()
    return _gathered(list(tagger.tag(pages[index::hosts])), tagger.pipeline)


def _gathered(own: Sequence[Document], pipeline: PipelineConfig) -> Sequence[Document]:
    """Every host's share of the tagged pages, in their first order."""
    if (hosts := parallel.host()[1]) == 1:
        return own
    shares = cluster.gather(predictions.to_lines(own, pipeline.overlapping))
    total = sum(map(len, shares))
    return [predictions.from_line(shares[n % hosts][n // hosts]) for n in range(total)]


def _score(
    config: ConfigDict, model: SavedModel, pages: Pages, split: str, run: RunFolder | None
) -> dict[str, Any]:
    """The split's scores. Its predictions go to `run`, if that is given."""
    tagger, (index, hosts) = model.tagger(), parallel.host()
    scored = list(tagger.score(pages[index::hosts]))
    no_rules = dataclasses.replace(model.pipeline, decoder="argmax", schema=Schema(), linker=None)
    tagged, raw = (
        _gathered([decode(*each, pipeline) for each in scored], pipeline)
        for pipeline in (model.pipeline, no_rules)
    )
    scores = entity_scores.score(tagged) | {"argmax_f1": entity_scores.score(raw)["f1"]}
    unseen = sorted({*scores["per_label"]} - {*model.pipeline.labels})
    scores |= {"split": split, "unseen_labels": unseen, "ms_per_page": _latency(tagger, pages)}
    scores |= _structure_scores(tagged, model.pipeline)
    if part_of := getattr(datasets.of(config.data), "part_of", None):
        scores["parts"] = {}
        for part in sorted({*map(part_of, tagged)}):
            own = [page for page in tagged if part_of(page) == part]
            scores["parts"][part] = entity_scores.score(own) | _structure_scores(
                own, model.pipeline
            )
    if run and run.is_writer:
        lines = predictions.to_lines(tagged, model.pipeline.overlapping)
        files.write_json_lines(run.predictions, lines)
        if config.data.name == "docile":
            scores |= {task: _official(config, tagged, split, run, task) for task in docile.TASKS}
    return scores


def _structure_scores(tagged: Sequence[Document], pipeline: PipelineConfig) -> dict[str, Any]:
    """Of the model, of its linker alone, and of the rule that a printed line is a row."""
    linker, rows = pipeline.linker, pipeline.schema.rows
    if linker is None or not (own := structure.score(tagged)):
        return {}

    def related(by: Linker, is_gold: bool) -> Iterator[Document]:
        for page in tagged:
            given = page.gold_structure() if is_gold else page.predicted_structure()
            known = [runs for runs in given.entities if runs[0].span.label in by.labels]
            yield page.with_structure(by.related(page, known, rows))

    methods = {"from_words": own, "from_gold_entities": structure.score(related(linker, True))}
    if rows:
        methods["by_printed_line"] = structure.score(related(Linker(linker.labels), False))
    return {"structure": methods}


def _latency(tagger: Tagger, pages: Pages) -> float:
    """Milliseconds a page, on pages that this host has tagged, so that nothing compiles."""
    again = pages[:: parallel.host()[1]][:PAGES_AT_ONCE]
    started = time.perf_counter()
    list(tagger.tag(again))
    return 1000 * (time.perf_counter() - started) / len(again)


def _official(
    config: ConfigDict, tagged: Sequence[Document], split: str, run: RunFolder, task: str
) -> Any:
    path = run.path / f"{task}.json"
    docile.TASKS[task](tagged, path)
    if split == splits.VALIDATION:
        return None  # The official evaluator knows only DocILE's own splits.
    return docile.official_scores(path, config.data.dir, split, task)
