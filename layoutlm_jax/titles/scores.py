"""FinTOC's measure, the F1 of both classes weighted by their size, and its submission table."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from layoutlm_jax import files
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation.metrics import Counts, weighted_f1
from layoutlm_jax.readers.table import read_table
from layoutlm_jax.titles.cells import flag


def score(gold: ArrayLike, predicted: ArrayLike, confidence: ArrayLike | None = None) -> dict:
    """Scores from 0 to 1. `auc` ranks by `confidence`, and is None if only one class occurs."""
    from sklearn.metrics import roc_auc_score  # Slow to import.

    truth, answers = np.asarray(gold, bool), np.asarray(predicted, bool)
    correct, titles, blocks = int((truth & answers).sum()), int(truth.sum()), len(truth)
    counts = correct, int(answers.sum()), titles
    ratios, ranking = Counts(*counts).ratios(), answers if confidence is None else confidence
    return {
        "weighted_f1": float(weighted_f1(np.array([*counts, blocks]))),
        "title_f1": ratios["f1"],
        "auc": float(roc_auc_score(truth, ranking)) if 0 < titles < blocks else None,
        "title_precision": ratios["precision"],
        "title_recall": ratios["recall"],
        "never_a_title_weighted_f1": float(weighted_f1(np.array([0, 0, titles, blocks]))),
        "blocks": blocks,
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
