"""Baselines on a table of blocks, and whether LayoutLM's encoder would improve our title model.

Example: python -m benchmarks.titles_baselines
"""

import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import scale

from layoutlm_jax import hub, runtime
from layoutlm_jax.configs import base, titles
from layoutlm_jax.data_pipelines.titles import splits
from layoutlm_jax.document import GRID
from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.models import hf
from layoutlm_jax.models.heads import LayoutLMForTokenClassification
from layoutlm_jax.models.layoutlm import LayoutLM
from layoutlm_jax.titles import features, forest, scores
from layoutlm_jax.titles.blocks import Block

LAYERS, TOKENS, BATCH, SEEDS = 4, 24, 64, 3
PAGE_SIDE = 842  # The tables give no page size; this is A4's longer side.


def embed(blocks: Sequence[Block]) -> np.ndarray:
    """The mean state of each block's first tokens, after the released model's first layers."""
    folder = hub.local_folder(base.RELEASED_MODEL, hub.WEIGHT_FILES)
    config = hf.to_config(hf.read_config(folder), folder)
    config = dataclasses.replace(config, num_hidden_layers=LAYERS, dtype=runtime.fastest_dtype())
    params, _ = hf.from_tensors(
        hf.read_tensors(folder), LayoutLMForTokenClassification(config), folder
    )
    variables = jax.device_put({"params": params["layoutlm"]})
    tokenizer, apply = Tokenizer.load(base.RELEASED_MODEL), jax.jit(LayoutLM(config).apply)

    ids = np.zeros((len(blocks) + -len(blocks) % BATCH, TOKENS), np.int32)
    boxes = np.zeros((*ids.shape, 4), np.int32)
    for row, block in enumerate(blocks):
        pieces = [piece for word in tokenizer.pieces(block.text.split()) for piece in word]
        tokens = [tokenizer.cls, *pieces[: TOKENS - 2], tokenizer.sep]
        ids[row, : len(tokens)] = np.array(tokens)
        corners = np.array([block.left, block.top, block.right, block.bottom])
        boxes[row, 1 : len(tokens) - 1] = (corners * GRID / PAGE_SIDE).clip(0, GRID)
        boxes[row, len(tokens) - 1] = GRID
    mask = (ids > 0).astype(np.int32)
    batches = [slice(start, start + BATCH) for start in range(0, len(ids), BATCH)]
    hidden = np.concatenate([apply(variables, ids[at], boxes[at], mask[at]) for at in batches])
    return (hidden * mask[..., None]).sum(axis=1)[: len(blocks)] / mask.sum(axis=1)[
        : len(blocks), None
    ]


def verdicts(reader: Any, inputs: Any, gold: np.ndarray, held: np.ndarray) -> np.ndarray:
    """Out of fold within the training part, as in `forest.fit`."""
    result = np.empty(len(gold))
    result[~held] = cross_val_predict(reader, inputs[~held], gold[~held], method="predict_proba")[
        :, 1
    ]
    result[held] = reader.fit(inputs[~held], gold[~held]).predict_proba(inputs[held])[:, 1]
    return result


def report(name: str, gold: np.ndarray, confidences: Sequence[np.ndarray]) -> None:
    results = [scores.score(gold, confidence > 0.5, confidence) for confidence in confidences]
    means = [np.mean([each[key] for each in results]) for key in ("weighted_f1", "title_f1", "auc")]
    print(f"| {name} | " + " | ".join(f"{100 * mean:.2f}" for mean in means) + " |", flush=True)


def main() -> None:
    config = titles.get_config()
    training, test = splits.load(config.data, "train"), splits.load(config.data, "test")
    gold, test_gold = (np.array([block.is_title for block in part]) for part in (training, test))
    by_ngrams, boosted = (
        LogisticRegression(C=30, solver="liblinear"),
        HistGradientBoostingClassifier(),
    )
    wording, given = forest.ngrams(training), features.matrix(features.paper, training)

    print("| On the test split | Weighted F1 | Title F1 | AUC |\n|---|---|---|---|")
    report("Bold alone", test_gold, [np.array([block.bold for block in test], float)])
    report(
        "Character n-grams",
        test_gold,
        [by_ngrams.fit(wording, gold).predict_proba(forest.ngrams(test))[:, 1]],
    )
    report(
        "Boosted trees",
        test_gold,
        [boosted.fit(given, gold).predict_proba(features.matrix(features.paper, test))[:, 1]],
    )

    encoded, ours = scale(embed(training)), features.matrix(features.ours, training)
    names = (
        "Character n-grams",
        "Encoder alone",
        "Boosted trees",
        "Randomised trees",
        "With the encoder",
    )
    answers = {name: np.empty((SEEDS, len(gold))) for name in names}
    folds = splits.folds(training)
    for held in (folds == fold for fold in np.unique(folds)):
        read = verdicts(by_ngrams, wording, gold, held)
        seen = verdicts(LogisticRegression(C=0.01), encoded, gold, held)
        answers["Character n-grams"][:, held], answers["Encoder alone"][:, held] = (
            read[held],
            seen[held],
        )
        answers["Boosted trees"][:, held] = boosted.fit(given[~held], gold[~held]).predict_proba(
            given[held]
        )[:, 1]
        for name, columns in (("Randomised trees", [read]), ("With the encoder", [read, seen])):
            inputs = np.column_stack([ours, *columns])
            for seed in range(SEEDS):
                trees = ExtraTreesClassifier(
                    config.model.trees, max_features=forest.FEATURE_SHARE, random_state=seed
                )
                answers[name][seed, held] = trees.fit(inputs[~held], gold[~held]).predict_proba(
                    inputs[held]
                )[:, 1]
    print(
        "\n| Five folds of the training split | Weighted F1 | Title F1 | AUC |\n|---|---|---|---|"
    )
    for name, confidences in answers.items():
        report(name, gold, list(confidences))


if __name__ == "__main__":
    main()
