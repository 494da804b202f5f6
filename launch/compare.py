"""Tests whether systems really differ: runs, sweeps, or text files of one score a line.

Example: layoutlm-jax compare runs/six_layers runs/twelve_layers --over=groups
"""

import dataclasses
import json
import textwrap
from collections.abc import Sequence
from typing import Any

from layoutlm_jax.analysis.comparison import METHODS, OVER, Comparison, compare
from layoutlm_jax.analysis.systems import find_systems
from layoutlm_jax.analysis.tables import comparison_table
from layoutlm_jax.launch import cli


def main(arguments: Sequence[str]) -> None:
    parser = cli.parser("compare", __doc__)
    parser.add_argument(
        "systems", nargs="+", metavar="SYSTEM", help="two or more, or a sweep with variations"
    )
    parser.add_argument(
        "--method",
        choices=METHODS,
        default="",
        help="default: pooled over pages or groups, else paper (unpaired)",
    )
    parser.add_argument(
        "--over", choices=OVER, default="", help="default: pages for runs, seeds for sweeps"
    )
    parser.add_argument("--metric", default="", help="default: f1, weighted_f1 or loss, by task")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_intermixed_args(arguments)
    systems = [system for path in options.systems for system in find_systems(path)]
    result = compare(systems, method=options.method, over=options.over, metric=options.metric)
    print(json.dumps(_as_json(result), indent=2) if options.json else _as_text(result))


def _as_json(result: Comparison) -> dict[str, Any]:
    """The top level repeats the pair with the least p. There `p_value` is the adjusted one."""
    clearest = min(result.pairs, key=lambda pair: pair.p_value)
    headline = dataclasses.asdict(clearest)
    headline["p_value"] = headline.pop("adjusted_p_value")
    return headline | dataclasses.asdict(result)


def _as_text(result: Comparison) -> str:
    sentences = (textwrap.fill(sentence, 100) for sentence in (result.tested, *result.notes))
    return comparison_table(result).grid() + "\n\n" + "\n".join(sentences)


if __name__ == "__main__":
    cli.run(main)
