"""Each weight's share of the learning rate: frozen parts, and lower rates for lower layers."""

import fnmatch
import re
from collections.abc import Sequence
from typing import Any

import jax

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.models import extensions
from layoutlm_jax.training.task import Params


def rate_factors(params: Params, frozen: Sequence[str], layer_decay: float) -> Any:
    """A number in place of each weight, by which its rate is multiplied. 0 is frozen."""
    leaves, structure = jax.tree.flatten_with_path(params)
    paths = [jax.tree_util.keystr(path, simple=True, separator="/") for path, _ in leaves]
    for part in frozen:
        if not any(_is_in(path, part) for path in paths):
            parts = dict.fromkeys(name for path in paths for name in path.split("/")[:-1][:2])
            raise LayoutLMError(
                f"train.frozen names {part!r}, which is no part of this model. "
                f"Choose from: {', '.join(parts)}."
            )
    heights = [_height(path) for path in paths]
    top = 1 + max((height for height in heights if height is not None), default=0)
    factors = [
        (not any(_is_in(path, part) for part in frozen))
        * (1.0 if height is None else layer_decay ** (top - height))
        for path, height in zip(paths, heights, strict=True)
    ]
    if not any(factors):
        raise LayoutLMError("train.frozen names every weight, so nothing would learn. Name fewer.")
    return jax.tree.unflatten(structure, factors)


def _is_in(path: str, part: str) -> bool:
    return fnmatch.fnmatchcase(f"/{path}/", f"*/{part}/*")


def _height(path: str) -> int | None:
    """0 for the embeddings and 1 for the first layer. None for what is new: heads and additions."""
    match = re.match(r"layoutlm/(?:embeddings|layer_(\d+))/", path)
    if not match or extensions.NAMES & {*path.split("/")}:
        return None
    return int(match[1] or -1) + 1
