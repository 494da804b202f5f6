"""Training one run from a config, or continuing it."""

import copy
import logging
import os
import sys
from typing import Any

from ml_collections import ConfigDict

from layoutlm_jax import files
from layoutlm_jax.analysis.systems import is_sweep
from layoutlm_jax.data_pipelines import datasets
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.zero_shot import is_saved
from layoutlm_jax.tasks import config_files, get_task
from layoutlm_jax.training.run_folder import RunFolder, config_changes, format_changes

log = logging.getLogger(__name__)

_MAY_GROW = ("train.epochs", "train.max_steps")


def train_and_report(config: ConfigDict, workdir: files.PathLike) -> str | None:
    """The scores as text. On a cluster, only the first host gets them."""
    if is_sweep(files.absolute(workdir)):
        raise LayoutLMError(f"{workdir} holds a sweep. Choose another --workdir.")
    scores = run_experiment(config, workdir)
    if not _run_folder(workdir).is_writer:
        return None

    from layoutlm_jax.analysis.report import write_report

    write_report(workdir)
    return get_task(config.task).format_scores(scores)


def run_experiment(config: ConfigDict, workdir: files.PathLike) -> dict[str, Any]:
    """Trains, or resumes. scores.json is written last, so a run that has it is finished."""
    # Before the slow imports, so that missing data is reported at once.
    if "name" in config.data:
        datasets.of(config.data).chunks(config.data, config.data.train_split)
    if not 0 <= config.seed < 2**32:
        raise LayoutLMError(f"seed is {config.seed}. Choose one from 0 to {2**32 - 1}.")
    config = _with_networks(_with_recipe(config, RunFolder(files.absolute(workdir))))
    devices = ["cpu"] if config.get("recipe") == "ranker" else _start_jax(config)
    run = _run_folder(workdir)
    with run.claim():
        config = _continuing(run, config)
        run.record(config.to_dict(), devices)
        scores = get_task(config.task).train(config, run)
        if run.is_writer:
            files.write_json(run.scores, scores)
    return scores


def _start_jax(config: ConfigDict) -> list[str]:
    """Returns the kinds of the devices."""
    import jax

    from layoutlm_jax import runtime
    from layoutlm_jax.training import cluster
    from layoutlm_jax.training.optimizer import Recipe

    Recipe.from_config(config.train)
    for name in ("workers", "rows_per_device"):
        if config.runtime.get(name, 0) < 0:
            raise LayoutLMError(f"runtime.{name} is {config.runtime[name]}; it must be 0 or more.")
    runtime.keep_freed_memory()
    runtime.use_compilation_cache()
    cluster.join(config.runtime.cluster)
    return [device.device_kind for device in jax.devices()]


def _with_recipe(config: ConfigDict, run: RunFolder) -> ConfigDict:
    """A copy in which `recipe` is no longer "auto". A run that has begun keeps its own."""
    if config.task != "values" or "recipe" not in config:
        return config
    from layoutlm_jax.tasks.own_documents import recipe_of

    config = copy.deepcopy(config)
    has_begun = (
        config.recipe == "auto" and (run.path / "config.json").exists() and run.has_progress()
    )
    config.recipe = run.config().get("recipe", "tagger") if has_begun else recipe_of(config)
    return config


def _with_networks(config: ConfigDict) -> ConfigDict:
    """A copy in which no ranker stands where a network is needed: as the start or as a teacher."""
    config = copy.deepcopy(config)
    if config.model.get("init"):
        config.model.init = _network_of(config.model.init)
    if config.model.get("teachers"):
        config.model.teachers = tuple(map(_network_of, config.model.teachers))
    return config


def _network_of(source: str) -> str:
    """For a ranker, the tagger of its run's config and data, which is trained on first use."""
    if files.is_remote(source):
        return source
    place = files.absolute(source)
    run = RunFolder(place.parent if is_saved(place) else place)
    if not is_saved(place) and not is_saved(run.model):
        return source
    if not (run.path / "config.json").exists():
        raise LayoutLMError(
            f"{source} is a ranker, which has no network to start from or to teach with. "
            "Train it again with --config.recipe=tagger."
        )
    tagger = RunFolder(run.path / "tagger")
    if not tagger.scores.exists():
        log.warning("%s is a ranker. Training its run's tagger first, in %s.", source, tagger.path)
        config = config_files.of_run(run)
        config.recipe = "tagger"
        run_experiment(config, tagger.path)
    return os.fspath(tagger.model)


def _continuing(run: RunFolder, config: ConfigDict) -> ConfigDict:
    """The config to run with, unless the folder holds a run with another."""
    earlier = config_files.of_run(run) if (run.path / "config.json").exists() else None
    if earlier is None or not run.has_progress():
        return config_files.pinned(config, None)
    config = config_files.pinned(config, earlier)
    if "recipe" in config and "recipe" not in earlier:
        earlier.recipe = "tagger"
    changes = {
        field: values
        for field, values in config_changes(earlier.to_dict(), config.to_dict()).items()
        if not (field in _MAY_GROW and _extends(*values))
    }
    if changes:
        raise LayoutLMError(
            f"{run.path} holds a run with another config:{format_changes(changes)}\n"
            "Choose another --workdir. Only more epochs or steps extend a run."
        )
    return config


def _extends(before: int, now: int) -> bool:
    """0 stands for no limit."""
    return now == 0 or 0 < before < now


def _run_folder(workdir: files.PathLike) -> RunFolder:
    jax = sys.modules.get("jax")  # A recipe that does without it runs in one process.
    return RunFolder(files.absolute(workdir), is_writer=not jax or jax.process_index() == 0)
