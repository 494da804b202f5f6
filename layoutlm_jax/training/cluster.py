"""Joining the other hosts of a cluster, and exchanging small values with them."""

import json
import os
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils

from layoutlm_jax.errors import LayoutLMError

_DETECTION = {"slurm": "slurm", "tpu": None, "manual": "deactivate"}
_MANUAL_VARIABLES = ("JAX_COORDINATOR_ADDRESS", "JAX_NUM_PROCESSES", "JAX_PROCESS_ID")


def join(kind: str) -> None:
    """Does nothing for an empty `kind`. Only "tpu" asks the cloud's metadata service."""
    if not kind or jax.distributed.is_initialized():
        return
    if kind not in _DETECTION:
        raise LayoutLMError(f"runtime.cluster is {kind!r}. Choose from: {', '.join(_DETECTION)}.")
    options: dict[str, Any] = {}
    if kind == "manual":
        address, count, index = (os.environ.get(name, "") for name in _MANUAL_VARIABLES)
        if not (address and count.isdigit() and index.isdigit()):
            raise LayoutLMError(f"runtime.cluster=manual needs {', '.join(_MANUAL_VARIABLES)}.")
        options = {"num_processes": int(count), "process_id": int(index)}
        options |= {"coordinator_address": address, "coordinator_bind_address": address}
    elif kind == "slurm" and "SLURM_STEP_NODELIST" not in os.environ:
        raise LayoutLMError("runtime.cluster=slurm works only in a command started by srun.")
    jax.config.update("jax_enable_preemption_service", False)  # The loop handles SIGTERM itself.
    jax.distributed.initialize(cluster_detection_method=_DETECTION[kind], **options)


def gather(value: Any) -> list[Any]:
    """Every host's `value`, which must be JSON, in host order. All hosts must call it."""
    if jax.process_count() == 1:
        return [value]
    encoded = json.dumps(value).encode()
    longest = int(multihost_utils.process_allgather(np.int32(len(encoded))).max())
    # A power of two, so that few sizes are ever compiled. JSON ignores the trailing spaces.
    padded = np.frombuffer(encoded.ljust(1 << longest.bit_length()), np.uint8)
    return [json.loads(row.tobytes()) for row in multihost_utils.process_allgather(padded)]
