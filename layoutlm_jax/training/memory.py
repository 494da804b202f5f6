"""How many rows a device can train on at once."""

import jax

from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.training.task import Params

_ENOUGH_TOKENS = 65_536  # More would take memory and gain no speed.
_BYTES_A_WEIGHT = 26  # Itself, Adam's two, the sum of gradients, one gradient and working copies.


def most_rows(config: LayoutLMConfig, params: Params, tokens: int) -> int:
    """One row keeps a CPU busy."""
    if jax.default_backend() == "cpu":
        return 1
    limit = (jax.local_devices()[0].memory_stats() or {}).get("bytes_limit", 8e9)
    fixed, one = (needed_bytes(config, params, tokens, rows) for rows in (0, 1))
    return max(1, min(_ENOUGH_TOKENS // tokens, int((0.8 * limit - fixed) / (one - fixed))))


def needed_bytes(config: LayoutLMConfig, params: Params, tokens: int, rows: int) -> int:
    """A generous count; `benchmarks.accelerator.estimate` shows XLA's own."""
    size = 2 if config.dtype == "bfloat16" else 4
    matrices = 3 * (config.attention_kernel == "xla") + 2 * config.relative_attention
    layer = size * (12 * config.hidden_size + 2 * config.intermediate_size)
    layer += 4 * matrices * config.num_attention_heads * tokens
    kept = 2 if config.rematerialize else config.num_hidden_layers + 1
    rest = 4 * config.num_hidden_layers * config.hidden_size + 2 * config.vocab_size
    weights = sum(weight.size for weight in jax.tree.leaves(params))
    return _BYTES_A_WEIGHT * weights + rows * tokens * (kept * layer + rest)
