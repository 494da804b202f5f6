"""What a perfect tagger would score in DocILE's official evaluator: gold entities as predictions.

python -m benchmarks.docile_ceiling --dir=data/docile --split=val
"""

import argparse
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ml_collections import ConfigDict

from layoutlm_jax.data_pipelines.datasets import docile
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation.docile import TASKS, official_scores
from layoutlm_jax.launch import cli


def ceiling(folder: str, split: str, word_order: str, task: str = "kile") -> dict[str, float]:
    data = ConfigDict({"dir": folder, "chunks": 0, "word_order": word_order})
    answers = (
        document.with_structure(document.gold_structure())
        for chunk in docile.chunks(data, split)
        for document in chunk.read()
    )
    with tempfile.TemporaryDirectory() as scratch:
        TASKS[task](answers, Path(scratch, "answers.json"))
        scores = official_scores(Path(scratch, "answers.json"), folder, split, task)
    if scores is None:
        raise LayoutLMError("The official evaluator is missing: pip install docile-benchmark")
    return scores


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dir", required=True)
    parser.add_argument("--split", default="val")
    options = parser.parse_args(arguments)
    for word_order in ("given", "reading"):
        for task in TASKS:
            print(
                task, word_order, json.dumps(ceiling(options.dir, options.split, word_order, task))
            )


if __name__ == "__main__":
    cli.run(main)
