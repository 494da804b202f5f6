"""The report of a run or a sweep: report.md, tables.tex and plots, in its folder `report`."""

import dataclasses
from collections.abc import Mapping, Sequence

from etils import epath

from layoutlm_jax import files
from layoutlm_jax.analysis import plots, tables
from layoutlm_jax.analysis.comparison import compare
from layoutlm_jax.analysis.systems import System, find_systems
from layoutlm_jax.analysis.tables import Table
from layoutlm_jax.errors import LayoutLMError


def write_report(folder: files.PathLike) -> list[Table]:
    """Reports on a run, or on the runs of a sweep that have finished so far."""
    found = find_systems(folder)
    if found[0].kind == "file":
        raise LayoutLMError(f"{folder} is a file. Give a folder made by `train` or `sweep`.")
    systems = [dataclasses.replace(system, name=system.path.name) for system in found]
    path = files.absolute(folder)
    return write_sections(path / "report", path.name, {"": systems})


def write_sections(
    target: epath.Path,
    title: str,
    sections: Mapping[str, Sequence[System]],
    last_tables: Sequence[Table] = (),
) -> list[Table]:
    """One report on several sets of systems, such as one a data set, each under its name."""
    all_tables, parts = [], [f"# {tables.markdown_text(title)}"]
    for section, systems in sections.items():
        for table in _tables(systems):
            heading = f"{section}: {table.title}" if section else table.title
            all_tables.append(dataclasses.replace(table, title=heading))
            parts.append(all_tables[-1].markdown())
        for name, svg in plots.draw_all([system for system in systems if system.runs]).items():
            file = f"{section.lower()}_{name}.svg".lstrip("_")
            files.write_file(target / file, svg)
            parts.append(f"![{name.replace('_', ' ').capitalize()}]({file})")
    all_tables += last_tables
    parts += [table.markdown() for table in last_tables]
    latex = ["% Needs \\usepackage{booktabs}.", *(table.latex() for table in all_tables)]
    files.write_file(target / "tables.tex", "\n\n".join(latex) + "\n")
    files.write_file(target / "report.md", "\n\n".join(parts) + "\n")
    return all_tables


def _tables(systems: Sequence[System]) -> list[Table]:
    finished = [system for system in systems if system.runs]
    found = [tables.scores_table(systems), *_significance(finished), tables.labels_table(finished)]
    data = [system.scores[0].get("data", {}) for system in finished]
    if all(each == data[0] for each in data):
        found.append(tables.data_table(data[0]))
    else:
        found += [
            tables.data_table(each, f"Data of {system.name}")
            for system, each in zip(finished, data, strict=True)
        ]
    return [table for table in found if table.rows]


def _significance(systems: Sequence[System]) -> list[Table]:
    repeated = [system for system in systems if len(system.runs) > 1 and system.main_metric()]
    if len(repeated) < 2:
        return []
    try:
        return [tables.comparison_table(compare(repeated))]
    except LayoutLMError as error:  # A sweep over data sets is sound, but its scores don't compare.
        return [Table("Significance", ["Not tested"], [[str(error)]])]
