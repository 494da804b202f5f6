"""Scoring a run's model on a split, or one file's predictions against another's gold."""

import re
from pathlib import PurePath
from typing import Any

from layoutlm_jax import files
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation import line_scores, pairing, structure, value_scores
from layoutlm_jax.evaluation import scores as entity_scores
from layoutlm_jax.readers import workbook
from layoutlm_jax.review.static_report import write_comparison
from layoutlm_jax.tasks import config_files, get_task
from layoutlm_jax.titles import scores as title_scores
from layoutlm_jax.training.run_folder import RunFolder

# The scores, and the same as text.
Scored = tuple[dict[str, Any], str]


def score_run(workdir: files.PathLike, split: str | None, data_dir: str | None) -> Scored:
    from layoutlm_jax import runtime  # Scoring files needs no JAX.

    run = RunFolder(files.absolute(workdir))
    config = config_files.of_run(run)
    if not run.scores.exists():
        raise LayoutLMError(f"{run.path} is not finished. Run its train command again.")
    if not run.model.exists():
        raise LayoutLMError(
            f"{run.path} has no model/; a sweep keeps only its first seed's. See its scores with "
            f"`report`, or `train` its config again with --config.seed={config.seed}."
        )
    config.data.dir = data_dir or config.data.dir
    runtime.use_compilation_cache()
    split = split or files.read_json(run.scores).get("split") or config.data.eval_split
    task = get_task(config.task)
    scores = task.evaluate(config, run, split)
    return scores, task.format_scores(scores)


def score_files(gold: str, predicted: str, encoding: str, html: str | None) -> Scored:
    """Tables of values, FinTOC submissions or labelled pages. Pages are drawn to `html`."""
    suffix = PurePath(predicted).suffix.lower()
    has_values = suffix == ".csv" or workbook.is_workbook(predicted)
    if (has_values or suffix == ".tsv") and html:
        raise LayoutLMError("--html draws pages, and a table has none. Use extract --format=html.")
    if has_values and re.search(r"(?:^|[ ._-])lines$", PurePath(gold).stem.lower()):
        scores = line_scores.score_line_tables(gold, predicted, encoding)
        return scores, structure.format_scores(scores["structure"])
    if has_values:
        scores = value_scores.score_tables(gold, predicted, encoding)
        return scores, value_scores.format_scores(scores)
    if suffix == ".tsv":
        scores = title_scores.score_submission(gold, predicted)
        return scores, title_scores.format_scores(scores)
    if PurePath(gold).suffix.lower() == ".csv" or workbook.is_workbook(gold):
        raise LayoutLMError(
            f"{gold} is a table, so --predicted must be one too. Use extract --output=FILE.csv."
        )
    documents = pairing.paired(gold, predicted)
    if html:
        write_comparison(documents, html)
    scores = entity_scores.score(documents)
    return scores, entity_scores.format_scores(scores)
