"""Times us, transformers and ONNX Runtime in turn on the same PAYSLIPS pages, and prints tables.

Example: python -m benchmarks.speed --parts inference --models best-int8 > speed.md
"""

import argparse
import dataclasses
import os
import statistics
import tempfile
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from benchmarks.speed import arithmetic, ours, peers
from benchmarks.speed.ours_extracting import tagger as our_tagger
from benchmarks.speed.turns import Contestant, Work, new_process, take_turns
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
PRECISIONS = ("int8", "float32")
BATCH, ALONE = 16, 8
_BULK = ", a window a core"


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS)
    add("--layers", nargs="+", type=int, default=[12, 6, 2, 1], help="training takes the first")
    add("--batches", type=int, default=3, help=f"of {BATCH} pages")
    add("--dtype", choices=["bfloat16", "float32"], help="default: the faster one here")
    add("--peer-rows", type=int, default=2, help="windows in a micro-batch of transformers")
    add("--precisions", nargs="+", choices=PRECISIONS, default=PRECISIONS, help="of inference")
    add("--models", nargs="+", default=[], metavar="DIR", help="to time beside the deepest one")
    options = parser.parse_args(arguments)
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    options.dtype = options.dtype or runtime.fastest_dtype()

    source = records.pages(config_files.load("payslips").data, "train")
    chosen = np.random.default_rng(0).permutation(len(source))[: options.batches * BATCH]
    pages = [source[index].pages[0] for index in chosen]
    print(f"{len(pages)} pages.")
    if tasks := [part for part in options.parts if part != "inference"]:
        rate = arithmetic.matmul_rate(options.dtype)
        print(f"This machine multiplies {options.dtype} at {rate / 1e9:.0f} GFLOP/s.")
        _header(
            "Training", "Pages a second", "Ours is", "Of the matmul rate", "Memory", "First step"
        )
        for task in tasks:
            _training(task, pages, rate, options)
    if "inference" in options.parts:
        _header("Inference", "Layers", "ms a page, alone", "Pages a second", "Ratio", "Memory")
        for layers in options.layers:
            _inference(layers, pages, options)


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


def _inference(layers: int, pages: Sequence[Page], options: argparse.Namespace) -> None:
    """Pages one by one give the latency, and batches the throughput.

    All who run on ONNX Runtime get the better of two ways to use the cores. Ratios are to row one.
    """
    alone: list[Sequence[Page]] = [[page] for page in pages[:ALONE]]
    batches = [pages[start : start + BATCH] for start in range(0, len(pages), BATCH)]
    with tempfile.TemporaryDirectory() as folder:
        _saved("tagging", layers, options.dtype, folder)
        with new_process() as process:
            process.submit(peers.export, folder).result()
        on_onnx: dict[str, Callable[..., Work]] = {}
        for precision in options.precisions:
            ours.export(folder, precision)
            peer = partial(peers.onnx_tagger, folder, f"{precision}.onnx")
            on_onnx[f"transformers on ONNX Runtime, {precision}"] = peer
            on_onnx[f"Ours, {precision}"] = partial(our_tagger, f"{folder}/{precision}")
        others = options.models if layers == max(options.layers) else ()
        on_onnx |= {model: partial(our_tagger, model) for model in others}
        contestants = {}
        for name, make in on_onnx.items():
            contestants[name] = Contestant(partial(make, in_bulk=False), alone + batches)
            contestants[name + _BULK] = Contestant(partial(make, in_bulk=True), alone[:1] + batches)
        if "float32" in options.precisions:
            make = partial(peers.tagger, folder, options.dtype, options.peer_rows)
            contestants[f"transformers, {options.dtype}"] = Contestant(make, alone + batches)
        if options.dtype == "bfloat16":
            make = partial(our_tagger, folder, options.dtype)
            contestants["Ours on JAX, bfloat16"] = Contestant(make, alone + batches, compiles=True)
        results = take_turns(contestants)

    speeds = {name: len(pages) / sum(x.seconds[-len(batches) :]) for name, x in results.items()}
    speeds = {name: max(speeds[name], speeds.get(name + _BULK, 0)) for name in speeds}
    for name in (name for name in results if not name.endswith(_BULK)):
        _row(
            name,
            "" if name in others else str(layers),
            f"{1000 * statistics.mean(results[name].seconds[: len(alone)]):.0f}",
            f"{speeds[name]:.1f}",
            f"{speeds[name] / next(iter(speeds.values())):.2f}x",
            f"{results[name].gigabytes:.1f} GB",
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
