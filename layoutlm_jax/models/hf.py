"""Our weights under the names and layout of `transformers`, and back."""

from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors
import safetensors.numpy
from flax import linen as nn
from flax import traverse_util

from layoutlm_jax import files
from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.models.families import FAMILIES
from layoutlm_jax.models.hf_config import position_offset
from layoutlm_jax.models.hf_config import read_config as read_config
from layoutlm_jax.models.hf_config import to_config as to_config

Params = dict[str, Any]
Tensors = dict[str, np.ndarray]

# Several names for one of our modules are joined along its output axis.
_MODULES = {
    "word": ["word_embeddings"],
    "position": ["position_embeddings"],
    "token_type": ["token_type_embeddings"],
    **{axis: [f"{axis}_position_embeddings"] for axis in "xyhw"},
    "norm": ["LayerNorm"],
    "captions": ["captions"],
    "spacing": ["spacing"],
    "query_key_value": [f"attention.self.{part}" for part in ("query", "key", "value")],
    "relative_bias": ["attention.self.relative_bias"],
    "attention_output": ["attention.output.dense"],
    "attention_norm": ["attention.output.LayerNorm"],
    "intermediate": ["intermediate.dense"],
    "output": ["output.dense"],
    "output_norm": ["output.LayerNorm"],
}
_HEADS: dict[tuple[str, ...], str] = {
    ("vocabulary_bias",): "cls.predictions.bias",
    ("transform_norm", "scale"): "cls.predictions.transform.LayerNorm.weight",
    ("transform_norm", "bias"): "cls.predictions.transform.LayerNorm.bias",
    **{
        (ours, leaf): f"{theirs}.{suffix}"
        for ours, theirs in {
            "classifier": "classifier",
            "pooler": "layoutlm.pooler.dense",
            "qa_outputs": "qa_outputs",
            "transform": "cls.predictions.transform.dense",
        }.items()
        for leaf, suffix in (("kernel", "weight"), ("bias", "bias"))
    },
}
POOLER = _HEADS["pooler", "kernel"], _HEADS["pooler", "bias"]
_WORDS, _POSITIONS = (f"layoutlm.embeddings.{x}_embeddings.weight" for x in ("word", "position"))


def in_encoder(path: tuple[str, ...], tree: Params) -> tuple[str, ...]:
    """`path` as it is in a network with a head, also if `tree` is the encoder's alone."""
    return path if "layoutlm" in tree or "embeddings" not in tree else ("layoutlm", *path)


def is_ours(path: tuple[str, ...]) -> bool:
    """Whether the weight is the encoder's or that of one of our heads, and not a user's own."""
    return path in _HEADS or (path[0] == "layoutlm" and path[-2] in _MODULES)


def names(path: tuple[str, ...]) -> list[str]:
    """The tensors that make up the weight at `path`. A user's own module keeps Flax's names."""
    if path in _HEADS or not is_ours(path):
        return [_HEADS.get(path, ".".join(path))]
    *parents, module, leaf = path
    prefix = "".join(f"{parent.replace('layer_', 'encoder.layer.')}." for parent in parents)
    return [f"{prefix}{name}.{'bias' if leaf == 'bias' else 'weight'}" for name in _MODULES[module]]


def to_tensors(params: Params) -> Tensors:
    tensors: Tensors = {}
    for path, weight in traverse_util.flatten_dict(jax.device_get(params)).items():
        theirs, weight = names(in_encoder(path, params)), np.asarray(weight)
        weight = weight.T if path[-1] == "kernel" else weight
        parts = np.split(weight, len(theirs)) if len(theirs) > 1 else [weight]
        tensors |= {name: np.asarray(x, order="C") for name, x in zip(theirs, parts, strict=True)}
    # transformers reports a model without a pooler as incomplete, even where no head uses it.
    width = len(tensors["layoutlm.embeddings.LayerNorm.bias"])
    tensors.setdefault(POOLER[0], np.zeros((width, width), np.float32))
    tensors.setdefault(POOLER[1], np.zeros(width, np.float32))
    return tensors


