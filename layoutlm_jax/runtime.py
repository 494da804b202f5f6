"""Choices that depend on the machine, not on the experiment."""

import ctypes
import functools
import platform
from pathlib import Path

import jax

from layoutlm_jax.files import cache_dir

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def use_compilation_cache() -> None:
    if not jax.config.values["jax_compilation_cache_dir"]:
        jax.config.update("jax_compilation_cache_dir", str(cache_dir() / "compiled"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)


def keep_freed_memory() -> None:
    """glibc returns large blocks to the system, and every step then pays to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in ((_M_TRIM_THRESHOLD, -1), (_M_MMAP_MAX, 0), (_M_ARENA_MAX, 1)):
            ctypes.CDLL(None).mallopt(option, value)


@functools.cache
def fastest_dtype() -> str:
    """bf16 where the hardware multiplies it, else float32."""
    device = jax.local_devices()[0]
    if device.platform == "cpu":
        features = Path("/proc/cpuinfo")
        native = features.exists() and "avx512_bf16" in features.read_text()
    else:
        native = device.platform == "tpu" or float(getattr(device, "compute_capability", 0)) >= 8
    return "bfloat16" if native else "float32"


def row_lengths(width: int) -> int:
    """How many lengths rows come in. Each saves some padding, and must be compiled.

    That pays where a step takes about as long as compiling it: for wide models on a CPU.
    """
    return 8 if jax.default_backend() == "cpu" and width >= 512 else 1


def rows_per_device(pages: float) -> int:
    """Rows in a micro-batch, when each device gets this many pages an update.

    One row keeps a CPU busy. An accelerator needs more, but the last micro-batch of an update
    is partly padding, so an update should still hold a few.
    """
    return 1 if jax.default_backend() == "cpu" else max(1, min(8, round(pages / 4)))
