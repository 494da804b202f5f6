"""Our weights under the names and layout of `transformers`, and back."""

import dataclasses
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors
from flax import linen as nn
from flax import traverse_util

from layoutlm_jax import files
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.models.config import LayoutLMConfig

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
    "query_key_value": [f"attention.self.{part}" for part in ("query", "key", "value")],
    "relative_bias": ["attention.self.relative_bias"],
    "attention_output": ["attention.output.dense"],
    "attention_norm": ["attention.output.LayerNorm"],
    "intermediate": ["intermediate.dense"],
    "output": ["output.dense"],
    "output_norm": ["output.LayerNorm"],
    "classifier": ["classifier"],
    "transform": ["cls.predictions.transform.dense"],
    "transform_norm": ["cls.predictions.transform.LayerNorm"],
}
_OURS_ALONE = ("num_labels", "dtype", "rematerialize", "attention_kernel")
SIZES = [f.name for f in dataclasses.fields(LayoutLMConfig) if f.name not in _OURS_ALONE]


def names(path: tuple[str, ...]) -> list[str]:
    """The tensors that make up the weight at `path` in our tree."""
    if path == ("vocabulary_bias",):
        return ["cls.predictions.bias"]
    *parents, module, leaf = path
    prefix = "".join(f"{parent.replace('layer_', 'encoder.layer.')}." for parent in parents)
    return [f"{prefix}{name}.{'bias' if leaf == 'bias' else 'weight'}" for name in _MODULES[module]]


def to_tensors(params: Params) -> Tensors:
    tensors: Tensors = {}
    for path, weight in traverse_util.flatten_dict(jax.device_get(params)).items():
        parts = np.split(weight.T if path[-1] == "kernel" else weight, len(names(path)))
        tensors |= dict(zip(names(path), map(np.ascontiguousarray, parts), strict=True))
    # Neither head uses the pooler, but transformers reports a model without one as incomplete.
    width = len(tensors["layoutlm.embeddings.LayerNorm.bias"])
    tensors["layoutlm.pooler.dense.weight"] = np.zeros((width, width), np.float32)
    tensors["layoutlm.pooler.dense.bias"] = np.zeros(width, np.float32)
    return tensors


def from_tensors(
    tensors: Tensors, model: nn.Module, source: files.PathLike
) -> tuple[Params, list[str]]:
    """The weights of `model` that `tensors` holds, and the names of those that it lacks."""
    found, missing = {}, []
    for path, wanted in traverse_util.flatten_dict(shapes(model)).items():
        if absent := [name for name in names(path) if name not in tensors]:
            missing += absent
            continue
        parts = [tensors[name].T if path[-1] == "kernel" else tensors[name] for name in names(path)]
        expected = (*wanted.shape[:-1], wanted.shape[-1] // len(parts))
        if any(part.shape != expected for part in parts):
            raise LayoutLMError(
                f"{source}: {names(path)[0]} does not have the size that config.json gives. "
                "The two files are from different models."
            )
        found[path] = np.ascontiguousarray(np.concatenate(parts, axis=-1), dtype=np.float32)
    return traverse_util.unflatten_dict(found), missing


def shapes(model: nn.Module) -> Params:
    ids = np.zeros((1, 1), np.int32)
    boxes = np.zeros((1, 1, 4), np.int32)
    return jax.eval_shape(lambda: model.init(jax.random.key(0), ids, boxes))["params"]


def read_tensors(folder: Path) -> Tensors:
    """A checkpoint's tensors, with other prefixes and old spellings changed to today's."""
    tensors: Tensors = {}
    try:
        for shard in sorted(folder.glob("model*.safetensors")):
            with safetensors.safe_open(shard, "numpy") as file:
                tensors |= {_modern(name): file.get_tensor(name) for name in file.offset_keys()}
    except safetensors.SafetensorError as error:
        raise LayoutLMError(f"{shard} is damaged: {error}. Copy or download it again.") from error
    if not tensors:
        raise LayoutLMError(
            f"{folder} has no model.safetensors. Pickled weights (.bin) are not read; "
            "save_pretrained in transformers converts them."
        )
    return tensors


def _modern(name: str) -> str:
    name = re.sub(r"^(.*?\.)??(?=embeddings\.|encoder\.layer\.)", "layoutlm.", name, count=1)
    name = re.sub(r"^.*\.(?=cls\.predictions\.|classifier\.)", "", name)
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace(".beta", ".bias")


def read_config(folder: Path) -> dict[str, Any]:
    content = files.read_json(folder / "config.json") if (folder / "config.json").exists() else None
    if not isinstance(content, dict) or "model_type" not in content:
        inner = f" Did you mean {folder / 'model'}?" if (folder / "model").is_dir() else ""
        raise LayoutLMError(f"{folder} is not a model: it has no model's config.json.{inner}")
    return content


def to_config(content: Mapping[str, Any], source: files.PathLike) -> LayoutLMConfig:
    """Refuses models whose tensors have BERT's names but are used in another way."""
    supported = {
        "model_type": ("layoutlm", "bert", "layoutlm-jax"),
        "hidden_act": ("gelu",),
        "position_embedding_type": ("absolute",),
    }
    for field, values in supported.items():
        if content.get(field, values[0]) not in values:
            raise LayoutLMError(
                f"{source}: {field} is {content[field]!r}. Give a LayoutLM (v1) or BERT checkpoint."
            )
    sizes = {name: content[name] for name in SIZES if name in content}
    return LayoutLMConfig(**sizes, num_labels=len(content.get("id2label") or "01"))
