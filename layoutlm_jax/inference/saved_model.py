"""A model folder: Hugging Face's files, with our pipeline's settings in config.json."""

import dataclasses
from typing import Any

import safetensors.numpy

from layoutlm_jax import files, hub
from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.inference.jax_backend import JaxBackend
from layoutlm_jax.inference.pipeline import FORMAT_VERSION, PipelineConfig
from layoutlm_jax.inference.tagger import Tagger
from layoutlm_jax.models import hf
from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.models.heads import LayoutLMForMaskedLM, LayoutLMForTokenClassification

NETWORKS = {"tagging": LayoutLMForTokenClassification, "masked_lm": LayoutLMForMaskedLM}
_SECTION = "layoutlm_jax"


@dataclasses.dataclass(frozen=True, eq=False)
class SavedModel:
    config: LayoutLMConfig
    params: hf.Params
    tokenizer: Tokenizer
    pipeline: PipelineConfig
    format_version: int = FORMAT_VERSION  # Of the folder that it was loaded from.

    @property
    def is_plain(self) -> bool:
        """Whether transformers, given a page's own words, tags them as we do."""
        has_extensions = self.config.relative_attention or self.config.captions
        return not (self.pipeline.overlapping or self.pipeline.changes_words or has_extensions)

    def with_pipeline(self, **changes: Any) -> "SavedModel":
        return dataclasses.replace(self, pipeline=dataclasses.replace(self.pipeline, **changes))

    def tagger(self, dtype: str = "float32") -> Tagger:
        """In float32, a model gives the same tags on every machine."""
        backend = JaxBackend(self.config, self.params, len(self.pipeline.scheme.tracks), dtype)
        return Tagger(self.pipeline, self.tokenizer, backend)

    def save(self, folder: files.PathLike) -> None:
        tensors = safetensors.numpy.save(hf.to_tensors(self.params), {"format": "pt"})
        files.write_file(f"{folder}/model.safetensors", tensors)
        self.tokenizer.save(folder)
        # Last, so that a folder with a config.json is whole.
        files.write_json(f"{folder}/config.json", self._description())

    def _description(self) -> dict[str, Any]:
        tags = self.pipeline.scheme.names if self.pipeline.task == "tagging" else []
        names = {"id2label": dict(enumerate(tags)), "label2id": {t: i for i, t in enumerate(tags)}}
        return {
            "model_type": "layoutlm" if self.is_plain else "layoutlm-jax",
            "architectures": [NETWORKS[self.pipeline.task].__name__],
            "hidden_act": "gelu",
            "pad_token_id": self.tokenizer.pad,
            **{name: getattr(self.config, name) for name in hf.SIZES},
            **(names if tags else {}),
            _SECTION: self.pipeline.to_json(),
        }

    @classmethod
    def load(cls, source: files.PathLike) -> "SavedModel":
        folder = hub.local_folder(source, hub.WEIGHT_FILES + hub.TOKENIZER_FILES)
        content = hf.read_config(folder)
        config, pipeline = hf.to_config(content, source), _pipeline(content, source)
        network = NETWORKS[pipeline.task](config)
        params, missing = hf.from_tensors(hf.read_tensors(folder), network, source)
        if missing:
            raise LayoutLMError(f"{source} lacks {', '.join(missing[:20])}. Copy it again.")
        version = content[_SECTION]["format_version"]
        return cls(config, params, Tokenizer.load(folder), pipeline, version)


def additions(content: dict[str, Any]) -> list[str]:
    """The config fields of the additions that a model's config.json says it was trained with."""
    used = {
        "data.number_tokens": content.get(_SECTION, {}).get("number_tokens"),
        "model.captions": content.get("captions"),
        "model.relative_attention": content.get("relative_attention"),
    }
    return [field for field, is_on in used.items() if is_on]


def _pipeline(content: dict[str, Any], source: files.PathLike) -> PipelineConfig:
    if _SECTION not in content:
        raise LayoutLMError(
            f"{source} has no tagging head trained by layoutlm-jax. Train one with: layoutlm-jax "
            f"train --config=own_documents --config.data.dir=FOLDER --config.model.init={source}"
        )
    try:
        return PipelineConfig.from_json(content[_SECTION])
    except LayoutLMError as error:
        raise LayoutLMError(f"{source}: {error}") from error