def from_tensors(
    tensors: Tensors, model: nn.Module, source: files.PathLike
) -> tuple[Params, list[str]]:
    """The weights of `model` that `tensors` holds, and the names of those that it lacks."""
    found, missing, tree = {}, [], shapes(model)
    for path, wanted in traverse_util.flatten_dict(tree).items():
        theirs = names(in_encoder(path, tree))
        if absent := [name for name in theirs if name not in tensors]:
            missing += absent
            continue
        parts = [tensors[name].T if path[-1] == "kernel" else tensors[name] for name in theirs]
        fit = len({part.shape for part in parts}) == 1
        weight = np.concatenate(parts, axis=-1) if len(parts) > 1 and fit else parts[0]
        if weight.shape != wanted.shape:
            raise LayoutLMError(
                f"{source}: {theirs[0]} does not have the size that config.json gives. "
                "The two files are from different models, or a size was changed on loading."
            )
        found[path] = np.asarray(weight, np.float32, order="C")
    decoder = tensors.get("cls.predictions.decoder.weight")
    if "vocabulary_bias" in tree and decoder is not None and (decoder != tensors[_WORDS]).any():
        raise LayoutLMError(
            f"{source}: its masked-LM head has word embeddings of its own, and ours shares the "
            "encoder's. Load it with another head."
        )
    return traverse_util.unflatten_dict(found), missing


def first_params(model: nn.Module, seed: int) -> Params:
    """As Flax would draw them."""
    ids, boxes = np.zeros((1, 1), np.int32), np.zeros((1, 1, 4), np.int32)
    return model.init(jax.random.key(seed), ids, boxes)["params"]


def shapes(model: nn.Module) -> Params:
    return jax.eval_shape(lambda: first_params(model, 0))


def check_params(model: nn.Module, params: Params) -> None:
    """Refuses weights that could be saved but not loaded again."""
    given = traverse_util.flatten_dict(params)
    for path, wanted in traverse_util.flatten_dict(shapes(model)).items():
        if path not in given or np.shape(given[path]) != wanted.shape:
            raise LayoutLMError(
                f"The variables have no params/{'/'.join(path)} of the shape {wanted.shape}. "
                'Give this network\'s own, as {"params": ...}.'
            )


def read_tensors(folder: Path) -> Tensors:
    """A checkpoint's tensors as LayoutLM's would be, whatever its family."""
    content, stored = read_config(folder), _stored_tensors(folder)
    family = FAMILIES.get(content["model_type"], FAMILIES["bert"])
    # The stored names stay too, for a user's own modules. RoBERTa's head outranks its pooler.
    ranked = sorted(stored, key=lambda name: name.startswith("classifier."))
    tensors = stored | {family.rename(name): stored[name] for name in ranked}
    if _POSITIONS in tensors:
        tensors[_POSITIONS] = tensors[_POSITIONS][position_offset(content) :]
    # Of two tied tensors, either may be the one that was saved.
    for tied, name in (("weight", _WORDS), ("bias", "cls.predictions.bias")):
        if f"cls.predictions.decoder.{tied}" in tensors:
            tensors.setdefault(name, tensors[f"cls.predictions.decoder.{tied}"])
    if POOLER[0] in tensors and not tensors[POOLER[0]].any():  # The filler of `to_tensors`.
        return {name: tensors[name] for name in tensors if name not in POOLER}
    return tensors


def _stored_tensors(folder: Path) -> Tensors:
    tensors: Tensors = {}
    try:
        for shard in sorted(folder.glob("model*.safetensors")):
            with safetensors.safe_open(shard, "numpy") as file:
                tensors |= {name: file.get_tensor(name) for name in file.offset_keys()}
    except safetensors.SafetensorError as error:
        raise LayoutLMError(f"{shard} is damaged: {error}. Copy or download it again.") from error
    if not tensors:
        raise LayoutLMError(
            f"{folder} has no model.safetensors. Pickled weights (.bin) are not read; "
            "save_pretrained in transformers converts them."
        )
    return tensors


def write(
    folder: files.PathLike, tensors: Tensors, content: dict[str, Any], tokenizer: Tokenizer | None
) -> None:
    files.write_file(
        f"{folder}/model.safetensors", safetensors.numpy.save(tensors, {"format": "pt"})
    )
    if tokenizer:
        tokenizer.save(folder)
        content = content | {"pad_token_id": tokenizer.pad}
    # Last, so that a folder with a config.json is whole.
    files.write_json(f"{folder}/config.json", content)
