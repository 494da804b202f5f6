"""Choosing the attention kernel, after a trial against the plain path on the device at hand."""

import dataclasses
import functools
import logging
from typing import Any

import jax
import numpy as np

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.models.kernels.attention import attend

log = logging.getLogger(__name__)

# Of an array's norm. In bf16 the two paths round at different places.
TOLERANCE = {"float32": 1e-4, "bfloat16": 2e-2}


def with_best_attention(
    config: LayoutLMConfig, tokens: int, wanted: str = "auto"
) -> LayoutLMConfig:
    """`wanted` is "xla", "pallas", or "auto" for Pallas in bf16 on an accelerator."""
    if wanted not in ("auto", "pallas", "xla"):
        raise LayoutLMError(f"runtime.attention is {wanted!r}. Choose auto, pallas or xla.")
    suits = jax.default_backend() != "cpu" and config.dtype == "bfloat16"
    kernel = "xla"
    if wanted == "pallas" or (wanted == "auto" and suits):
        if not (fault := _fault(config, tokens)):
            kernel = "pallas"
            log.info("Attention: the Pallas kernel, which agrees with the plain path here.")
        elif wanted == "auto":
            log.warning("Attention: the plain path, because the Pallas kernel %s.", fault)
        else:
            raise LayoutLMError(f"The Pallas kernel {fault}. Set runtime.attention=xla.")
    return dataclasses.replace(config, attention_kernel=kernel)


@functools.cache
def _fault(config: LayoutLMConfig, tokens: int) -> str:
    try:
        errors = differences(config, tokens, tokens)
    except Exception as error:  # Each compiler has errors of its own.
        cause = str(error).strip().partition("\n")[0]
        return f"does not run on this device ({type(error).__name__}: {cause})"
    for name, difference in errors.items():
        if not difference <= TOLERANCE[config.dtype]:
            return f"is off by {difference:.1e} in its {name}"
    return ""


def differences(config: LayoutLMConfig, queries: int, keys: int) -> dict[str, float]:
    """Between the two kernels' outputs and gradients on packed rows, as shares of the norm."""
    heads, generator = config.num_attention_heads, np.random.default_rng(0)
    width, rate = config.hidden_size // heads, config.attention_probs_dropout_prob

    def random(*shape: int) -> np.ndarray:
        return generator.standard_normal((2, heads, *shape), np.float32)

    bias = random(queries, keys) if config.relative_attention else None
    parts = random(queries, width) / width**0.5, random(keys, width), random(keys, width), bias
    # One whole window; and three with padding after them.
    packed = np.digitize(np.arange(keys) / keys, [0, 0.3, 0.35, 0.9]) % 4
    of_keys = np.stack([np.ones_like(packed), packed])
    of_queries = of_keys[:, np.sort(generator.permutation(keys)[:queries])]
    fixed = (of_queries, of_keys), generator.integers(2**32, size=2, dtype=np.uint32)

    @functools.partial(jax.jit, static_argnums=0)
    def results(kernel: str, parts: Any, fixed: Any, gradient: Any) -> Any:
        segments, seed = fixed
        rest = {"segments": segments, "seed": seed, "rate": rate, "dtype": config.dtype}
        output, backward = jax.vjp(functools.partial(attend, **rest, kernel=kernel), *parts)
        return output, *backward(gradient)

    gradient = random(queries, width)
    plain, fused = (jax.device_get(results(k, parts, fixed, gradient)) for k in ("xla", "pallas"))
    names = ("output", *(f"{part} gradient" for part in ("query", "key", "value", "bias")))
    return {
        name: float(np.linalg.norm(ours - expected) / np.linalg.norm(expected))
        for name, expected, ours in zip(names, plain, fused, strict=True)
        if expected is not None
    }
