"""A trained title model: named arrays and JSON settings, and the module that can apply them."""

import dataclasses
import importlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import safetensors.numpy
from etils import epath

from layoutlm_jax import files
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.titles.blocks import Block

FORMAT_VERSION = 1
THRESHOLD = 0.5
# Each kind's module has `confidence(model, blocks)`. Only the one in use is imported.
MODULES = {
    "svm": "svm",
    "forest": "forest",
    "bilstm": "networks",
    "cnn": "networks",
}


@dataclasses.dataclass(frozen=True)
class TitleModel:
    """`parts` are models whose answers this one takes as features."""

    kind: str
    settings: dict[str, Any]
    arrays: dict[str, np.ndarray]
    parts: dict[str, "TitleModel"] = dataclasses.field(default_factory=dict)

    def confidence(self, blocks: Sequence[Block]) -> np.ndarray:
        """From 0 to 1 for each block; a title has more than THRESHOLD."""
        if not blocks:
            return np.zeros(0)
        module = importlib.import_module(f"layoutlm_jax.titles.{MODULES[self.kind]}")
        return module.confidence(self, blocks)

    def detect(self, blocks: Sequence[Block]) -> list[bool]:
        return (self.confidence(blocks) > THRESHOLD).tolist()

    def save(self, path: files.PathLike) -> None:
        folder = epath.Path(path)
        for name, part in self.parts.items():
            part.save(folder / name)
        arrays = {name: np.require(array, requirements="C") for name, array in self.arrays.items()}
        files.write_file(folder / "model.safetensors", safetensors.numpy.save(arrays))
        description = {"kind": self.kind, "settings": self.settings, "parts": list(self.parts)}
        files.write_json(folder / "titles.json", {"format_version": FORMAT_VERSION, **description})

    @classmethod
    def load(cls, path: files.PathLike) -> "TitleModel":
        """From a model's folder, or that of its run."""
        folder = epath.Path(path)
        if (folder / "model").is_dir():
            folder /= "model"
        if not (folder / "titles.json").exists():
            raise LayoutLMError(
                f"{path} holds no title model. Train one with `layoutlm-jax train "
                "--config=titles_from_pdfs --config.data.dir=FOLDER`."
            )
        saved = files.read_json(folder / "titles.json")
        if not isinstance(saved, dict) or saved.get("format_version") != FORMAT_VERSION:
            raise LayoutLMError(
                f"{folder} was saved by another version of layoutlm-jax. Upgrade, or train again."
            )
        try:
            arrays = safetensors.numpy.load((folder / "model.safetensors").read_bytes())
            parts = {name: cls.load(folder / name) for name in saved["parts"] if name in MODULES}
            if saved["kind"] not in MODULES:
                raise KeyError(saved["kind"])
            return cls(saved["kind"], saved["settings"], arrays, parts)
        except (safetensors.SafetensorError, KeyError, TypeError) as error:
            raise LayoutLMError(
                f"{folder} is damaged ({error}). Copy or train it again."
            ) from error
