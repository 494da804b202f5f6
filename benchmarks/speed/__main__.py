"""Times us, transformers and ONNX Runtime in turn on the same PAYSLIPS pages, and prints tables.

Example: python -m benchmarks.speed --student=runs/payslips_student/model > speed.md
"""

import argparse
import dataclasses
import statistics
import tempfile
from collections.abc import Sequence
from functools import partial

import numpy as np

from benchmarks.speed import arithmetic, ours, peers
from benchmarks.speed.turns import Contestant, new_process, take_turns
from layoutlm_jax import runtime
from layoutlm_jax.data_pipelines import records
from layoutlm_jax.data_pipelines.batching import Example, MaskingBatcher, TaggingBatcher
from layoutlm_jax.document import Page
from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.launch import cli
from layoutlm_jax.tasks import config_files, starting_model
from layoutlm_jax.training.objectives import IGNORED, MaskedLM, Tagging
from layoutlm_jax.training.optimizer import Recipe

PARTS = ("tagging", "masked_lm", "inference")
BATCH = 16


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS)
    add("--layers", nargs="+", type=int, default=[12, 6, 2, 1], help="training takes the first")
    add("--batches", type=int, default=3, help=f"of {BATCH} pages")
    add("--dtype", choices=["bfloat16", "float32"], help="default: the faster one here")
    add("--peer-rows", type=int, default=2, help="windows in a micro-batch of transformers")
    add("--student", metavar="DIR", help="a model to time beside the deepest one")
    options = parser.parse_args(arguments)
    options.dtype = options.dtype or runtime.fastest_dtype()

    source = records.pages(config_files.load("payslips").data, "train")
    chosen = np.random.default_rng(0).permutation(len(source))[: options.batches * BATCH]
    pages = [source[index].pages[0] for index in chosen]
    rate = arithmetic.matmul_rate(options.dtype)
    print(
        f"{len(pages)} pages. This machine multiplies {options.dtype} at {rate / 1e9:.0f} GFLOP/s."
    )
    if tasks := [part for part in options.parts if part != "inference"]:
        _header(
            "Training", "Pages a second", "Ours is", "Of the matmul rate", "Memory", "First step"
        )
        for task in tasks:
            _training(task, pages, rate, options)
    if "inference" in options.parts:
        _header(
            *("Inference", "Layers", "ms a page, alone", "Pages a second", "Ours is"),
            *("Of the matmul rate", "Memory", "First page"),
        )
        for layers in options.layers:
            _inference(layers, pages, rate, options)


def _training(task: str, pages: Sequence[Page], rate: float, options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        model = _saved(task, options.layers[0], options.dtype, folder)
        is_tagging, generator = task == "tagging", np.random.default_rng(0)
        batcher = (TaggingBatcher if is_tagging else MaskingBatcher)(
            model.tokenizer, model.pipeline
        )
        objective = (Tagging if is_tagging else MaskedLM)(model.config)
        by_page = [batcher.examples(page, generator) for page in pages]
        grouped = _batches(sorted(by_page, key=lambda page: sum(len(e[1]) for e in page)))
        our_trainer = partial(ours.trainer, folder, objective, batcher, Recipe(1, BATCH, 5e-5))
        peer = partial(peers.trainer, folder, options.dtype, options.peer_rows)
        results = take_turns(
            {
                "ours": Contestant(our_trainer, _batches(by_page), compiles=True),
                "transformers": Contestant(partial(peer, False), grouped),
                "transformers, compiled": Contestant(partial(peer, True), grouped, compiles=True),
            }
        )
    targets = [targets for page in by_page for _, targets in page]
    masked = 0 if is_tagging else sum(int((t != IGNORED).sum()) for t in targets)
    flops = 3 * arithmetic.forward_flops(model.config, list(map(len, targets)), masked)
    for name, result in results.items():
        seconds = sum(result.seconds)
        _row(
            f"{'Fine-tuning' if is_tagging else 'Masked LM'}: {name}",
            f"{len(pages) / seconds:.2f}",
            f"{seconds / sum(results['ours'].seconds):.2f}x",
            f"{flops / seconds / rate:.0%}",
            f"{result.gigabytes:.1f} GB",
            f"{result.first_seconds:.0f} s",
        )


def _inference(
    layers: int, pages: Sequence[Page], rate: float, options: argparse.Namespace
) -> None:
    # A batch's pages one by one, for latency. Then all in batches, for throughput.
    inputs: list[Sequence[Page]] = [[page] for page in pages[:BATCH]]
    inputs += [pages[start : start + BATCH] for start in range(0, len(pages), BATCH)]
    with tempfile.TemporaryDirectory() as folder:
        model = _saved("tagging", layers, options.dtype, folder)
        with new_process() as process:
            process.submit(peers.export, folder).result()
        contestants = {
            "Ours": Contestant(partial(ours.tagger, folder, options.dtype), inputs, True)
        }
        for dtype in ("float32", "bfloat16"):
            make = partial(peers.tagger, folder, dtype, options.peer_rows)
            contestants[f"transformers, {dtype}"] = Contestant(make, inputs)
        for kind in ("float32", "int8"):
            make = partial(peers.onnx_tagger, folder, f"{kind}.onnx")
            contestants[f"ONNX Runtime, {kind}"] = Contestant(make, inputs)
        if options.student and layers == max(options.layers):
            make = partial(ours.tagger, options.student, options.dtype)
            contestants["The student"] = Contestant(make, inputs, compiles=True)
        results = take_turns(contestants)

    windows = (w for page in pages for w in model.pipeline.windows(page, model.tokenizer))
    flops = arithmetic.forward_flops(model.config, [len(window.tokens) for window in windows])
    for name, result in results.items():
        seconds, is_student = sum(result.seconds[BATCH:]), name == "The student"
        _row(
            name,
            "" if is_student else str(layers),
            f"{1000 * statistics.mean(result.seconds[:BATCH]):.0f}",
            f"{len(pages) / seconds:.1f}",
            "" if is_student else f"{seconds / sum(results['Ours'].seconds[BATCH:]):.2f}x",
            "" if is_student or "int8" in name else f"{flops / seconds / rate:.0%}",
            f"{result.gigabytes:.1f} GB",
            f"{result.first_seconds:.0f} s",
        )


def _saved(task: str, layers: int, dtype: str, folder: str) -> SavedModel:
    """The released model's first layers with a new head, which every contestant loads."""
    config = config_files.load("payslips")
    config.model.update(num_layers=layers, dtype=dtype)
    labels = (*config.fields.amounts, *config.fields.dates)
    pipeline = (
        PipelineConfig(task, labels=labels)
        if task == "tagging"
        else PipelineConfig(task, overlap=0)
    )
    model = starting_model.initial_model(config, Tokenizer.load(config.model.init), pipeline)
    model.save(folder)
    return dataclasses.replace(model, params={})


def _batches(pages: Sequence[Sequence[Example]]) -> list[list[Example]]:
    return [
        [example for page in pages[start : start + BATCH] for example in page]
        for start in range(0, len(pages), BATCH)
    ]


def _header(*names: str) -> None:
    print()
    _row(*names)
    print("|---" * len(names) + "|")


def _row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    cli.run(main)
