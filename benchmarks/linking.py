"""What the linker adds to tagging a page of many entities, in time and in memory.

python -m benchmarks.linking --model=runs/cord/model --entities=500
"""

import argparse
import functools
import statistics
from collections.abc import Sequence

import numpy as np

from benchmarks.speed.turns import Contestant, Work, take_turns
from layoutlm_jax.document import GRID, Document, Page, Run, Span
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.launch import cli

_CELLS = ("2", "Iced tea", "12,000", "24,000")


def long_table(entities: int, labels: Sequence[str]) -> Document:
    words: list[str] = []
    boxes, spans, height = [], [], GRID * len(_CELLS) / (entities + len(_CELLS))
    for index in range(entities):
        line, column = divmod(index, len(_CELLS))
        own = _CELLS[column].split()
        spans.append(Span(labels[column % len(labels)], len(words), len(words) + len(own)))
        for left in 250 * column + 90 * np.arange(len(own)):
            boxes.append([left, line * height, left + 80, (line + 0.8) * height])
        words += own
    return Document("table", [Page(words, np.array(boxes), spans, height=10 * GRID)])


def _work(folder: str, links: bool) -> Work:
    """The linker is given every cell, whatever the tagger finds."""
    model = SavedModel.load(folder)
    linker, rows = model.pipeline.linker, model.pipeline.schema.rows
    tagger = model.with_pipeline(linker=None).tagger()

    def work(document: Document) -> None:
        list(tagger.tag([document]))
        if links and linker:
            runs = [Run(0, span) for span in document.pages[0].gold]
            linker.joined(document, runs, rows)
            linker.related(document, [[run] for run in runs], rows)

    return work


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--entities", type=int, default=500)
    options = parser.parse_args(arguments)
    pipeline = SavedModel.load(options.model).pipeline
    if not (pipeline.linker and pipeline.linker.weights):
        raise LayoutLMError(f"{options.model} has no trained linker. Train --config=cord.")
    pages = [long_table(options.entities, pipeline.schema.rows or pipeline.labels)] * 5
    alone, both = take_turns(
        {
            str(links): Contestant(functools.partial(_work, options.model, links), pages)
            for links in (False, True)
        }
    ).values()
    time = statistics.median(both.seconds) / statistics.median(alone.seconds)
    memory = both.gigabytes / alone.gigabytes
    print(f"Against tagging alone: {time:.2f}x the time, {memory:.2f}x the peak memory.")


if __name__ == "__main__":
    cli.run(main)
