"""Our speed and memory, through the code that `train` and `extract` run."""

import dataclasses
import importlib.metadata
import itertools
import platform
from typing import Any

import jax
import numpy as np

from benchmarks.accelerator import workload
from benchmarks.accelerator.timing import timed
from layoutlm_jax import runtime
from layoutlm_jax.encoding.packing import Packing
from layoutlm_jax.encoding.windows import Window
from layoutlm_jax.inference.jax_backend import JaxBackend
from layoutlm_jax.models.kernels.choice import with_best_attention
from layoutlm_jax.training import memory, parallel
from layoutlm_jax.training.task import Update

# Dense bf16, from the makers' data sheets. The first name that is in the device's kind counts.
_PEAK_TFLOPS = {"H100 PCIe": 756, "H100 NVL": 835, "H200 NVL": 835, "H100": 989, "H200": 989}
_PEAK_TFLOPS |= {"A100": 312, "TPU v4": 275, "TPU v5 lite": 197, "TPU v5": 459, "TPU v6": 918}


def device(small: bool) -> dict[str, Any]:
    size, kind = 64 if small else 8192, jax.devices()[0].device_kind
    matrix = jax.device_put(np.random.default_rng(0).standard_normal((size, size), np.float32))
    matrix, multiply = matrix.astype(runtime.fastest_dtype()), jax.jit(lambda a: a @ a)
    seconds = timed(lambda: multiply(matrix), jax.block_until_ready, small).each
    return {
        "kind": kind,
        "count": jax.local_device_count(),
        "dtype": runtime.fastest_dtype(),
        "peak_tflops": next((peak for name, peak in _PEAK_TFLOPS.items() if name in kind), None),
        "matmul_tflops": 2 * size**3 / seconds / 1e12,
        "python": platform.python_version(),
        **{name: importlib.metadata.version(name) for name in ("jax", "flax", "optax")},
    }


def training(small: bool, task: str, attention: str = "auto") -> dict[str, Any]:
    """Every device gets a whole batch of its own, and the rates are those of one."""
    work = workload.chosen(small, task).with_model(dtype=runtime.fastest_dtype())
    config = with_best_attention(work.config, work.tokens, attention)
    work, params = dataclasses.replace(work, config=config), work.params()
    most = memory.most_rows(config, params, work.tokens)
    rows, _ = runtime.micro_batch_rows([work.pages], most)
    count = -(-work.pages // rows)
    batch = work.batch(count * rows * parallel.local_devices())
    update, steps = Update(parallel.micro_batches(batch, count), work.pages), itertools.count(1)
    state = parallel.initial_state(params, workload.RECIPE)
    trainer, losses = parallel.Trainer(state, work.objective, workload.RECIPE, 0), []
    timing = timed(
        lambda: trainer.start(update, next(steps), workload.RECIPE.learning_rate),
        lambda running: losses.append(running.result()["loss"]),
        small,
    )
    return {
        "status": "ok" if losses[-1] < losses[0] else "failed",
        "losses": losses,
        "dtype": config.dtype,
        "attention": config.attention_kernel,
        "rows_at_once": rows,
        "first_step_seconds": timing.first,
        "pages_per_second": count * rows / timing.each,
        "tflops": work.flops(count * rows) / timing.each / 1e12,
        "peak_gigabytes": _peak_gigabytes(),
        "allowed_gigabytes": memory.needed_bytes(config, params, work.tokens, rows) / 1e9,
    }


def inference(small: bool) -> dict[str, Any]:
    """From windows on the host to scores on the host: a page alone by depth, and many pages."""
    work, dtype = workload.chosen(small, "tagging"), runtime.fastest_dtype()
    inputs = work.batch(workload.SERVED_PAGES).inputs
    parts = inputs.input_ids, inputs.bbox, inputs.position_ids, inputs.features
    pages = [Window(*page) for page in zip(*parts, strict=True)]

    def seconds(backend: JaxBackend, count: int) -> float:
        rows = backend.rows_at_once
        return timed(lambda: backend(Packing(pages[:count], work.tokens, rows)), len, small).each

    latency = {}
    for layers in work.depths:
        shallow = work.with_model(num_hidden_layers=layers)
        backend = JaxBackend(shallow.config, shallow.params(), 1, dtype)
        latency[layers] = 1e3 * seconds(backend, 1)
    return {
        "dtype": dtype,
        "ms_a_page_by_layers": latency,
        "pages_per_second": len(pages) / seconds(backend, len(pages)),
        "peak_gigabytes": _peak_gigabytes(),
    }


def _peak_gigabytes() -> float | None:
    peak = (jax.local_devices()[0].memory_stats() or {}).get("peak_bytes_in_use")
    return peak and peak / 1e9
