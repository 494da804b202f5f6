"""The paper's support vector machine. scikit-learn fits it, and plain arrays keep it."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from layoutlm_jax.titles import features, scores
from layoutlm_jax.titles.blocks import Block
from layoutlm_jax.titles.saved import TitleModel

CHUNK = 1024  # Blocks whose distances to the support vectors are held at once.
IMPORTANCE_BLOCKS = 5000
IMPORTANCE_REPEATS = 5


def fit(
    blocks: Sequence[Block],
    *,
    penalty: float,
    cnn: TitleModel | None = None,
    cnn_answers: np.ndarray | None = None,
) -> TitleModel:
    """`cnn_answers` must come from networks that did not train on the block they answer for."""
    inputs = _inputs(blocks, cnn_answers)
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0)
    # A feature that never varied in training gets no say, whatever its value later.
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=np.ptp(inputs, axis=0) > 0)
    gamma = 1 / max(int(np.count_nonzero(scale)), 1)
    machine = SVC(C=penalty, gamma=gamma, cache_size=1000)
    machine.fit((inputs - mean) * scale, [block.is_title for block in blocks])
    arrays = {
        "mean": mean,
        "scale": scale,
        "vectors": machine.support_vectors_,
        "weights": machine.dual_coef_[0],
        "bias": machine.intercept_,
    }
    names = features.names(features.paper) + (["cnn_answer"] if cnn else [])
    return TitleModel(
        "svm", {"features": names, "gamma": gamma}, arrays, {"cnn": cnn} if cnn else {}
    )


def confidence(model: TitleModel, blocks: Sequence[Block]) -> np.ndarray:
    """The margin squeezed into 0 to 1. It ranks blocks, but is no probability."""
    return expit(_margins(model, _model_inputs(model, blocks)))


def importance(model: TitleModel, blocks: Sequence[Block], seed: int) -> dict[str, float]:
    """How much weighted F1 falls on held-out blocks when one feature is shuffled, most first."""
    random = np.random.default_rng(seed)
    blocks = [blocks[index] for index in random.permutation(len(blocks))[:IMPORTANCE_BLOCKS]]
    inputs, gold = _model_inputs(model, blocks), [block.is_title for block in blocks]

    def f1(shuffled: int | None = None) -> float:
        changed = inputs.copy()
        if shuffled is not None:
            random.shuffle(changed[:, shuffled])
        return scores.score(np.array(gold), _margins(model, changed) > 0)["weighted_f1"]

    whole = f1()
    falls = {
        name: float(np.mean([whole - f1(column) for _ in range(IMPORTANCE_REPEATS)]))
        for column, name in enumerate(model.settings["features"])
    }
    return dict(sorted(falls.items(), key=lambda item: -item[1]))


def _inputs(blocks: Sequence[Block], cnn_answers: np.ndarray | None) -> np.ndarray:
    inputs = features.matrix(features.paper, blocks).astype(np.float64)
    return inputs if cnn_answers is None else np.column_stack([inputs, cnn_answers])


def _model_inputs(model: TitleModel, blocks: Sequence[Block]) -> np.ndarray:
    cnn = model.parts.get("cnn")
    return _inputs(blocks, np.array(cnn.detect(blocks)) if cnn else None)


def _margins(model: TitleModel, inputs: np.ndarray) -> np.ndarray:
    arrays = model.arrays
    standard = (inputs - arrays["mean"]) * arrays["scale"]
    sums = [
        rbf_kernel(standard[start : start + CHUNK], arrays["vectors"], model.settings["gamma"])
        @ arrays["weights"]
        for start in range(0, len(standard), CHUNK)
    ]
    return np.concatenate(sums) + arrays["bias"]
