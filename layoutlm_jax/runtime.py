"""Choices that depend on the machine, not on the experiment."""

import ctypes
import functools
import math
import platform
import re
from collections.abc import Sequence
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
        # On a thread of XLA's own, the scraps that aligning a step's scratch memory leaves stay in
        # that thread's cache. The block then no longer fits its own hole, and the heap grows.
        jax.config.update("jax_cpu_enable_async_dispatch", False)


def return_freed_memory() -> None:
    """After loading, compiling or saving, which leave holes too small for a step to use."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


@functools.cache
def fastest_dtype() -> str:
    """bf16 where the hardware multiplies it, else float32."""
    device = jax.local_devices()[0]
    if device.platform == "cpu":
        features = Path("/proc/cpuinfo")
        native = features.exists() and "avx512_bf16" in features.read_text()
    else:
        capability = str(getattr(device, "compute_capability", ""))
        native = device.platform == "tpu" or _gpu_has_bf16(capability)
    return "bfloat16" if native else "float32"


def _gpu_has_bf16(capability: str) -> bool:
    """NVIDIA's capabilities look like 8.0, and AMD's like gfx942 or gfx90a:sramecc+."""
    if amd := re.match(r"gfx([0-9a-f]+)", capability):
        version = int(amd[1], 16)
        return version == 0x90A or 0x940 <= version < 0x1000 or version >= 0x1100
    major = re.match(r"\d+", capability)
    return major is not None and int(major[0]) >= 8


def steps_ahead() -> int:
    """How many steps are queued behind the one whose loss is awaited.

    With one, the next input moves and the hosts agree while the devices work. A lone CPU does
    all of that itself, so it gains nothing.
    """
    return 0 if jax.default_backend() == "cpu" and jax.process_count() == 1 else 1


def row_lengths(width: int) -> int:
    """How many lengths rows come in. Each saves some padding, and must be compiled.

    That pays where a step takes about as long as compiling it: for wide models on a CPU.
    """
    return 8 if jax.default_backend() == "cpu" and width >= 512 else 1


def rows_per_device(pages: float) -> int:
    """Rows in one call, when a device scores this many pages at once. One keeps a CPU busy."""
    return 1 if jax.default_backend() == "cpu" else max(1, min(8, round(pages / 4)))


def micro_batch_rows(needed: Sequence[int], most: int) -> tuple[int, int]:
    """Rows in a full micro-batch and in a small one, from the rows that some updates needed.

    Most updates fit in the full ones with little padding. A small one takes what is left over.
    """
    usual = sorted(needed)[3 * len(needed) // 4]
    full = math.ceil(usual / math.ceil(usual / most))
    return full, math.ceil(full / 4) if full >= 8 else full
