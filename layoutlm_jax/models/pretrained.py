"""`from_pretrained` and `save_pretrained`, for the encoder and every head."""

import dataclasses
import logging
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import jax
from flax import linen as nn

from layoutlm_jax import files, hub
from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.models import hf, hf_config
from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.models.initialization import checkpoint_params, completed

log = logging.getLogger(__name__)

Variables = dict[str, Any]


class Pretrained(nn.Module):
    """A network that is stored as transformers stores its own."""

    config: LayoutLMConfig

    is_encoder: ClassVar[bool] = False
    has_labels: ClassVar[bool] = True

    @classmethod
    def from_pretrained(
        cls, source: files.PathLike, *, seed: int = 0, **changes: Any
    ) -> tuple[Self, Variables]:
        """The network and its variables, from a hub name, a model's folder or a run's.

        `changes` set fields of the config, such as `labels` or `num_hidden_layers`, or of the
        network. A head that the checkpoint lacks, or has for other labels, is drawn from `seed`.
        A text encoder's layout embeddings are zero, so it gives what it gave without boxes.
        """
        folder = hub.local_folder(source, hub.WEIGHT_FILES)
        if (folder / "model/config.json").exists() and (folder / "metrics.jsonl").exists():
            folder /= "model"
        content = hf_config.read_config(folder)
        stored = dataclasses.replace(
            hf_config.to_config(content, source), labels=hf_config.labels(content)
        )
        model = cls._configured(stored, hf_config.stored_head(content, cls) | changes)

        config = model.config
        same = config.num_labels == stored.num_labels and (
            config.labels == stored.labels or not (config.labels and stored.labels)
        )
        tensors = hf.read_tensors(folder)
        found, new = checkpoint_params(model, tensors, folder, keep_classifier=same)
        if new:
            log.warning("%s has no %s. These are new, so train them.", source, ", ".join(new))
        variables = {"params": completed(model, found, seed, blank_layout=True)}
        if cls.is_encoder and hf.POOLER[0] in tensors:
            # The encoder has no use for it, but transformers' does once it is saved again.
            variables["pooler"] = {name: tensors[name] for name in hf.POOLER}
        return model, jax.device_put(variables)

    @classmethod
    def _configured(cls, stored: LayoutLMConfig, changes: dict[str, Any]) -> Self:
        of_config = [field.name for field in dataclasses.fields(stored)]
        known = [*of_config, *hf_config.head_fields(cls)]
        if unknown := sorted({*changes} - {*known}):
            raise LayoutLMError(
                f"{cls.__name__} has no field {unknown[0]}. Choose from: {', '.join(known)}."
            )
        if "labels" in changes:
            changes.setdefault("num_labels", len(changes["labels"]))
        elif changes.get("num_labels", stored.num_labels) != stored.num_labels:
            changes["labels"] = ()
        sizes = {name: changes.pop(name) for name in of_config if name in changes}
        return cls(dataclasses.replace(stored, **sizes), **changes)

    @nn.nowrap
    def save_pretrained(
        self,
        variables: Mapping[str, Any],
        folder: files.PathLike,
        tokenizer: Tokenizer | None = None,
    ) -> None:
        """Writes config.json and model.safetensors. With a `tokenizer`, it suits `model.init`."""
        folder = files.absolute(folder)
        if (description := files.absolute(folder) / "config.json").exists():
            there = files.read_json(description)
            if hf_config.SECTION in there or "model_type" not in there:
                raise LayoutLMError(
                    f"{folder} holds a run, or a model with settings that this would erase. "
                    "Save to another folder."
                )
        hf.check_params(self, variables.get("params", {}))
        tensors = hf.to_tensors(variables["params"]) | jax.device_get(variables.get("pooler", {}))
        if self.is_encoder:
            tensors = {name.removeprefix("layoutlm."): tensors[name] for name in tensors}
        hf.write(folder, tensors, hf_config.describe(self, self.config.labels), tokenizer)
