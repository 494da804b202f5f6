"""Tables of results, as Markdown and as LaTeX."""

import dataclasses
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from tabulate import tabulate

from layoutlm_jax.analysis.comparison import Comparison
from layoutlm_jax.analysis.systems import System

# Shown in per cent, as the papers do.
SHARES = {
    "precision": "P",
    "recall": "R",
    "f1": "F1",
    "argmax_f1": "F1 of raw tags",
    "weighted_f1": "Weighted F1",
    "title_f1": "Title F1",
    "auc": "AUC",
    "accuracy": "Accuracy",
}
HEADINGS = SHARES | {"loss": "Loss", "perplexity": "Perplexity", "ms_per_page": "ms a page"}
_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    # After a line break, LaTeX would take these for its options.
    "[": "{[}",
    "*": "{*}",
}


@dataclasses.dataclass(frozen=True)
class Table:
    """The first `names` columns name a row, and the rest hold numbers."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    names: int = 1

    def markdown(self) -> str:
        parts = f"## {markdown_text(self.title)}", self.grid(), markdown_text(self.note)
        return "\n\n".join(filter(None, parts))

    def grid(self) -> str:
        """The Markdown table alone, padded so that it also reads well in a terminal."""
        return self._laid_out("pipe", markdown_text)

    def latex(self) -> str:
        """Needs the booktabs package."""
        # tabulate's own escapes miss [ and |, so its booktabs rules go around our raw cells.
        tabular = re.sub(r"(?m)^ +| +(?= )", "", self._laid_out("latex_raw", _latex_text))
        start, header, rows, end = tabular.split("\n\\hline\n")
        caption = _latex_text(f"{self.title}. {self.note}".strip())
        body = (start, r"\toprule", header, r"\midrule", rows, r"\bottomrule", end)
        return "\n".join(
            [r"\begin{table}\centering", *body, rf"\caption{{{caption}}}", r"\end{table}"]
        )

    def _laid_out(self, form: str, escape: Callable[[str], str]) -> str:
        header, *rows = ([escape(cell) for cell in row] for row in (self.header, *self.rows))
        align = ["left" if index < self.names else "right" for index in range(len(header))]
        return tabulate(rows, header, form, disable_numparse=True, colalign=align)


def markdown_text(text: str) -> str:
    """An underscore inside a word is no markup, and stays readable."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def shown(metric: str, value: Any) -> Any:
    return value * 100 if metric in SHARES else value


def scores_table(systems: Sequence[System], title: str = "Scores") -> Table:
    metrics = [metric for metric in HEADINGS if any(system.has(metric) for system in systems)]
    rows = [
        [system.name, str(len(system.runs))]
        + [_spread(name, system.values(name)) if system.has(name) else "" for name in metrics]
        for system in systems
    ]
    several = any(len(system.runs) > 1 for system in systems)
    note = "Mean ± sample standard deviation over seeds." if several else ""
    if unfinished := sum(system.unfinished for system in systems):
        note += f" {unfinished} unfinished or failed runs are left out."
    warnings = (x for system in systems for run in system.scores for x in run.get("warnings", ()))
    note += "".join(f" Warning: {warning}" for warning in dict.fromkeys(warnings))
    return Table(title, ["System", "Seeds", *map(HEADINGS.__getitem__, metrics)], rows, note)


def labels_table(systems: Sequence[System], title: str = "F1 by label") -> Table:
    """A run that neither met nor predicted a label has no score for it, and does not count."""
    runs = [[scores.get("per_label", {}) for scores in system.scores] for system in systems]
    rows = [
        [label]
        + [_spread("f1", [run[label]["f1"] for run in seeds if label in run]) for seeds in runs]
        for label in sorted({label for seeds in runs for run in seeds for label in run})
    ]
    return Table(title, ["Label", *(system.name for system in systems)], rows)


def data_table(splits: Mapping[str, Mapping[str, Any]], title: str = "Data") -> Table:
    """A column a split. Counts by name, such as of each label, get a row each."""
    columns = [dict(_entries(statistics)) for statistics in splits.values()]
    names = dict.fromkeys(name for column in columns for name in column)
    rows = [[name, *(_count(column.get(name, 0)) for column in columns)] for name in names]
    return Table(title, ["", *splits], rows)


def comparison_table(comparison: Comparison, title: str = "Significance") -> Table:
    metric, several = comparison.metric, len(comparison.pairs) > 1
    heading, digits = HEADINGS.get(metric, metric), 2 if metric in SHARES else 4
    header = ["A", "B", f"{heading} of A", f"{heading} of B", "A - B", "95% interval", "p"]
    rows = [
        [
            pair.a,
            pair.b,
            *(f"{shown(metric, score):.{digits}f}" for score in (pair.score_a, pair.score_b)),
            f"{shown(metric, pair.difference):+.{digits}f}",
            " to ".join(f"{shown(metric, end):+.{digits}f}" for end in pair.interval),
            f"{pair.p_value:.4f}",
            *([f"{pair.adjusted_p_value:.4f}"] if several else []),
        ]
        for pair in comparison.pairs
    ]
    note = " ".join([comparison.tested, *comparison.notes])
    return Table(title, header + (["Adjusted p"] if several else []), rows, note, names=2)


def _spread(metric: str, values: Sequence[float] | np.ndarray) -> str:
    scaled = shown(metric, np.asarray(values))
    if len(scaled) < 2:
        return "".join(f"{value:.2f}" for value in scaled)
    return f"{scaled.mean():.2f} ± {scaled.std(ddof=1):.2f}"


def _entries(statistics: Mapping[str, Any]) -> list[tuple[str, float]]:
    entries = []
    for field, value in statistics.items():
        name = field.replace("_", " ").capitalize()
        if isinstance(value, Mapping):
            entries += [(f"{name}: {key}", count) for key, count in sorted(value.items())]
        elif isinstance(value, int | float):
            entries.append((name, value))
    return entries


def _count(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"


def _latex_text(text: str) -> str:
    return "".join(_LATEX.get(sign, sign) for sign in " ".join(text.split()))
