"""The weights that training starts from: a checkpoint's where it has them, else random."""

import logging
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from flax import linen as nn
from flax import traverse_util

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.models import extensions, hf

log = logging.getLogger(__name__)

# A table's quarter of the width, its amplitude, and its shortest and longest period.
_WAVES = {"position": (0, 0.06, (8, 200)), "y": (1, 0.03, (30, 1000)), "x": (2, 0.02, (100, 2000))}


def initial_params(
    model: nn.Module, seed: int, checkpoint: Path | None = None, tags: Sequence[str] = ()
) -> hf.Params:
    """`model` takes a checkpoint's first layers, and its tagging head if that has these `tags`."""
    loaded = traverse_util.flatten_dict(_load(model, checkpoint, tags)) if checkpoint else {}
    shapes = traverse_util.flatten_dict(hf.shapes(model))
    return traverse_util.unflatten_dict(
        {
            path: loaded[path] if path in loaded else _random(path, wanted.shape, seed)
            for path, wanted in shapes.items()
        }
    )


def _load(model: nn.Module, checkpoint: Path, tags: Sequence[str]) -> hf.Params:
    content, tensors = hf.read_config(checkpoint), hf.read_tensors(checkpoint)
    if content.get("id2label") != {str(index): tag for index, tag in enumerate(tags)}:
        tensors = {name: tensors[name] for name in tensors if not name.startswith("classifier.")}
    params, missing = hf.from_tensors(tensors, model, checkpoint)

    from_bert = content["model_type"] == "bert"
    encoder = [
        name
        for name in missing
        if name.startswith("layoutlm.") and not extensions.NAMES & {*name.split(".")}
    ]
    if lost := [name for name in encoder if not (from_bert and "_position_embeddings" in name)]:
        more = f" and {len(lost) - 20} more" if len(lost) > 20 else ""
        raise LayoutLMError(
            f"{checkpoint} lacks encoder weights: {', '.join(lost[:20])}{more}. "
            "Give a whole LayoutLM or BERT checkpoint."
        )
    if encoder:
        log.info("The checkpoint is a BERT, so the 2D position embeddings are new.")
    if any(name.startswith("cls.") for name in missing):
        log.warning("The checkpoint has no masked-LM head, so the head is new and starts random.")
    return params


def _random(path: tuple[str, ...], shape: tuple[int, ...], seed: int) -> np.ndarray:
    """Drawn on the host: nothing to compile, and the same on every kind of device."""
    if len(shape) == 1 or extensions.NAMES & {*path}:
        return np.full(shape, path[-1] == "scale", np.float32)
    generator = np.random.default_rng([seed, zlib.crc32("/".join(path).encode())])
    return generator.standard_normal(shape, np.float32) * np.float32(0.02)


def with_local_attention(params: hf.Params) -> hf.Params:
    """Random weights, changed so that tokens start out attending to their neighbours and row.

    From plain noise, a small model spends thousands of steps finding out which places are near.
    """
    flat = traverse_util.flatten_dict(params)
    for path, weight in flat.items():
        if path[-2:] == ("query_key_value", "kernel"):
            identity = np.eye(len(weight), dtype=np.float32)
            flat[path] = weight + np.hstack([0.8 * identity, 0.8 * identity, identity])
        elif path[-1] == "kernel":
            flat[path] = weight * np.float32((768 / len(weight)) ** 0.5)  # 0.02 is meant for 768.
        elif path[-1] == "embedding":
            table = weight if path[-2] == "word" else _waves(path[-2], weight.shape)
            # The layer norm undoes this scale. It keeps a high learning rate from erasing them.
            flat[path] = table * np.float32(weight.shape[1] ** -0.5 / 0.02)
    return traverse_util.unflatten_dict(flat)


def _waves(name: str, shape: tuple[int, ...]) -> np.ndarray:
    """Sines and cosines of the place, in a quarter of the width that no other table uses."""
    table = np.zeros(shape, np.float32)
    if name in _WAVES:
        quarter, amplitude, periods = _WAVES[name]
        count = shape[1] // 8
        angles = 2 * np.pi * np.arange(len(table))[:, None] / np.geomspace(*periods, count)
        columns = slice(2 * count * quarter, 2 * count * (quarter + 1))
        table[:, columns] = amplitude * np.hstack([np.sin(angles), np.cos(angles)])
    return table
