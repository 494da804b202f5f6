"""Scores a run's model on a split, or predictions against gold.

Examples:
  layoutlm-jax evaluate --workdir=runs/payslips --split=train
  layoutlm-jax evaluate --gold=values.csv --predicted=extracted.csv
"""

import json
from collections.abc import Sequence

from layoutlm_jax.launch import cli
from layoutlm_jax.tasks.evaluate import score_files, score_run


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
        scores, text = score_run(options.workdir, options.split, options.data_dir)
    elif options.gold and options.predicted and not for_runs:
        scores, text = score_files(options.gold, options.predicted, options.encoding, options.html)
    else:
        parser.error("give either --workdir [--split], or --gold and --predicted [--html]")
    print(json.dumps(scores, indent=2) if options.json else text)


if __name__ == "__main__":
    cli.run(main)
