"""The weights that training starts from: a checkpoint's where it has them, else random."""

import logging
import zlib
from collections.abc import Sequence
from pathlib import Path

import jax
import numpy as np
from flax import linen as nn
from flax import traverse_util

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.models import extensions, hf, hf_config
from layoutlm_jax.models.families import FAMILIES

log = logging.getLogger(__name__)

_LAYOUT_TABLES = [(axis, "embedding") for axis in "xyhw"]
# A table's quarter of the width, its amplitude, and its shortest and longest period.
_WAVES = {"position": (0, 0.06, (8, 200)), "y": (1, 0.03, (30, 1000)), "x": (2, 0.02, (100, 2000))}


def initial_params(
    model: nn.Module,
    seed: int,
    checkpoint: Path | None = None,
    tags: Sequence[str] = (),
    blank_layout: bool = False,
) -> hf.Params:
    """`model` takes a checkpoint's first layers, and its classifier if that has these `tags`."""
    if checkpoint is None:
        return completed(model, {}, seed)
    named = hf_config.read_config(checkpoint).get("id2label")
    same = named == {str(index): tag for index, tag in enumerate(tags)}
    found, new = checkpoint_params(model, hf.read_tensors(checkpoint), checkpoint, same)
    if any(name.startswith("cls.") for name in new):
        log.warning("The checkpoint has no masked-LM head, so the head is new and starts random.")
    return completed(model, found, seed, blank_layout)


def checkpoint_params(
    model: nn.Module, tensors: hf.Tensors, checkpoint: Path, keep_classifier: bool
) -> tuple[hf.Params, list[str]]:
    """The weights that a checkpoint has, and the names of the head's tensors that it lacks."""
    if not keep_classifier:
        tensors = {name: tensors[name] for name in tensors if not name.startswith("classifier.")}
    params, missing = hf.from_tensors(tensors, model, checkpoint)

    family = FAMILIES[hf_config.read_config(checkpoint)["model_type"]]
    head = [name for name in missing if name in hf.POOLER or not name.startswith("layoutlm.")]
    encoder = [x for x in missing if x not in head and not extensions.NAMES & {*x.split(".")}]
    if lost := [x for x in encoder if family.has_layout or "_position_embeddings" not in x]:
        more = f" and {len(lost) - 20} more" if len(lost) > 20 else ""
        raise LayoutLMError(
            f"{checkpoint} lacks encoder weights: {', '.join(lost[:20])}{more}. "
            "Give a whole checkpoint, and ask for no more layers than it has."
        )
    if encoder:
        log.info("The checkpoint is a text encoder, so the 2D position embeddings are new.")
    return params, head


def completed(
    model: nn.Module, found: hf.Params, seed: int, blank_layout: bool = False
) -> hf.Params:
    """`found`, with new weights where it has none. With `blank_layout`, new 2D tables are zero."""
    tree, params = hf.shapes(model), traverse_util.flatten_dict(found)
    shapes = traverse_util.flatten_dict(tree)
    # A user's own modules have their own initializers. Compiling leaves out the others' work.
    own = [x for x in shapes if x not in params and not hf.is_ours(hf.in_encoder(x, tree))]

    def drawn() -> list[jax.Array]:
        every = traverse_util.flatten_dict(hf.first_params(model, seed))
        return [every[path] for path in own]

    params |= zip(own, jax.device_get(jax.jit(drawn)()) if own else (), strict=True)
    for path in shapes.keys() - params.keys():
        is_blank = blank_layout and path[-2:] in _LAYOUT_TABLES
        shape = shapes[path].shape
        params[path] = np.zeros(shape, np.float32) if is_blank else _random(path, shape, seed)
    return traverse_util.unflatten_dict({path: params[path] for path in shapes})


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
