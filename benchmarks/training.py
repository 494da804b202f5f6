"""Training speed against `transformers`, on the same PAYSLIPS pages, taking turns.

Example: python -m benchmarks.training --task=masked_lm --updates=3
"""

import argparse
import concurrent.futures
import contextlib
import functools
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from layoutlm_jax import runtime
from layoutlm_jax.data_pipelines import records
from layoutlm_jax.data_pipelines.batching import Batcher, Example, MaskingBatcher, TaggingBatcher
from layoutlm_jax.data_pipelines.feed import micro_batches
from layoutlm_jax.encoding import Window
from layoutlm_jax.launch import cli, config_flags, fitting
from layoutlm_jax.saved_model import Settings
from layoutlm_jax.training import parallel
from layoutlm_jax.training.objectives import IGNORED, MaskedLM, Tagging
from layoutlm_jax.training.optimizer import Recipe
from layoutlm_jax.training.task import Update

Step = Callable[[Sequence[Example]], object]
# A whole batch of 512-token rows takes transformers more memory than a laptop has.
PEER_ROWS = 4


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", choices=["tagging", "masked_lm"], default="tagging")
    parser.add_argument("--updates", type=int, default=3)
    parser.add_argument("--layers", type=int, default=12)
    parser.add_argument("--dtype", choices=["bfloat16", "float32"], default="bfloat16")
    options = parser.parse_args(arguments)
    config = config_flags.load("payslips")
    config.model.num_layers = options.layers
    config.model.dtype = options.dtype
    batcher, pages = _examples(config, options.task, options.updates)
    shuffled, grouped = _batches(pages, config), _batches(sorted(pages, key=_tokens), config)
    if options.task == "masked_lm":
        config.model.init = ""

    seconds: dict[str, list[float]] = {"ours": [], "shuffled": [], "grouped": []}
    with contextlib.ExitStack() as stack:
        # A process each, so that they share no threads and each has its own peak memory.
        ours, peer = (stack.enter_context(_process()) for _ in range(2))
        run_ours = functools.partial(_timed, _our_step, config, batcher)
        run_peer = functools.partial(_timed, _peer_step, config, batcher)
        # One row of each length that we compile for.
        warm_ups = [[_resized(shuffled[0][0], length)] for length in range(64, 513, 64)]
        first, again = (sum(ours.map(run_ours, warm_ups)) for _ in range(2))
        for _ in range(2):
            peer.submit(run_peer, _padded(shuffled[0])[:PEER_ROWS]).result()
        for mixed, similar in zip(shuffled, grouped, strict=True):
            seconds["ours"].append(ours.submit(run_ours, mixed).result())
            seconds["shuffled"].append(peer.submit(run_peer, _padded(mixed)).result())
            seconds["grouped"].append(peer.submit(run_peer, similar).result())
        memory = [process.submit(_peak_gigabytes).result() for process in (ours, peer)]

    print(f"{options.task}, {options.layers} layers, {len(pages)} pages, ", end="")
    print(f"{sum(map(_tokens, pages)) / len(pages):.0f} tokens a page")
    for name, times in seconds.items():
        ratio, each = sum(times) / sum(seconds["ours"]), " ".join(f"{t:.1f}" for t in times)
        print(f"{name:9}{len(pages) / sum(times):6.2f} pages/s  {ratio:.2f}x our time  ({each} s)")
    print(f"compiling: {first - again:.0f} s; peak memory: ours {memory[0]:.1f} GB, ", end="")
    print(f"transformers {memory[1]:.1f} GB")


def _examples(config: ConfigDict, task: str, updates: int) -> tuple[Batcher, list[list[Example]]]:
    source, generator = records.pages(config.data, "train"), np.random.default_rng(0)
    tokenizer = fitting.tokenizer(config, source)
    batcher: Batcher = MaskingBatcher(tokenizer, Settings(task, overlap=0, word_order="given"))
    if task == "tagging":
        labels = (*config.fields.amounts, *config.fields.dates)
        batcher = TaggingBatcher(tokenizer, Settings(task, word_order="given", labels=labels))
    chosen = generator.permutation(len(source))[: updates * config.train.batch_size]
    return batcher, [batcher.examples(source[index].pages[0], generator) for index in chosen]


