"""The runs of a sweep: their configs and folders, and how one is carried out."""

import copy
import itertools
import logging
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from etils import epath
from ml_collections import ConfigDict

from layoutlm_jax.analysis.systems import seed_folder, seed_folders
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.tasks import config_files, train
from layoutlm_jax.training.run_folder import RunFolder, config_changes, format_changes

log = logging.getLogger(__name__)

MAX_RUNS = 10_000


class Job(NamedTuple):
    config: ConfigDict
    run: RunFolder
    keeps_model: bool

    @property
    def is_done(self) -> bool:
        return self.run.scores.exists()


def plan(config: ConfigDict, workdir: epath.Path, seeds: int, vary: Sequence[str]) -> list[Job]:
    """Every variation for one seed, then for the next, so that a stopped sweep is balanced."""
    variations = _variations(vary, seeds)
    earlier = _first_finished(workdir)
    config = config_files.pinned(config, next(iter(earlier.values()), None))
    jobs = []
    for offset, (name, changes) in itertools.product(range(seeds), variations.items()):
        varied = copy.deepcopy(config)
        config_files.override(varied, changes)
        varied.seed += offset
        jobs.append(Job(varied, seed_folder(workdir / name, varied.seed), keeps_model=offset == 0))
    _check_belongs(workdir, earlier, jobs[: len(variations)], next(iter(variations.values())))
    return jobs


def carry_out(jobs: Sequence[Job]) -> list[Job]:
    """Runs what is not done, in this process so that compiled programs are shared.

    Returns the jobs that failed.
    """
    failed = []
    for number, job in enumerate(jobs, 1):
        if job.is_done:
            continue  # Untouched: a model there is one that the user trained again, to keep.
        try:
            log.info("Run %d of %d: %s", number, len(jobs), job.run.path)
            # A run that fails at once still counts among the report's unfinished.
            job.run.path.mkdir(parents=True, exist_ok=True)
            train.run_experiment(job.config, job.run.path)
            job.run.checkpoints.rmtree(missing_ok=True)
            if not job.keeps_model:
                job.run.model.rmtree(missing_ok=True)
        except Exception as error:  # Whatever it is, the other runs may well succeed.
            is_bug = not isinstance(error, LayoutLMError | OSError)
            log.error("%s failed: %s", job.run.path, error, exc_info=is_bug)
            failed.append(job)
    return failed


def _variations(vary: Sequence[str], seeds: int) -> dict[str, dict[str, str]]:
    """Each combination of values, by the name of its folder."""
    values: dict[str, list[str]] = {}
    count = seeds
    for text in vary:
        field, equals, listed = text.partition("=")
        field = field.strip().removeprefix("config.")
        if not equals or field in values:
            raise LayoutLMError(
                f"--vary={text}: name each field once, as in --vary=model.num_layers=12,6,2,1."
            )
        if field == "seed":
            raise LayoutLMError("Seeds are not varied by --vary. Use --seeds and --config.seed.")
        values[field] = [value.strip() for value in listed.split(",")]
        count *= len(values[field])
    if not 1 <= count <= MAX_RUNS:
        raise LayoutLMError(f"A sweep has 1 to {MAX_RUNS:,} runs, not {count:,}. Change --seeds.")

    variations: dict[str, dict[str, str]] = {}
    for combination in itertools.product(*values.values()):
        changes = dict(zip(values, combination, strict=True))
        name = ",".join(f"{field}={_folder_name(value)}" for field, value in changes.items())
        if name in variations:
            raise LayoutLMError(
                f"Two variations would share the folder {name}. "
                "Give --vary values that differ, or run them as two sweeps."
            )
        variations[name] = changes
    return variations


def _folder_name(value: str) -> str:
    """A value may be a path, or hold any sign at all. The run's config.json has it whole."""
    return re.sub(r"[^\w.+-]+", "_", value)[-60:]


def _first_finished(workdir: epath.Path) -> dict[epath.Path, ConfigDict]:
    """The config of one finished run in each folder of seeds."""
    return {
        folder: config_files.of_run(finished[0])
        for folder in [workdir, *workdir.glob("*")]
        if (finished := [run for run in seed_folders(folder).values() if run.scores.exists()])
    }


def _check_belongs(
    workdir: epath.Path,
    earlier: dict[epath.Path, ConfigDict],
    firsts: Sequence[Job],
    varied_fields: Iterable[str],
) -> None:
    """Runs of another config would pass for seeds of this one, and spoil every mean."""
    planned = {job.run.path.parent: job.config for job in firsts}
    if RunFolder(workdir).metrics.exists():
        raise LayoutLMError(f"{workdir} holds a single run. Choose another --workdir.")
    for folder, before in earlier.items():
        if (folder == workdir) != (workdir in planned):
            raise LayoutLMError(
                f"{workdir} holds a sweep with another --vary. Choose another --workdir."
            )
        free = {"seed", *([] if folder in planned else varied_fields)}
        every = config_changes(before.to_dict(), planned.get(folder, firsts[0].config).to_dict())
        if changes := {field: every[field] for field in every if field not in free}:
            raise LayoutLMError(
                f"{folder} holds runs with another config:{format_changes(changes)}\n"
                "Choose another --workdir. Only more seeds or values extend a sweep."
            )
