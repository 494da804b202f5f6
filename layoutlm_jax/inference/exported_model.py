"""A model whose network ONNX Runtime runs. Nothing here imports JAX."""

import dataclasses
from pathlib import Path
from typing import Any

from layoutlm_jax import files, hub
from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.inference.onnx_backend import OnnxBackend
from layoutlm_jax.inference.pipeline import LINKER_FILE, PipelineConfig
from layoutlm_jax.inference.tagger import Tagger
from layoutlm_jax.models import hf_config

TASKS = ("tagging", "classification")


@dataclasses.dataclass(frozen=True, eq=False)
class ExportedModel:
    backend: OnnxBackend
    tokenizer: Tokenizer
    pipeline: PipelineConfig

    @classmethod
    def load(cls, source: files.PathLike, network: Path, in_bulk: bool = False) -> "ExportedModel":
        """`network` is the folder of the ONNX files, and `source` has the rest."""
        folder = hub.local_folder(source, (("config.json",),))
        content = hf_config.read_config(folder)[hf_config.SECTION]
        try:
            if (content.get("linker") or {}).get("learned"):
                folder = hub.local_folder(source, ((LINKER_FILE,),))
            pipeline = PipelineConfig.from_json(content, files.absolute(folder))
        except LayoutLMError as error:
            raise LayoutLMError(f"{source}: {error}") from error
        return cls(OnnxBackend(network, in_bulk), Tokenizer.load(source), pipeline)

    def with_pipeline(self, **changes: Any) -> "ExportedModel":
        return dataclasses.replace(self, pipeline=dataclasses.replace(self.pipeline, **changes))

    def tagger(self, dtype: str = "float32") -> Tagger:
        if dtype != "float32":
            raise LayoutLMError(
                f"An exported model keeps its own precision, so it cannot run in {dtype}. "
                "Leave out the dtype, or give the model that it was exported from."
            )
        return Tagger(self.pipeline, self.tokenizer, self.backend)
