"""The paper's tables: each depth pre-trained, then fine-tuned beside the released model."""

import dataclasses
import logging
from collections.abc import Callable, Mapping, Sequence

from etils import epath

from layoutlm_jax import files
from layoutlm_jax.analysis.comparison import compare
from layoutlm_jax.analysis.report import write_sections
from layoutlm_jax.analysis.systems import System, find_systems, seed_folders
from layoutlm_jax.analysis.tables import Table, comparison_table
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.tasks import config_files, train
from layoutlm_jax.tasks.prepare import prepare
from layoutlm_jax.tasks.slurm import JobArray
from layoutlm_jax.tasks.sweep import sweep
from layoutlm_jax.training.run_folder import RunFolder

log = logging.getLogger(__name__)


def reproduce(
    workdir: files.PathLike,
    pretraining: str,
    data_sets: Mapping[str, str],
    depths: Sequence[int],
    seeds: int,
    job_array: Callable[[Sequence[str]], JobArray | None],
) -> str:
    """The tables, or what they wait for. `job_array` takes the flags of one sweep."""
    root = files.absolute(workdir)
    if seeds < 1:
        raise LayoutLMError(f"--seeds is {seeds}. Give at least 1.")
    for name in data_sets.values():
        prepare(config_files.load(name))  # Missing data must not wait for days of pre-training.

    # The released model is the fine-tuning configs' own start.
    starts: dict[str, dict[str, str]] = {"released": {}}
    for layers in depths:
        model = _pretrain(pretraining, layers, root / "pretrain" / f"layers-{layers}")
        starts[f"docile-{layers}"] = {"model.init": str(model), "model.num_layers": str(layers)}

    # The paper scores each word's likeliest tag, with no rule that a label occurs once.
    starts = {name: changes | {"fields.once": ""} for name, changes in starts.items()}

    sections: dict[str, list[System]] = {title: [] for title in data_sets}
    for title, name in data_sets.items():
        for start, changes in starts.items():
            folder = root / title.lower() / start
            flags = [f"--config={name}", f"--seeds={seeds}", f"--workdir={folder}"]
            array = job_array([*flags, *(f"--config.{k}={v}" for k, v in changes.items())])
            sections[title] += _fine_tune(name, changes, folder, seeds, array)

    finished = sum(min(len(x.runs), seeds) for systems in sections.values() for x in systems)
    if missing := len(data_sets) * len(starts) * seeds - finished:
        status = f"{missing} runs are not finished. Run the same command again for the tables"
        if array is None:
            raise LayoutLMError(f"{status}; the causes are above.")
        return f"{status}, once the queue is empty."
    extra = [_median_runs(*sections["PAYSLIPS"][:2])]
    tables = write_sections(root / "report", "The paper's tables", sections, extra)
    return "\n\n".join(
        [*(t.markdown() for t in tables), f"Report: {root / 'report' / 'report.md'}"]
    )


def _pretrain(name: str, layers: int, folder: epath.Path) -> epath.Path:
    """A run that `train` has finished in this folder, say on a cluster, is taken as it is."""
    run = RunFolder(folder)
    if not run.scores.exists():
        config = config_files.load(name)
        config.model.num_layers = layers
        train.run_experiment(config, folder)
    return run.model


def _fine_tune(
    name: str, changes: Mapping[str, str], folder: epath.Path, seeds: int, array: JobArray | None
) -> list[System]:
    """The sweep, if any of its runs has finished."""
    try:
        config = config_files.load(name)
        config_files.override(config, changes)
        sweep(config, folder, seeds, array=array, show=lambda text: log.info("%s", text))
    except LayoutLMError as error:  # The other sweeps can go on.
        log.error("error: %s", error)
        return []
    if not any(run.scores.exists() for run in seed_folders(folder).values()):
        return []
    return [dataclasses.replace(find_systems(folder)[0], name=folder.name)]


def _median_runs(a: System, b: System) -> Table:
    """The paper tests one selected run of each base model, page by page. We take the medians."""
    medians = []
    for system in (a, b):
        seed = list(system.runs)[system.values("f1").argsort()[len(system.runs) // 2]]
        run = system.runs[seed]
        medians.append(System(f"{system.name}, seed {seed}", run.path, "run", {seed: run}))
    result = compare(medians, method="paper")
    return comparison_table(result, "PAYSLIPS: The median runs, page by page")
