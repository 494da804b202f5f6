"""Whether the device gives the right numbers."""

import dataclasses
import functools
import importlib.util
import itertools
import tempfile
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
from etils import epath

from benchmarks.accelerator import workload
from benchmarks.accelerator.timing import timed
from layoutlm_jax import runtime
from layoutlm_jax.models.kernels import choice, rounding
from layoutlm_jax.models.kernels.attention import attend
from layoutlm_jax.training import loop, parallel
from layoutlm_jax.training.run_folder import RunFolder
from layoutlm_jax.training.task import Feed, Update


def kernels(small: bool) -> dict[str, Any]:
    """Each fused kernel's distance from the plain path, as a share of the norm, and its speed."""
    work = workload.chosen(small, "masked_lm")
    config, tokens = work.config, work.tokens
    biased = dataclasses.replace(config, relative_attention=True)
    found = {
        "attention_with_bias_and_few_queries": choice.differences(biased, tokens // 6, tokens),
        "layer_norm": _norm_differences(config.hidden_size),
    }
    if not small:
        found["attention"] = choice.differences(config, tokens, tokens)
    tolerance = choice.TOLERANCE[config.dtype]
    agrees = all(value <= tolerance for values in found.values() for value in values.values())

    heads = config.num_attention_heads
    shape = work.pages, heads, tokens, config.hidden_size // heads
    part = jax.device_put(np.random.default_rng(0).standard_normal(shape, np.float32) / 4)
    segments, seed = (np.ones((work.pages, tokens), np.int32),) * 2, np.ones(2, np.uint32)

    def milliseconds(kernel: str) -> float:
        rest: Any = None, segments, seed, 0.1, config.dtype, kernel
        gradient = jax.jit(jax.grad(lambda a: (attend(*(a, -a, 2 * a, *rest)) ** 2).sum()))
        return 1e3 * timed(lambda: gradient(part), jax.block_until_ready, small).each

    return {
        "status": "ok" if agrees else "failed",
        "differences": found,
        "tolerance": tolerance,
        "attention_ms": {name: milliseconds(name) for name in ("xla", "pallas")[: 2 - small]},
    }


def _norm_differences(width: int) -> dict[str, float]:
    values, gradient = np.random.default_rng(0).standard_normal((2, 256, width), np.float32)

    @functools.partial(jax.jit, static_argnums=0)
    def results(norm: Any, values: Any, gradient: Any) -> Any:
        output, backward = jax.vjp(lambda *parts: norm(*parts, 1e-12), values, *values[:2])
        return output, *backward(gradient)

    def plain(values: Any, scale: Any, bias: Any, epsilon: float) -> Any:
        return jax.nn.standardize(values, epsilon=epsilon) * scale + bias

    names = "output", "values gradient", "scale gradient", "bias gradient"
    both = (results(norm, values, gradient) for norm in (rounding.layer_norm, plain))
    return dict(zip(names, map(_distance, *both), strict=True))


def _distance(ours: Any, expected: Any) -> float:
    ours, expected = np.asarray(ours), np.asarray(expected)
    return float(np.linalg.norm(ours - expected) / np.linalg.norm(expected))


def parity(small: bool) -> dict[str, Any]:
    """Logits on the device, against transformers' on the host or, without it, against ours."""
    work = workload.chosen(small, "tagging")
    params, inputs = work.params(), work.batch(2).inputs
    inputs.segment_ids[1, work.tokens // 3 :] = 0

    def logits(dtype: str, device: Any) -> np.ndarray:
        config = choice.with_best_attention(work.with_model(dtype=dtype).config, work.tokens)
        network = dataclasses.replace(work, config=config).network
        return np.asarray(
            jax.jit(network.apply)(*jax.device_put(({"params": params}, *inputs), device))
        )

    if has_peer := all(map(importlib.util.find_spec, ("torch", "transformers"))):
        from benchmarks.accelerator import peer

        expected = peer.logits(work, params, inputs)
    else:
        expected = logits("float32", jax.devices("cpu")[0])
    found: dict[str, Any] = {"reference": "transformers" if has_peer else "ours, on the host"}
    for dtype, tolerance in (("float32", 1e-4), ("bfloat16", 5e-2)):
        ours, theirs = (
            array[inputs.segment_ids > 0] for array in (logits(dtype, jax.devices()[0]), expected)
        )
        found[dtype] = {
            "largest_difference": float(np.abs(ours - theirs).max()),
            "share_of_norm": _distance(ours, theirs),
            "tolerance": tolerance,
            "same_tag": float(np.mean(ours.argmax(-1) == theirs.argmax(-1))),
        }
        if not _distance(ours, theirs) <= tolerance:
            found["status"] = "failed"
    return found


def resume(small: bool) -> dict[str, Any]:
    """Six steps of one layer in one go, twice, and then with a stop after the third.

    A GPU's atomic sums may make even the first two differ; resuming must do no worse.
    """
    work = workload.chosen(small, "masked_lm")
    config = work.with_model(num_hidden_layers=1, dtype=runtime.fastest_dtype()).config
    work = dataclasses.replace(work, config=choice.with_best_attention(config, work.tokens))

    def from_step(first: int) -> Iterator[Update]:
        for step in itertools.count(first):
            yield Update(parallel.micro_batches(work.batch(parallel.local_devices(), step), 1), 1)

    def weights(*stops: int) -> np.ndarray:
        with tempfile.TemporaryDirectory() as folder:
            for stop in stops:
                params = loop.train(
                    start,
                    work.objective,
                    Feed(6, from_step),
                    RunFolder(epath.Path(folder)),
                    recipe=dataclasses.replace(workload.RECIPE, max_steps=stop),
                    seed=0,
                    checkpoint_minutes=10,
                )
        return _flat(params) - _flat(start)

    start = work.params()
    calm = weights(6)
    repeated, resumed = _distance(weights(6), calm), _distance(weights(3, 6), calm)
    return {
        "status": "ok" if resumed <= 10 * repeated else "failed",
        "bit_identical": resumed == 0,
        "distance_when_repeated": repeated,
        "distance_when_resumed": resumed,
    }


def _flat(params: Any) -> np.ndarray:
    return np.concatenate([weight.ravel() for weight in jax.tree.leaves(params)])
