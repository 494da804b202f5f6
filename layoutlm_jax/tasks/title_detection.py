"""Telling titles from other text blocks."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from layoutlm_jax import files
from layoutlm_jax.data_pipelines.titles import splits
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.tasks import title_fitting
from layoutlm_jax.titles import svm
from layoutlm_jax.titles.blocks import Block
from layoutlm_jax.titles.saved import THRESHOLD, TitleModel
from layoutlm_jax.titles.scores import format_scores as _format_scores
from layoutlm_jax.titles.scores import score, write_submission
from layoutlm_jax.training.run_folder import RunFolder

log = logging.getLogger(__name__)

VALIDATION = "validation"
FOLDS = "folds"  # Cross-validation over the training split.


def train(config: ConfigDict, run: RunFolder) -> dict[str, Any]:
    training = _training(config.data)
    split = _scored_split(config.data)
    scored = _blocks(config.data, split, training) if split else []
    _warn_of_lacking(split, scored, training)
    content = ascii([(block.text, block.is_title, block.style) for block in training])
    # The first release cut PDFs into other blocks, so its digests of them are not compared.
    name = "blocks" if config.data.labels == "table" else "PDFs"
    run.check_data({name: hashlib.sha256(content.encode()).hexdigest()})
    model = title_fitting.fit(config, training, run)
    if run.is_writer:
        model.save(run.model)
    if not scored:
        return {}
    in_folds = split == FOLDS
    confidence = (
        title_fitting.out_of_fold(config, scored, run) if in_folds else model.confidence(scored)
    )
    if run.is_writer:
        write_submission(
            run.path / "submission.tsv", [block.id for block in scored], confidence > THRESHOLD
        )
    if scored[0].is_title is None:
        return {"split": split, "submission": str(run.path / "submission.tsv")}
    if run.is_writer:
        files.write_json_lines(run.predictions, map(_prediction, scored, confidence.tolist()))
    scores = _score(split, scored, confidence)
    if model.kind == "svm" and not in_folds:
        scores["feature_importance"] = svm.importance(model, scored, config.seed)
    return scores


def evaluate(config: ConfigDict, run: RunFolder, split: str) -> dict[str, Any]:
    """A table without labels cannot be scored, so its answers are written for submission."""
    model = TitleModel.load(run.model)
    if split == config.data.eval_split:
        split = _scored_split(config.data)
    blocks = _blocks(config.data, split)
    if split == FOLDS:
        return _score(split, blocks, title_fitting.out_of_fold(config, blocks, run))
    if blocks[0].is_title is None:
        path = run.path / f"submission-{split}.tsv"
        write_submission(path, [block.id for block in blocks], model.detect(blocks))
        return {"split": split, "submission": str(path)}
    return _score(split, blocks, model.confidence(blocks))


def describe(config: ConfigDict) -> str:
    data = config.data
    parts: dict[str, Sequence[Block]] = {data.train_split: _training(data)}
    if (split := _scored_split(data)) not in ("", FOLDS):
        parts[split] = _blocks(data, split, parts[data.train_split])
    return "\n".join(
        f"{name}: {len(blocks):,} blocks, "
        f"{sum(bool(block.is_title) for block in blocks):,} titles, "
        f"{sum(block.in_doubt for block in blocks):,} in doubt, "
        f"{sum(block.context is not None for block in blocks):,} with document context"
        for name, blocks in parts.items()
    )


def format_scores(scores: Mapping[str, Any]) -> str:
    if "submission" in scores:
        return (
            f"The split {scores['split']} has no labels. Its answers are in {scores['submission']}."
        )
    if "weighted_f1" not in scores:
        return "No split was scored."
    lines = [f"{scores['split']}: {_format_scores(scores)}"]
    if scores["in_doubt"]:
        lines.append(
            f"{scores['in_doubt']:,} blocks look like titles that the bookmarks leave out. They "
            "count as no titles, so precision and F1 are lower bounds."
        )
    importance = scores.get("feature_importance", {})
    if falls := {name: fall for name, fall in importance.items() if fall >= 0.0005}:
        lines.append("Fall in weighted F1 when a feature is shuffled:")
        lines += [f"  {name:24}{fall:8.2%}" for name, fall in falls.items()]
    return "\n".join(lines)


def _training(data: ConfigDict) -> list[Block]:
    blocks = splits.load(data, data.train_split)
    if blocks[0].is_title is None:
        raise LayoutLMError(
            f"{splits.find(data, data.train_split)} has no labels. Add a column named label, "
            "with 1 for a title and 0 for any other block."
        )
    return blocks


def _scored_split(data: ConfigDict) -> str:
    if data.eval_split != "test" or splits.find(data, "test"):
        return data.eval_split
    instead = VALIDATION if data.validation_share else FOLDS
    log.info("%s has no test split, so held-out training data is scored (%s).", data.dir, instead)
    return instead


def _blocks(data: ConfigDict, split: str, training: Sequence[Block] = ()) -> Sequence[Block]:
    if split == FOLDS:
        return training or _training(data)
    if split == VALIDATION and data.validation_share:
        return splits.hold_out(training or _training(data), data.validation_share)[1]
    if split == VALIDATION and not splits.find(data, split):
        raise LayoutLMError(
            "No validation part is held out. Train with --config.data.validation_share=0.2."
        )
    return splits.load(data, split)


def _warn_of_lacking(split: str, scored: Sequence[Block], training: Sequence[Block]) -> None:
    """A column that is absent reads as 0, which a model takes for a measurement."""
    lacking = [
        field
        for field in ("bold", "left", "top", "right", "bottom", "size")
        if any(getattr(block, field) for block in training)
        and not any(getattr(block, field) for block in scored)
    ]
    if scored and lacking:
        log.warning(
            "The split %s has no values for %s, but the training blocks have. A model that reads "
            "them will answer badly. Give both tables the same columns.",
            split,
            ", ".join(lacking),
        )


def _score(split: str, blocks: Sequence[Block], confidence: np.ndarray) -> dict[str, Any]:
    gold = np.array([block.is_title for block in blocks])
    in_doubt = sum(block.in_doubt for block in blocks)
    return {**score(gold, confidence > THRESHOLD, confidence), "split": split, "in_doubt": in_doubt}


def _prediction(block: Block, confidence: float) -> dict[str, Any]:
    return {
        "id": block.id,
        "group": block.document,
        "text": block.text,
        "gold": int(bool(block.is_title)),
        "predicted": int(confidence > THRESHOLD),
        "score": round(confidence, 6),
    }
