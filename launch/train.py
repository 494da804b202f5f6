"""Trains a model, scores it, and leaves a run folder. Run it again to resume.

Example: layoutlm-jax train --config=payslips --config.model.num_layers=6
"""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from layoutlm_jax import files
from layoutlm_jax.data_pipelines import datasets
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation.systems import is_sweep
from layoutlm_jax.launch import cli, config_flags
from layoutlm_jax.launch.experiments import experiment
from layoutlm_jax.training.run_folder import RunFolder

log = logging.getLogger("layoutlm_jax.train")


def main(arguments: Sequence[str]) -> None:
    parser = cli.parser("train", __doc__)
    parser.add_argument("--workdir", metavar="DIR", help="the run's folder; runs/NAME by default")
    options, config = config_flags.parse(parser, arguments)
    workdir = options.workdir or f"runs/{Path(options.config).stem}"
    if is_sweep(files.absolute(workdir)):
        raise LayoutLMError(f"{workdir} holds a sweep. Choose another --workdir.")
    scores = run_experiment(config, workdir)

    from layoutlm_jax.evaluation.report import write_run_report

    if (run := _run_folder(workdir)).is_writer:
        print(experiment(config.task).format_scores(scores))
        write_run_report(run)
        log.info("The run is in %s.", workdir)


def run_experiment(config: ConfigDict, workdir: files.PathLike) -> dict[str, Any]:
    """Trains, or resumes. scores.json is written last, so a run that has it is finished."""
    # Before the slow imports, so that missing data is reported at once.
    if "name" in config.data:
        datasets.of(config.data).chunks(config.data, config.data.train_split)

    import jax

    from layoutlm_jax import runtime
    from layoutlm_jax.training import cluster
    from layoutlm_jax.training.optimizer import Recipe

    Recipe(**config.train)
    if not 0 <= config.seed < 2**32:
        raise LayoutLMError(f"seed is {config.seed}. Choose one from 0 to {2**32 - 1}.")
    for name in ("workers", "rows_per_device"):
        if config.runtime.get(name, 0) < 0:
            raise LayoutLMError(f"runtime.{name} is {config.runtime[name]}; it must be 0 or more.")
    runtime.keep_freed_memory()
    runtime.use_compilation_cache()
    cluster.join(config.runtime.cluster)
    run = _run_folder(workdir)
    with run.claim(config.to_dict(), [device.device_kind for device in jax.devices()]):
        scores = experiment(config.task).train(config, run)
        if run.is_writer:
            files.write_json(run.scores, scores)
    return scores


def _run_folder(workdir: files.PathLike) -> RunFolder:
    import jax

    return RunFolder(files.absolute(workdir), is_writer=jax.process_index() == 0)


if __name__ == "__main__":
    cli.run(main)
