"""Reproduces the paper's tables: pre-trains each depth on DocILE, then fine-tunes it and the
released model on DocILE and PAYSLIPS. Run it again to continue.

Example: layoutlm-jax reproduce --workdir=runs/paper
"""

import contextlib
import dataclasses
import sys
from collections.abc import Sequence

from etils import epath

from layoutlm_jax import files
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation.comparison import compare
from layoutlm_jax.evaluation.report import write_sections
from layoutlm_jax.evaluation.systems import System, find_systems, seed_folders
from layoutlm_jax.evaluation.tables import Table, comparison_table
from layoutlm_jax.launch import cli, config_flags, sweep, train
from layoutlm_jax.launch.experiments import experiment
from layoutlm_jax.training.run_folder import RunFolder


def main(arguments: Sequence[str]) -> None:
    parser = cli.parser("reproduce", __doc__)
    parser.add_argument("--workdir", required=True, metavar="DIR")
    parser.add_argument("--seeds", type=int, default=100, metavar="N", help="default: 100")
    parser.add_argument(
        "--layers",
        type=int,
        nargs="+",
        default=[12, 6, 2, 1],
        metavar="N",
        help="default: 12 6 2 1",
    )
    stages = {"pretrain": "docile", "docile": "docile_ner", "payslips": "payslips"}
    for stage, name in stages.items():
        parser.add_argument(f"--{stage}", default=name, metavar="CONFIG", help=f"default: {name}")
    sweep.add_slurm_option(parser)
    options = parser.parse_args(arguments)
    workdir = files.absolute(options.workdir)
    data_sets = {"DocILE": options.docile, "PAYSLIPS": options.payslips}
    if options.seeds < 1:
        raise LayoutLMError(f"--seeds is {options.seeds}. Give at least 1.")
    for each in map(config_flags.load, data_sets.values()):
        experiment(each.task).describe(each)  # Missing data must not wait for days of pre-training.

    # The released model is the fine-tuning configs' own start.
    starts: dict[str, list[str]] = {"released": []}
    for layers in options.layers:
        model = _pretrain(options.pretrain, layers, workdir / "pretrain" / f"layers-{layers}")
        starts[f"docile-{layers}"] = [
            f"--config.model.init={model}",
            f"--config.model.num_layers={layers}",
        ]

    shared = [f"--seeds={options.seeds}"]
    shared += [] if options.slurm is None else [f"--slurm={options.slurm}"]
    sections: dict[str, list[System]] = {title: [] for title in data_sets}
    for title, config in data_sets.items():
        for name, flags in starts.items():
            folder = workdir / title.lower() / name
            if system := _fine_tune([f"--config={config}", *shared, *flags], folder):
                sections[title].append(system)

    finished = sum(
        min(len(system.runs), options.seeds) for systems in sections.values() for system in systems
    )
    if missing := len(data_sets) * len(starts) * options.seeds - finished:
        status = f"{missing} runs are not finished. Run the same command again for the tables"
        if options.slurm is None:
            raise LayoutLMError(f"{status}; the causes are above.")
        return print(f"{status}, once the queue is empty.")
    _report(workdir, sections)


def _pretrain(name: str, layers: int, folder: epath.Path) -> epath.Path:
    """A run that `train` has finished in this folder, say on a cluster, is taken as it is."""
    run = RunFolder(folder)
    if not run.scores.exists():
        config = config_flags.load(name)
        config.model.num_layers = layers
        train.run_experiment(config, folder)
    return run.model


def _fine_tune(flags: Sequence[str], folder: epath.Path) -> System | None:
    try:
        with contextlib.redirect_stdout(sys.stderr):
            sweep.main([*flags, f"--workdir={folder}"])
    except LayoutLMError as error:  # The other sweeps can go on.
        print(f"error: {error}", file=sys.stderr)
        return None
    if not any(run.scores.exists() for run in seed_folders(folder).values()):
        return None
    return dataclasses.replace(find_systems(folder)[0], name=folder.name)


def _report(workdir: epath.Path, sections: dict[str, list[System]]) -> None:
    extra = [_median_runs(*sections["PAYSLIPS"][:2])]
    tables = write_sections(workdir / "report", "The paper's tables", sections, extra)
    print("\n\n".join(table.markdown() for table in tables))
    print(f"\nReport: {workdir / 'report' / 'report.md'}")


def _median_runs(a: System, b: System) -> Table:
    """The paper tests one selected run of each base model, page by page. We take the medians."""
    medians = []
    for system in (a, b):
        seed = list(system.runs)[system.values("f1").argsort()[len(system.runs) // 2]]
        run = system.runs[seed]
        medians.append(System(f"{system.name}, seed {seed}", run.path, "run", {seed: run}))
    result = compare(medians, method="paper")
    return comparison_table(result, "PAYSLIPS: The median runs, page by page")


if __name__ == "__main__":
    cli.run(main)
