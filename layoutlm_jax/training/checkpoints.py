"""The latest state of a run, as an Orbax checkpoint that any number of devices can resume."""

from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp
from etils import epath

from layoutlm_jax import runtime
from layoutlm_jax.errors import LayoutLMError


class _Lent(np.ndarray):
    """Orbax copies arrays in case they change during a save. Ours cannot, as we wait for it."""

    def __deepcopy__(self, memo: object) -> Any:
        return self.view(np.ndarray)


class Checkpoints:
    """The previous checkpoint is removed only once the next one is whole."""

    def __init__(self, folder: epath.Path) -> None:
        options = ocp.CheckpointManagerOptions(
            max_to_keep=1, enable_async_checkpointing=False, cleanup_tmp_directories=True
        )
        self._manager = ocp.CheckpointManager(folder, options=options)

    def restore(self, initial: Any) -> tuple[int, Any]:
        """The latest step and its tree; with no checkpoint, 0 and `initial`."""
        step = self._manager.latest_step()
        if step is None:
            return 0, initial
        try:
            target = ocp.args.StandardRestore(jax.device_get(initial))
            return step, self._manager.restore(step, args=target)
        except (OSError, ValueError, KeyError) as error:
            raise LayoutLMError(
                f"Cannot read the checkpoint {self._manager.directory}/{step}: {error}\n"
                "Put back a copy of it, or start afresh with another --workdir."
            ) from error

    def save(self, step: int, tree: Any) -> None:
        # Every device holds the same values, so host arrays describe the state in full.
        tree = jax.device_get(tree)
        runtime.return_freed_memory()
        if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(tree)):
            raise self.diverged(step)
        tree = jax.tree.map(lambda x: x.view(_Lent) if isinstance(x, np.ndarray) else x, tree)
        try:
            self._manager.save(step, args=ocp.args.StandardSave(tree), force=True)
        except (OSError, ValueError) as error:
            cause = str(error).partition(" [source locations")[0]
            raise LayoutLMError(
                f"Could not save step {step} in {self._manager.directory}: {cause}\n"
                f"{self._kept()} If the disk is full, make room and run the same command again."
            ) from error
        runtime.return_freed_memory()

    def diverged(self, step: int) -> LayoutLMError:
        return LayoutLMError(
            f"The loss or the weights turned NaN or infinite at step {step}. {self._kept()} "
            "Try a lower train.learning_rate, in another --workdir."
        )

    def _kept(self) -> str:
        step = self._manager.latest_step()
        return f"The checkpoint of step {step} is kept." if step else "There is no checkpoint yet."
