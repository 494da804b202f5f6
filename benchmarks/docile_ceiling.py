"""What a perfect tagger would score in DocILE's official evaluator: gold spans as predictions.

python -m benchmarks.docile_ceiling --dir=data/docile --split=val
"""

import argparse
import dataclasses
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ml_collections import ConfigDict

from layoutlm_jax.data_pipelines.datasets import docile
from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.evaluation.docile import official_scores, write_kile
from layoutlm_jax.launch import cli


def ceiling(folder: str, split: str, word_order: str) -> dict[str, float]:
    data = ConfigDict({"dir": folder, "chunks": 0, "word_order": word_order})
    answers = (
        Document(document.id, [dataclasses.replace(page, predicted=page.gold)])
        for chunk in docile.chunks(data, split)
        for document in chunk.read()
        for page in document.pages
    )
    with tempfile.TemporaryDirectory() as scratch:
        write_kile(answers, Path(scratch, "kile.json"))
        scores = official_scores(Path(scratch, "kile.json"), folder, split)
    if scores is None:
        raise LayoutLMError("The official evaluator is missing: pip install docile-benchmark")
    return scores


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dir", required=True)
    parser.add_argument("--split", default="val")
    options = parser.parse_args(arguments)
    for word_order in ("given", "reading"):
        print(word_order, json.dumps(ceiling(options.dir, options.split, word_order)))


if __name__ == "__main__":
    cli.run(main)
