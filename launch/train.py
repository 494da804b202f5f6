"""Trains a model, scores it, and leaves a run folder. Run it again to resume.

Example: layoutlm-jax train --config=payslips --config.model.num_layers=6
"""

import logging
from collections.abc import Sequence
from pathlib import Path

from layoutlm_jax.launch import cli, config_flags
from layoutlm_jax.tasks.train import train_and_report

log = logging.getLogger("layoutlm_jax.train")


def main(arguments: Sequence[str]) -> None:
    parser = cli.parser("train", __doc__)
    parser.add_argument("--workdir", metavar="DIR", help="the run's folder; runs/NAME by default")
    options, config = config_flags.parse(parser, arguments)
    workdir = options.workdir or f"runs/{Path(options.config).stem}"
    if (scores := train_and_report(config, workdir)) is not None:
        print(scores)
        log.info("The run is in %s.", workdir)


if __name__ == "__main__":
    cli.run(main)
