"""Learning curves, the spread over seeds, and quality against latency, as SVG."""

import io
from collections.abc import Callable, Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from layoutlm_jax import files
from layoutlm_jax.analysis.systems import MAIN_METRICS, System
from layoutlm_jax.analysis.tables import HEADINGS, shown

MAX_POINTS = 200
_STYLE = {
    "text.parse_math": False,  # A $ in a name is a dollar sign.
    "svg.fonttype": "none",
    "svg.hashsalt": "layoutlm-jax",  # The same results give the same file.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.use": True,
}


def draw_all(systems: Sequence[System]) -> dict[str, str]:
    """The plots that these systems have the figures for, by name."""
    plots: dict[str, Callable[[Sequence[System]], Figure | None]] = {
        "learning_curves": learning_curves,
        "spread_over_seeds": spread_over_seeds,
        "quality_against_latency": quality_against_latency,
    }
    with mpl.rc_context(_STYLE):  # type: ignore[arg-type]
        return {name: _svg(figure) for name, draw in plots.items() if (figure := draw(systems))}


def learning_curves(systems: Sequence[System]) -> Figure | None:
    """The training loss and the main validation score: the mean of the seeds, and their range."""
    curves = [_curves(system) for system in systems]
    validation = [f"validation_{metric}" for metric in MAIN_METRICS]
    fields = [field for field in ("loss", *validation) if any(field in each for each in curves)][:2]
    if not fields:
        return None
    figure = Figure(figsize=(5.5 * len(fields), 4))
    for axes, field in zip(figure.subplots(1, len(fields), squeeze=False)[0], fields, strict=True):
        metric, lines = field.removeprefix("validation_"), {}
        for index, (system, each) in enumerate(zip(systems, curves, strict=True)):
            if field in each:
                steps, values = each[field][0], shown(metric, each[field][1])
                style = {"color": f"C{index}", "marker": "." if len(steps) < 30 else ""}
                (lines[system.name],) = axes.plot(steps, values.mean(axis=0), **style)
                low, high = values.min(axis=0), values.max(axis=0)
                axes.fill_between(steps, low, high, color=f"C{index}", alpha=0.2, linewidth=0)
        label = "Training loss" if field == "loss" else f"Validation: {HEADINGS[metric]}"
        axes.set(xlabel="Step", ylabel=label)
        axes.legend(lines.values(), lines.keys(), frameon=False)
    return figure


def spread_over_seeds(systems: Sequence[System]) -> Figure | None:
    metric = systems[0].main_metric()
    systems = [system for system in systems if system.has(metric)]
    if all(len(system.runs) < 2 for system in systems):
        return None
    values = [shown(metric, system.values(metric)) for system in systems]
    figure = Figure(figsize=(7, 1 + 0.6 * len(systems)))
    axes = figure.subplots()
    axes.boxplot(
        values,
        orientation="horizontal",
        tick_labels=[system.name for system in systems],
        widths=0.6,
        showfliers=False,
        medianprops={"color": "black"},
    )
    for index, each in enumerate(values):
        offsets = np.linspace(-0.2, 0.2, len(each) + 2)[1:-1]
        axes.plot(each, index + 1 + offsets, ".", color=f"C{index}")
    axes.invert_yaxis()
    axes.set(xlabel=f"{HEADINGS[metric]}, one dot a seed")
    return figure


def quality_against_latency(systems: Sequence[System]) -> Figure | None:
    metric = systems[0].main_metric()
    systems = [system for system in systems if system.has(metric) and system.has("ms_per_page")]
    if len(systems) < 2:
        return None
    figure = Figure(figsize=(6, 4))
    axes, marks = figure.subplots(), []
    for system in systems:
        values = shown(metric, system.values(metric))
        deviation = values.std(ddof=1) if len(values) > 1 else 0
        latency = system.values("ms_per_page").mean()
        marks.append(axes.errorbar(latency, values.mean(), yerr=deviation, fmt="o", capsize=3))
    axes.set(xlabel="ms a page", ylabel=f"{HEADINGS[metric]}, mean ± deviation")
    axes.set_xlim(left=0)
    axes.legend(marks, [system.name for system in systems], frameon=False)
    return figure


def _curves(system: System) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each logged field: steps, and values by seed and step. Long runs are averaged down."""
    logged: dict[str, list[np.ndarray]] = {}
    for run in system.runs.values():
        lines = list(files.read_json_lines(run.metrics)) if run.metrics.exists() else []
        for field in ("loss", *(f"validation_{metric}" for metric in MAIN_METRICS)):
            if points := [(line["step"], line[field]) for line in lines if field in line]:
                parts = np.array_split(np.array(points, float), min(len(points), MAX_POINTS))
                logged.setdefault(field, []).append(np.array([part.mean(0) for part in parts]).T)
    # Seeds may differ in their steps, when each holds out other groups.
    return {
        field: (seeds[0][0], np.array([np.interp(seeds[0][0], *seed) for seed in seeds]))
        for field, seeds in logged.items()
    }


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()
