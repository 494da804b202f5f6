"""Our title model: randomised and boosted trees over typography, context and the wording.

A linear model judges the wording from character n-grams. The trees learn from its out-of-fold
verdicts, and so learn how far to trust it. The two kinds of tree have an equal say.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression

from layoutlm_jax.titles import features
from layoutlm_jax.titles.blocks import Block
from layoutlm_jax.titles.saved import TitleModel

OPENING = 100  # Characters of a block that give its n-grams.
FEATURE_SHARE = 0.4  # Tried at each split.
CHUNK = 4096  # Blocks that walk the trees at once.
_BOOSTED = "boosted."
_NGRAMS = HashingVectorizer(
    analyzer="char",
    ngram_range=(1, 4),
    n_features=2**16,
    lowercase=False,
    alternate_sign=False,
    binary=True,
)


def fit(blocks: Sequence[Block], folds: np.ndarray, *, trees: int, seed: int) -> TitleModel:
    """`folds` numbers the part of the data that each block belongs to."""
    gold, wording = np.array([block.is_title for block in blocks]), ngrams(blocks)
    verdicts = np.empty(len(blocks))
    for held in (folds == fold for fold in np.unique(folds)):
        verdicts[held] = _judge(_fit_wording(wording[~held], gold[~held]), wording[held])
    inputs = np.column_stack([features.matrix(features.ours, blocks), verdicts])
    forest = ExtraTreesClassifier(trees, max_features=FEATURE_SHARE, random_state=seed)
    arrays = tree_arrays(forest.fit(inputs, gold)) | {"wording": _fit_wording(wording, gold)}
    boosted = HistGradientBoostingClassifier(early_stopping=False, random_state=seed)
    found = boosted_arrays(boosted.fit(inputs, gold))
    arrays |= {_BOOSTED + name: array for name, array in found.items()}
    return TitleModel("forest", {"features": [*features.names(features.ours), "wording"]}, arrays)


def confidence(model: TitleModel, blocks: Sequence[Block]) -> np.ndarray:
    boosted = {
        k.removeprefix(_BOOSTED): v for k, v in model.arrays.items() if k.startswith(_BOOSTED)
    }
    shares = []
    for start in range(0, len(blocks), CHUNK):
        chunk = blocks[start : start + CHUNK]
        verdicts = _judge(model.arrays["wording"], ngrams(chunk))
        known = features.matrix(features.ours, chunk, model.settings["features"][:-1])
        inputs = np.column_stack([known, verdicts])
        # The first release's models have no boosted trees.
        share = vote(model.arrays, inputs)
        shares.append((share + boosted_vote(boosted, inputs)) / 2 if boosted else share)
    return np.concatenate(shares)


def ngrams(blocks: Sequence[Block]) -> Any:
    return _NGRAMS.transform([f"^{block.text[:OPENING]}$" for block in blocks])


def tree_arrays(forest: ExtraTreesClassifier) -> dict[str, np.ndarray]:
    """The nodes of all trees, end to end. A leaf has a negative feature."""
    trees = [estimator.tree_ for estimator in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = [
        np.column_stack([tree.children_left, tree.children_right]) + root
        for tree, root in zip(trees, roots, strict=True)
    ]
    return {
        "roots": roots.astype(np.int32),
        "children": np.concatenate(children).astype(np.int32),
        "feature": np.concatenate([tree.feature for tree in trees]).astype(np.int16),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "title_share": np.concatenate([tree.value[:, 0, 1] for tree in trees]).astype(np.float32),
    }


def boosted_arrays(boosted: HistGradientBoostingClassifier) -> dict[str, np.ndarray]:
    """Laid out like `tree_arrays`. scikit-learn has no public name for these trees."""
    trees = [predictor.nodes for (predictor,) in boosted._predictors]
    roots = np.cumsum([0, *map(len, trees[:-1])])
    nodes, starts = np.concatenate(trees), np.repeat(roots, list(map(len, trees)))
    return {
        "roots": roots.astype(np.int32),
        "children": np.column_stack([nodes["left"] + starts, nodes["right"] + starts]).astype(
            np.int32
        ),
        "feature": np.where(nodes["is_leaf"], -1, nodes["feature_idx"]).astype(np.int16),
        "threshold": nodes["num_threshold"],
        "log_odds": nodes["value"],
        "baseline": boosted._baseline_prediction.ravel(),
    }


def vote(arrays: Mapping[str, np.ndarray], inputs: np.ndarray) -> np.ndarray:
    # scikit-learn's forests see their inputs in float32.
    return arrays["title_share"][_leaves(arrays, inputs.astype(np.float32))].mean(axis=1)


def boosted_vote(arrays: Mapping[str, np.ndarray], inputs: np.ndarray) -> np.ndarray:
    return expit(arrays["baseline"] + arrays["log_odds"][_leaves(arrays, inputs)].sum(axis=1))


def _leaves(arrays: Mapping[str, np.ndarray], inputs: np.ndarray) -> np.ndarray:
    """Walks every row down every tree at once."""
    trees = len(arrays["roots"])
    nodes = np.tile(arrays["roots"], len(inputs))
    walking = np.arange(len(nodes))
    while len(walking := walking[arrays["feature"][nodes[walking]] >= 0]):
        at = nodes[walking]
        goes_right = inputs[walking // trees, arrays["feature"][at]] > arrays["threshold"][at]
        nodes[walking] = arrays["children"][at, goes_right.astype(np.int8)]
    return nodes.reshape(len(inputs), trees)


def _fit_wording(wording: Any, gold: np.ndarray) -> np.ndarray:
    """Weights, and last the bias. Without both classes to learn from, it has no opinion."""
    if len(np.unique(gold)) < 2:
        return np.zeros(wording.shape[1] + 1, np.float32)
    linear = LogisticRegression(C=30, solver="liblinear", random_state=0).fit(wording, gold)
    return np.append(linear.coef_[0], linear.intercept_).astype(np.float32)


def _judge(weights: np.ndarray, wording: Any) -> np.ndarray:
    return expit(wording @ weights[:-1] + weights[-1])