def _tokens(page: Sequence[Example]) -> int:
    return sum(len(window.tokens) for window, _ in page)


def _batches(pages: Sequence[Sequence[Example]], config: ConfigDict) -> list[list[Example]]:
    size = config.train.batch_size
    return [
        [example for page in pages[start : start + size] for example in page]
        for start in range(0, len(pages), size)
    ]


def _padded(examples: Sequence[Example]) -> list[Example]:
    """All as long as the longest. Token 0 is padding."""
    longest = max(len(window.tokens) for window, _ in examples)

    def pad(array: np.ndarray, value: int = 0) -> np.ndarray:
        widths = [(0, longest - len(array)), *[(0, 0)] * (array.ndim - 1)]
        return np.pad(array, widths, constant_values=value)

    return [(Window(*map(pad, window)), pad(targets, IGNORED)) for window, targets in examples]


def _resized(example: Example, length: int) -> Example:
    window, targets = example
    places = np.arange(length) % len(targets)
    return Window(*(array[places] for array in window)), targets[places]


def _our_step(config: ConfigDict, batcher: Batcher) -> Step:
    model = fitting.initial_model(config, batcher.tokenizer, batcher.settings)
    objective = (Tagging if batcher.settings.task == "tagging" else MaskedLM)(model.config)
    recipe = Recipe(**config.train)
    stepper = parallel.Stepper(parallel.initial_state(model.params, recipe), objective, recipe, 0)
    rows = runtime.rows_per_device(recipe.batch_size) * parallel.local_devices()
    lengths = runtime.row_lengths(model.config.hidden_size)

    def step(examples: Sequence[Example]) -> object:
        parts = micro_batches(batcher.rows(examples, rows), rows, lengths)
        return stepper.step(Update(parts, recipe.batch_size), 1, recipe.learning_rate)

    return step


def _peer_step(config: ConfigDict, batcher: Batcher) -> Step:
    """bf16 autocast, fused AdamW and clipping, with micro-batches of similar length."""
    import torch
    import transformers

    sizes = {"num_hidden_layers": config.model.num_layers}
    if config.model.init:
        model = transformers.LayoutLMForTokenClassification.from_pretrained(
            config.model.init, num_labels=len(batcher.settings.scheme.names), **sizes
        )
    else:
        model = transformers.LayoutLMForMaskedLM(transformers.LayoutLMConfig(**sizes))
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model.to(device).train()
    optimizer = torch.optim.AdamW(model.parameters(), config.train.learning_rate, fused=True)

    def step(examples: Sequence[Example]) -> object:
        ordered = sorted(examples, key=lambda example: len(example[1]))
        counted = sum(int((targets != IGNORED).sum()) for _, targets in examples)
        rows = len(ordered) if device == "cuda" else PEER_ROWS
        for start in range(0, len(ordered), rows):
            part = _padded(ordered[start : start + rows])
            columns = zip(
                *((w.tokens, w.boxes, targets.ravel()) for w, targets in part), strict=True
            )
            ids, boxes, labels = (torch.tensor(np.stack(c), device=device).long() for c in columns)
            labels[labels == IGNORED] = -100
            with torch.autocast(device, torch.bfloat16, config.model.dtype == "bfloat16"):
                loss = model(ids, boxes, (ids != 0).long(), labels=labels).loss
            (loss * (labels >= 0).sum() / counted).backward()
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        return norm.item()

    return step


_steps: dict[Any, Step] = {}


def _timed(make: Callable[..., Step], config: ConfigDict, batcher: Batcher, examples: Any) -> float:
    if make not in _steps:
        _steps[make] = make(config, batcher)
    started = time.perf_counter()
    _steps[make](examples)
    return time.perf_counter() - started


def _process() -> concurrent.futures.Executor:
    context = multiprocessing.get_context("spawn")
    return concurrent.futures.ProcessPoolExecutor(1, context, runtime.keep_freed_memory)


def _peak_gigabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


if __name__ == "__main__":
    cli.run(main)
