"""A model's config.json, in the form of `transformers`."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from layoutlm_jax import files
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.models.families import FAMILIES

_OURS_ALONE = ("num_labels", "labels", "dtype", "rematerialize", "attention_kernel")
SIZES = [f.name for f in dataclasses.fields(LayoutLMConfig) if f.name not in _OURS_ALONE]
# The part that holds a trained model's pipeline.
SECTION = "layoutlm_jax"
# The model_type of a folder that `export` wrote.
EXPORTED = "layoutlm-jax-onnx"


def read_config(folder: Path) -> dict[str, Any]:
    content = files.read_json(folder / "config.json") if (folder / "config.json").exists() else None
    if not isinstance(content, dict) or "model_type" not in content:
        inner = f" Did you mean {folder / 'model'}?" if (folder / "model").is_dir() else ""
        raise LayoutLMError(f"{folder} is not a model: it has no model's config.json.{inner}")
    return content


def to_config(content: Mapping[str, Any], source: files.PathLike) -> LayoutLMConfig:
    """Refuses models whose tensors have BERT's names but are used in another way."""
    if content.get("model_type") == EXPORTED:
        raise LayoutLMError(
            f"{source} is an exported model, which can only be run. "
            "Give the model that it was exported from."
        )
    supported: dict[str, tuple[Any, ...]] = {
        "model_type": tuple(FAMILIES),
        "hidden_act": ("gelu",),
        "position_embedding_type": ("absolute",),
        "is_decoder": (False,),
    }
    for field, values in supported.items():
        if content.get(field, values[0]) not in values:
            raise LayoutLMError(
                f"{source}: {field} is {content[field]!r}. "
                "Give a LayoutLM (v1), BERT, RoBERTa or XLM-R encoder."
            )
    sizes = {name: content[name] for name in SIZES if name in content}
    if offset := position_offset(content):
        sizes["max_position_embeddings"] = content.get("max_position_embeddings", 512) - offset
    count = len(content.get("id2label") or ()) or content.get("num_labels", 2)
    return LayoutLMConfig(**sizes, num_labels=count)


def position_offset(content: Mapping[str, Any]) -> int:
    """The rows of the position table that come before the first token's. Loading drops them."""
    family = FAMILIES.get(content.get("model_type", ""))
    return content.get("pad_token_id", 1) + 1 if family and family.positions_follow_padding else 0


def labels(content: Mapping[str, Any]) -> tuple[str, ...]:
    """The names of the head's classes, unless they are transformers' placeholders."""
    named = content.get("id2label") or {}
    names = tuple(named[index] for index in sorted(named, key=int))
    return () if names == _placeholders(len(names)) else names


def describe(network: Any, names: Sequence[str]) -> dict[str, Any]:
    """The config.json of a `Pretrained` network whose classes have these names, if any."""
    config = network.config
    names = names or _placeholders(config.num_labels)
    classes = {"id2label": dict(enumerate(names)), "label2id": {x: i for i, x in enumerate(names)}}
    has_additions = config.relative_attention or config.captions or config.spacing
    fields = {name: getattr(network, name) for name in head_fields(type(network))}
    plain = {name: x for name, x in fields.items() if isinstance(x, int | float | str | tuple)}
    return {
        "model_type": "layoutlm-jax" if has_additions else "layoutlm",
        "architectures": ["LayoutLMModel" if network.is_encoder else type(network).__name__],
        "hidden_act": "gelu",
        **{name: getattr(config, name) for name in SIZES},
        **(classes if network.has_labels else {}),
        **({"head": plain} if plain else {}),
    }


def head_fields(kind: type) -> list[str]:
    """The fields that a user's network has besides its config."""
    return [f.name for f in dataclasses.fields(kind) if f.name not in ("config", "parent", "name")]


def stored_head(content: Mapping[str, Any], kind: type) -> dict[str, Any]:
    """The values of `head_fields`, if the model was saved from that class."""
    stored = content.get("head", {}) if content.get("architectures") == [kind.__name__] else {}
    return {name: tuple(x) if isinstance(x, list) else x for name, x in stored.items()}


def _placeholders(count: int) -> tuple[str, ...]:
    return tuple(f"LABEL_{index}" for index in range(count))
