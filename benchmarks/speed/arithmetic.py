"""How much multiplying a job needs, and how fast this machine multiplies."""

import functools
from collections.abc import Sequence

import jax
import numpy as np

from benchmarks.speed.turns import Contestant, Work, take_turns
from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.models.kernels.matmul import product


def forward_flops(config: LayoutLMConfig, lengths: Sequence[int], masked: int = 0) -> float:
    """Of windows of these lengths, with no padding. `masked` tokens go through the LM head."""
    width = config.hidden_size
    dense = 4 * width**2 + 2 * width * config.intermediate_size
    layer = sum(tokens * (dense + 2 * tokens * width) for tokens in lengths)
    return 2.0 * (config.num_hidden_layers * layer + masked * width * (width + config.vocab_size))


def matmul_rate(dtype: str) -> float:
    """FLOPs a second in a large product: XLA's or PyTorch's, whichever is faster."""
    size = 2048 if jax.default_backend() == "cpu" else 8192
    makers = {"xla": _xla_product, "torch": _torch_product}
    results = take_turns(
        {
            name: Contestant(functools.partial(f, size, dtype), range(9))
            for name, f in makers.items()
        }
    )
    return 2 * size**3 / min(float(np.median(result.seconds)) for result in results.values())


def _xla_product(size: int, dtype: str) -> Work:
    matrix, multiply = jax.numpy.ones((size, size), dtype), jax.jit(product, static_argnums=2)
    return lambda _: multiply(matrix, matrix, dtype).block_until_ready()


def _torch_product(size: int, dtype: str) -> Work:
    import torch

    device = "cuda" if torch.cuda.is_available() else "cpu"
    matrix = torch.ones(size, size, dtype=getattr(torch, dtype), device=device)
    return lambda _: (matrix @ matrix)[0, 0].item()
