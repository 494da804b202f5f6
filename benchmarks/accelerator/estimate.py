"""Compiles the paper's update for a GPU that need not be there, and estimates its cost.

Example: python -m benchmarks.accelerator.estimate --card=h100_sxm.txtpb

It needs JAX's CUDA plugin (see docs/accelerators.md). The card's description is a file of
xla/backends/gpu/target_config/specs in the XLA repository. Nothing runs, so nothing is a time.
"""

import argparse
import collections
import math
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import jax
import numpy as np
from jax.experimental import topologies

from benchmarks.accelerator.workload import RECIPE, Workload
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.launch import cli
from layoutlm_jax.models import hf
from layoutlm_jax.models.kernels import rounding
from layoutlm_jax.training import memory, parallel

_INSTRUCTION = re.compile(r"^\s*(?:ROOT )?(%\S+) = (\(.*?\)|\S+) ([\w-]+)\((.*?)\)(.*)$", re.M)
_NO_KERNEL = {"parameter", "constant", "tuple", "get-tuple-element", "bitcast", "after-all"}


class Kernel(NamedTuple):
    kind: str  # "matmul", "attention" or "other".
    bytes: int


def kernels(hlo: str) -> Iterator[Kernel]:
    """Of a compiled program. Each is taken to read its operands whole, with no cache."""
    sizes = {}
    for name, shape, operation, operands, rest in _INSTRUCTION.findall(hlo.split("\nENTRY ")[1]):
        arrays = re.findall(r"([a-z]+)(\d*)\[([\d,]*)\]", shape)
        if "__cublas" in rest and len(arrays) > 1:
            arrays.pop()  # Its scratch space.
        sizes[name] = sum(
            int(bits or 8) // 8 * math.prod(int(size) for size in sides.split(",") if size)
            for _, bits, sides in arrays
        )
        if operation in ("while", "call", "conditional"):
            raise LayoutLMError(f"The program has a {operation}, whose cost this cannot count.")
        if operation not in _NO_KERNEL:
            read = sum(sizes[operand] for operand in {*re.findall(r"%[\w.-]+", operands)})
            kind = "matmul" if re.search("__cublas|__triton.*gemm", rest) else "other"
            is_attention = operation == "custom-call" and "triton" in rest
            yield Kernel("attention" if is_attention else kind, read + sizes[name])


def compiled(work: Workload, rows: int, device: Any) -> list[Any]:
    """An update's three programs. Plain attention goes with float32 activations."""

    def shapes(tree: Any, *leading: int) -> Any:
        return jax.tree.map(lambda a: jax.ShapeDtypeStruct((*leading, *a.shape), a.dtype), tree)

    params, number = hf.shapes(work.network), np.float32(0)
    state = shapes(parallel.initial_state(params, RECIPE))
    sums = shapes(parallel.empty_sums(params, 1))
    working = jax.eval_shape(work.objective.working_copy, params)
    programs = parallel.programs(work.objective, RECIPE, [device], flat=False)
    batch, counters = shapes(work.batch(rows), 1), np.zeros((1, 4), np.uint32)
    is_plain = work.config.attention_kernel == "xla"
    with (
        mock.patch("jax.default_backend", return_value="gpu"),
        mock.patch.object(rounding, "applies", lambda dtype: dtype == "bfloat16" and not is_plain),
    ):
        lowered = (
            programs.working_copy.lower(params, shapes(number, 1)),
            programs.accumulate.lower(sums, working, batch, shapes(counters)),
            programs.apply.lower(state, sums, shapes(number)),
        )
    return [program.compile() for program in lowered]


def main(arguments: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--card", type=Path, required=True, help="XLA's description of the GPU")
    add("--peak", type=float, default=989.4, help="its bf16 TFLOP/s; the default is an H100 SXM's")
    add("--pages", type=int, default=80, help="this device's share of an update")
    add("--layers", type=int, default=12)
    add("--plain-rows", type=int, default=8, help="in a micro-batch of the plain settings")
    add("--only", nargs="+", choices=["plain", "default", "rematerialized"])
    options = parser.parse_args(arguments)

    os.environ["JAX_SKIP_CUDA_CONSTRAINTS_CHECK"] = "1"
    os.environ["XLA_FLAGS"] = f"{os.environ.get('XLA_FLAGS', '')} --xla_gpu_autotune_level=0"
    jax.config.update("jax_platforms", "cpu")
    card = options.card.read_text()
    if not (bandwidth := re.search(r"memory_bandwidth: (\d+)", card)):
        raise LayoutLMError(f"{options.card} gives no memory_bandwidth. Is it one of XLA's specs?")
    jax.devices()  # Finds the plugins.
    try:
        topology = topologies.get_topology_desc("", "cuda", target_config=card, topology="1x1x1")
    except RuntimeError as error:
        raise LayoutLMError(f"Cannot compile for {options.card}: {error}") from error

    plain = Workload().with_model(num_hidden_layers=options.layers)
    fused = plain.with_model(attention_kernel="pallas")
    settings = {
        "plain": (plain, options.plain_rows),
        "default": (fused, options.pages),
        "rematerialized": (fused.with_model(rematerialize=True), options.pages),
    }
    print(
        "| Estimate | Rows at once | Kernels | GB moved | Peak GB (allowed for) | Memory ms "
        f"| Arithmetic ms | Bound | With no overlap |\n{'|---' * 9}|"
    )
    for name in options.only or settings:
        work, rows = settings[name]
        copy, accumulate, apply = compiled(work, rows, topology.devices[0])
        once = [*kernels(copy.as_text()), *kernels(apply.as_text())]
        every = once + [*kernels(accumulate.as_text())] * math.ceil(options.pages / rows)
        seconds: dict[str, float] = collections.defaultdict(float)
        for kernel in every:
            seconds[kernel.kind] += kernel.bytes / int(bandwidth[1])
        traffic, arithmetic = sum(seconds.values()), work.flops(options.pages) / options.peak / 1e12
        # Other kernels do no matmuls, so their traffic cannot really hide behind the arithmetic.
        serial = seconds["other"] + max(arithmetic, traffic - seconds["other"])
        step = accumulate.memory_analysis()
        state = apply.memory_analysis().argument_size_in_bytes
        peak = state + copy.memory_analysis().output_size_in_bytes + step.temp_size_in_bytes
        allowed = memory.needed_bytes(work.config, hf.shapes(work.network), work.tokens, rows)
        print(
            f"| {name} | {rows} | {len(every):,} | {sum(k.bytes for k in every) / 1e9:.1f} "
            f"| {peak / 1e9:.1f} ({allowed / 1e9:.1f}) | {1e3 * traffic:.1f} "
            f"| {1e3 * arithmetic:.1f} | {arithmetic / max(traffic, arithmetic):.0%} "
            f"| {arithmetic / serial:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    cli.run(main)
