"""Scores a run's model on a split, or predictions against gold.

Examples:
  layoutlm-jax evaluate --workdir=runs/payslips --split=train
  layoutlm-jax evaluate --gold=values.csv --predicted=extracted.csv
"""

import argparse
import importlib
import json
from collections.abc import Sequence
from pathlib import PurePath
from types import ModuleType
from typing import Any

from layoutlm_jax import files
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.launch import cli
from layoutlm_jax.launch.experiments import experiment
from layoutlm_jax.training.run_folder import RunFolder

# The scores, and the module whose `format_scores` prints them.
Scored = tuple[dict[str, Any], ModuleType]


def main(arguments: Sequence[str]) -> None:
    parser = cli.parser("evaluate", __doc__)
    add = parser.add_argument
    add("--workdir", metavar="RUN", help="a folder made by train")
    add("--split", metavar="NAME", help="the run's data.eval_split by default")
    add("--config.data.dir", dest="data_dir", metavar="DIR", help="if the run's data is elsewhere")
    add("--gold", metavar="PATH", help="labelled pages, predictions.jsonl, a CSV, or FinTOC's TSV")
    add("--predicted", metavar="PATH", help="of the same kind as --gold")
    add("--encoding", default="utf-8-sig", help="of the gold CSV, and of the other if not UTF-8")
    add("--html", metavar="OUT", help="with pages: also draw gold against predicted")
    add("--json", action="store_true", help="print the scores as JSON")
    options = parser.parse_args(arguments)
    for_runs = options.workdir or options.split or options.data_dir
    if options.workdir and not (options.gold or options.predicted or options.html):
        run = RunFolder(files.absolute(options.workdir))
        scores, module = _score_run(run, options.split, options.data_dir)
    elif options.gold and options.predicted and not for_runs:
        scores, module = _score_files(options)
    else:
        parser.error("give either --workdir [--split], or --gold and --predicted [--html]")
    print(json.dumps(scores, indent=2) if options.json else module.format_scores(scores))


def _score_run(run: RunFolder, split: str | None, data_dir: str | None) -> Scored:
    from ml_collections import ConfigDict

    from layoutlm_jax import runtime

    config = ConfigDict(run.config())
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
    return experiment(config.task).evaluate(config, run, split), experiment(config.task)


def _score_files(options: argparse.Namespace) -> Scored:
    gold, predicted = options.gold, options.predicted
    suffix = PurePath(predicted).suffix.lower()
    if suffix in (".csv", ".tsv") and options.html:
        raise LayoutLMError("--html draws pages, and a table has none. Use extract --format=html.")
    if suffix == ".csv":
        values = importlib.import_module("layoutlm_jax.evaluation.values")
        return values.score_tables(gold, predicted, options.encoding), values
    if suffix == ".tsv":
        titles = importlib.import_module("layoutlm_jax.titles.scores")
        return titles.score_submission(gold, predicted), titles

    from layoutlm_jax.evaluation import pairing, scores

    documents = pairing.paired(gold, predicted)
    if options.html:
        from layoutlm_jax.extraction.review import write_comparison

        write_comparison(documents, options.html)
    return scores.score(documents), scores


if __name__ == "__main__":
    cli.run(main)
