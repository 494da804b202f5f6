"""Fine-tuning LayoutLM to tag words."""

import collections
import dataclasses
import logging
import time
from collections.abc import Mapping, Sequence
from typing import Any

from ml_collections import ConfigDict

from layoutlm_jax import files
from layoutlm_jax.data_pipelines import datasets, splits
from layoutlm_jax.data_pipelines.records import Pages
from layoutlm_jax.data_pipelines.statistics import Statistics, format_statistics, measure
from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation import docile, predictions
from layoutlm_jax.evaluation import scores as entity_scores
from layoutlm_jax.extraction.settings import extraction_settings
from layoutlm_jax.launch import fitting
from layoutlm_jax.launch.tagger_fitting import fit_tagger
from layoutlm_jax.saved_model import SavedModel
from layoutlm_jax.tagger import DECODERS, PAGES_AT_ONCE, Tagger
from layoutlm_jax.training import cluster, parallel
from layoutlm_jax.training.run_folder import RunFolder

log = logging.getLogger(__name__)


def train(config: ConfigDict, run: RunFolder) -> dict[str, Any]:
    decoder = _decoder(config)
    data = splits.for_run(config.data, config.runtime.workers)
    training, validation = data[config.data.train_split], data.get(splits.VALIDATION)
    scored = splits.scored_split(config.data, data)
    tokenizer = fitting.tokenizer(config, training)
    sizes = measure(data, tokenizer, config.data.window, config.data.number_tokens)
    labels = _labels(config, sizes[config.data.train_split])
    fields = config.fields.to_dict()
    settings = dataclasses.replace(
        fitting.settings(config, "tagging"),
        labels=labels,
        overlapping=config.model.overlapping,
        extraction=extraction_settings(fields, labels, []),
    )

    def validate(model: SavedModel) -> dict[str, float]:
        tagger = Tagger(model, model.config.dtype)
        scores = entity_scores.score(_tag(tagger, validation, decoder))
        return {name: scores[name] for name in ("f1", "precision", "recall")}

    model = fitting.initial_model(config, tokenizer, settings)
    model = fit_tagger(config, run, model, training, validate if validation else None)
    if validation:
        calibrated = extraction_settings(fields, labels, _tag(Tagger(model), validation))
        model = dataclasses.replace(
            model, settings=dataclasses.replace(settings, extraction=calibrated)
        )
    if run.is_writer:
        model.save(run.model)
    scores = _score(config, model, data[scored], scored, run) if scored else {}
    return scores | {"data": {name: dataclasses.asdict(size) for name, size in sizes.items()}}


def evaluate(config: ConfigDict, run: RunFolder, split: str) -> dict[str, Any]:
    pages = splits.load_to_score(config.data, split)
    return _score(config, SavedModel.load(run.model), pages, split, None)


def statistics(config: ConfigDict) -> dict[str, Statistics]:
    data = splits.for_run(config.data, config.runtime.workers)
    return measure(
        data,
        fitting.tokenizer(config, data[config.data.train_split]),
        config.data.window,
        config.data.number_tokens,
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
    if unseen := scores["unseen_labels"]:
        lines.append(f"Never seen in training, and so counted as missed: {', '.join(unseen)}")
    if official := scores.get("kile"):
        lines.append("Official KILE: " + ", ".join(f"{k} {v:.4g}" for k, v in official.items()))
    return "\n".join(lines)


def _decoder(config: ConfigDict) -> str:
    if (decoder := config.model.decoder) not in DECODERS:
        raise LayoutLMError(f"model.decoder is {decoder!r}. Choose from: {', '.join(DECODERS)}.")
    return decoder


def _labels(config: ConfigDict, training: Statistics) -> tuple[str, ...]:
    """The data set's own list if it has one, else the labels found in the training pages."""
    found = sorted({*training.labels, *training.stray_labels})
    if not found:
        raise LayoutLMError(
            f'No page in {config.data.dir} has "labels". To train from documents and a '
            "spreadsheet of their values, use --config=own_documents."
        )
    if not training.outside_words:
        raise LayoutLMError(
            f"Every word has a label ({', '.join(found)}). Name the one that means "
            '"no field" with --config.data.outside_label=NAME.'
        )
    spellings = collections.Counter(label.casefold() for label in found)
    if twins := [label for label in found if spellings[label.casefold()] > 1]:
        raise LayoutLMError(f"The labels {', '.join(twins)} differ only in case. Spell them alike.")
    return tuple(getattr(datasets.of(config.data), "LABELS", found))


def _tag(tagger: Tagger, pages: Any, decoder: str = "viterbi") -> Sequence[Document]:
    """Each host tags its share. All get every page back, once and in order."""
    index, hosts = parallel.host()
    tagged = list(tagger.tag(pages[index::hosts], decoder))
    if hosts == 1:
        return tagged
    shares = cluster.gather(predictions.to_lines(tagged, tagger.model.settings.overlapping))
    return [predictions.from_line(shares[n % hosts][n // hosts]) for n in range(len(pages))]


def _score(
    config: ConfigDict, model: SavedModel, pages: Pages, split: str, run: RunFolder | None
) -> dict[str, Any]:
    """The split's scores. Its predictions go to `run`, if that is given."""
    tagger = Tagger(model)
    tagged = _tag(tagger, pages, _decoder(config))
    scores = entity_scores.score(tagged)
    unseen = sorted({*scores["per_label"]} - {*model.settings.labels})
    scores |= {"split": split, "unseen_labels": unseen, "ms_per_page": _latency(tagger, pages)}
    if run and run.is_writer:
        lines = predictions.to_lines(tagged, model.settings.overlapping)
        files.write_json_lines(run.predictions, lines)
        if config.data.name == "docile":
            scores["kile"] = _official(config, tagged, split, run)
    return scores


def _latency(tagger: Tagger, pages: Pages) -> float:
    """Milliseconds a page, on the first that `_tag` gave host 0: their shapes are compiled."""
    again = pages[:: parallel.host()[1]][:PAGES_AT_ONCE]
    started = time.perf_counter()
    list(tagger.tag(again))
    return 1000 * (time.perf_counter() - started) / len(again)


def _official(config: ConfigDict, tagged: Sequence[Document], split: str, run: RunFolder) -> Any:
    path = run.path / "kile.json"
    docile.write_kile(tagged, path)
    if split == splits.VALIDATION:
        return None  # The official evaluator knows only DocILE's own splits.
    return docile.official_scores(path, config.data.dir, split)
