"""FinTOC's measure, the F1 of both classes weighted by their size, and its submission table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from layoutlm_jax import files
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.readers.table import read_table
from layoutlm_jax.titles.cells import flag


def score(gold: ArrayLike, predicted: ArrayLike, confidence: ArrayLike | None = None) -> dict:
    """Scores from 0 to 1. `auc` ranks by `confidence`, and is None if only one class occurs."""
    truth, answers = np.asarray(gold, bool), np.asarray(predicted, bool)
    return {
        "weighted_f1": _weighted_f1(truth, answers),
        "title_f1": _f1(truth, answers),
        "auc": _auc(truth, np.asarray(answers if confidence is None else confidence, float)),
        "title_precision": float((truth & answers).sum() / max(answers.sum(), 1)),
        "title_recall": float((truth & answers).sum() / max(truth.sum(), 1)),
        "never_a_title_weighted_f1": _weighted_f1(truth, np.zeros_like(truth)),
        "blocks": len(truth),
    }


def format_scores(scores: Mapping[str, Any]) -> str:
    rows = {
        "Weighted F1": scores["weighted_f1"],
        "  if never a title": scores["never_a_title_weighted_f1"],
        "Title F1": scores["title_f1"],
        "  precision": scores["title_precision"],
        "  recall": scores["title_recall"],
        "AUC": scores["auc"],
    }
    lines = [f"{name:20}{100 * value:6.2f}" for name, value in rows.items() if value is not None]
    return "\n".join([f"{scores['blocks']:,} blocks", *lines])


def _f1(gold: np.ndarray, predicted: np.ndarray) -> float:
    return float(2 * (gold & predicted).sum() / max(gold.sum() + predicted.sum(), 1))


def _weighted_f1(gold: np.ndarray, predicted: np.ndarray) -> float:
    share = float(gold.mean())
    return share * _f1(gold, predicted) + (1 - share) * _f1(~gold, ~predicted)


def _auc(gold: np.ndarray, confidence: np.ndarray) -> float | None:
    """The share of (title, other) pairs in which the title ranks higher. A tie counts half."""
    titles, others = confidence[gold], np.sort(confidence[~gold])
    if not (len(titles) and len(others)):
        return None
    beaten = np.searchsorted(others, titles, "left") + np.searchsorted(others, titles, "right")
    return float(beaten.mean() / 2 / len(others))


def write_submission(path: files.PathLike, ids: Sequence[str], predicted: Iterable[bool]) -> None:
    rows = (f"{name}\t{int(answer)}\n" for name, answer in zip(ids, predicted, strict=True))
    files.write_file(path, "ID\tlabel\n" + "".join(rows))


def score_submission(gold_path: files.PathLike, predicted_path: files.PathLike) -> dict:
    """Scores two tables with the columns ID and label, in any order of rows."""
    gold, predicted = _read_submission(gold_path), _read_submission(predicted_path)
    if unpaired := gold.keys() ^ predicted.keys():
        raise LayoutLMError(
            f"{len(unpaired)} ID(s), such as {min(unpaired)}, are in only one of {gold_path} and "
            f"{predicted_path}. Give one answer for each block."
        )
    return score(list(gold.values()), [predicted[name] for name in gold])


def _read_submission(path: files.PathLike) -> dict[str, bool]:
    labels: dict[str, bool] = {}
    for row in read_table(path, expected=["ID", "label"]).rows:
        if row.cells["id"] in labels:
            raise LayoutLMError(
                f"{path}, line {row.line}: the ID {row.cells['id']} came before. Keep one row."
            )
        labels[row.cells["id"]] = flag(path, row, "label", required=True)
    if not labels:
        raise LayoutLMError(f"{path} has no rows below its header. Give one row a block.")
    return labels
