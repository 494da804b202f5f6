"""Refuses inputs that the embedding tables have no row for."""

import jax
import numpy as np
from jaxtyping import Array

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.models.arrays import Boxes, Ids
from layoutlm_jax.models.config import LayoutLMConfig

_TO_GRID = "Scale pixels with 1000 * x // page_width and 1000 * y // page_height."


def check_inputs(
    config: LayoutLMConfig, ids: Ids, bbox: Boxes, positions: Ids | None, types: Ids | None
) -> None:
    """Under `jax.jit` only shapes and types can be seen, and `Embeddings` clips the values."""
    if np.ndim(ids) != 2 or np.shape(bbox) != (*np.shape(ids), 4):
        raise LayoutLMError(
            f"input_ids has the shape {np.shape(ids)} and bbox {np.shape(bbox)}. "
            "Give (rows, tokens) and (rows, tokens, 4)."
        )
    if positions is None and np.shape(ids)[1] > config.max_position_embeddings:
        raise LayoutLMError(
            f"input_ids has {np.shape(ids)[1]} tokens a row, and the model has "
            f"{config.max_position_embeddings} positions. Cut the page into windows."
        )
    for name, values, size, advice in (
        ("input_ids", ids, config.vocab_size, "Use the model's own tokenizer."),
        (
            "bbox",
            bbox,
            config.max_2d_position_embeddings,
            f"Boxes are on a 0-1000 grid. {_TO_GRID}",
        ),
        ("position_ids", positions, config.max_position_embeddings, "Use shorter windows."),
        ("token_type_ids", types, config.type_vocab_size, "Leave them out."),
    ):
        if values is not None:
            _check_indices(name, values, size, advice)
    if not isinstance(bbox, jax.core.Tracer):
        boxes = np.asarray(bbox)
        for place in np.argwhere((boxes[..., 2:] < boxes[..., :2]).any(axis=-1))[:1].tolist():
            raise LayoutLMError(
                f"bbox{place} is {boxes[*place].tolist()}, which ends before it starts. "
                "Give left, top, right and bottom, not a width and a height."
            )


def _check_indices(name: str, values: Array, size: int, advice: str) -> None:
    array = values if isinstance(values, jax.core.Tracer) else np.asarray(values)
    if array.dtype.kind not in "iu":
        raise LayoutLMError(f"{name} is of the type {array.dtype}; it must be integers. {advice}")
    if isinstance(array, np.ndarray):
        for place in np.argwhere((array < 0) | (array >= size))[:1].tolist():
            raise LayoutLMError(
                f"{name}{place} is {array[*place]}, and the model takes 0 to {size - 1}. {advice}"
            )
