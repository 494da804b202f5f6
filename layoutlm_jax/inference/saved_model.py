"""A model folder: Hugging Face's files, with our pipeline's settings in config.json."""

import dataclasses
from collections.abc import Callable
from typing import Any

from etils import epath

from layoutlm_jax import files, hub
from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.inference.any_head import OwnHeadBackend
from layoutlm_jax.inference.jax_backend import JaxBackend
from layoutlm_jax.inference.pipeline import FORMAT_VERSION, LINKER_FILE, PipelineConfig
from layoutlm_jax.inference.tagger import Tagger
from layoutlm_jax.models import hf, hf_config
from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.models.heads import (
    LayoutLMForMaskedLM,
    LayoutLMForSequenceClassification,
    LayoutLMForTokenClassification,
    LayoutLMWithHead,
)
from layoutlm_jax.models.hf_config import SECTION

NETWORKS = {
    "tagging": LayoutLMForTokenClassification,
    "masked_lm": LayoutLMForMaskedLM,
    "classification": LayoutLMForSequenceClassification,
}
# The task of a model whose head is a user's own.
OWN_HEAD = "own_head"
OwnNetwork = Callable[[LayoutLMConfig], LayoutLMWithHead] | None


@dataclasses.dataclass(frozen=True, eq=False)
class SavedModel:
    config: LayoutLMConfig
    params: hf.Params
    tokenizer: Tokenizer
    pipeline: PipelineConfig
    format_version: int = FORMAT_VERSION  # Of the folder that it was loaded from.
    own_network: LayoutLMWithHead | None = None  # If the task is OWN_HEAD.

    @property
    def network(self) -> LayoutLMWithHead:
        if self.own_network is not None:
            return self.own_network.clone(config=self.config)
        return NETWORKS[self.pipeline.task](self.config)

    @property
    def is_plain(self) -> bool:
        """Whether transformers, given a page's own words, tags them as we do."""
        has_extensions = (
            self.config.relative_attention or self.config.captions or self.config.spacing
        )
        return not (self.pipeline.overlapping or self.pipeline.changes_words or has_extensions)

    def with_pipeline(self, **changes: Any) -> "SavedModel":
        return dataclasses.replace(self, pipeline=dataclasses.replace(self.pipeline, **changes))

    def tagger(self, dtype: str = "float32") -> Tagger:
        """In float32, a model gives the same tags on every machine."""
        tracks = len(self.pipeline.scheme.tracks)
        backend = (
            JaxBackend(self.config, self.params, tracks, dtype)
            if self.own_network is None
            else OwnHeadBackend(self.network, self.params, tracks, dtype)
        )
        return Tagger(self.pipeline, self.tokenizer, backend)

    def save(self, folder: files.PathLike) -> None:
        content = hf_config.describe(self.network, self.pipeline.classes)
        content["model_type"] = "layoutlm" if self.is_plain else "layoutlm-jax"
        content[SECTION] = self.pipeline.to_json()
        for name, data in self.pipeline.files().items():
            files.write_file(f"{folder}/{name}", data)
        hf.write(folder, hf.to_tensors(self.params), content, self.tokenizer)

    @classmethod
    def load(cls, source: files.PathLike, own_network: OwnNetwork = None) -> "SavedModel":
        """A folder holds no code, so a head of the user's own must be given."""
        folder = hub.local_folder(source, hub.WEIGHT_FILES + hub.TOKENIZER_FILES)
        content = hf_config.read_config(folder)
        config, pipeline = hf_config.to_config(content, source), _pipeline(content, source)
        if own_network is None and pipeline.task not in NETWORKS:
            raise LayoutLMError(
                f"{source} has a head that is not one of ours. In Python, load it with "
                f"{content['architectures'][0]}.from_pretrained."
            )
        network = (own_network or NETWORKS[pipeline.task])(config)
        params, missing = hf.from_tensors(hf.read_tensors(folder), network, source)
        if missing:
            raise LayoutLMError(f"{source} lacks {', '.join(missing[:20])}. Copy it again.")
        version, own = content[SECTION]["format_version"], network if own_network else None
        return cls(config, params, Tokenizer.load(folder), pipeline, version, own)


def additions(content: dict[str, Any]) -> list[str]:
    """The config fields of the additions that a model's config.json says it was trained with."""
    used = {
        "data.number_tokens": content.get(SECTION, {}).get("number_tokens"),
        "model.spacing": content.get("spacing"),
        "model.captions": content.get("captions"),
        "model.relative_attention": content.get("relative_attention"),
    }
    return [field for field, is_on in used.items() if is_on]


def _pipeline(content: dict[str, Any], source: files.PathLike) -> PipelineConfig:
    if SECTION not in content:
        raise LayoutLMError(
            f"{source} has no tagging head trained by layoutlm-jax. Train one with: layoutlm-jax "
            f"train --config=own_documents --config.data.dir=FOLDER --config.model.init={source}"
        )
    try:
        learned = (content[SECTION].get("linker") or {}).get("learned")
        folder = epath.Path(hub.local_folder(source, ((LINKER_FILE,),))) if learned else None
        return PipelineConfig.from_json(content[SECTION], folder)
    except LayoutLMError as error:
        raise LayoutLMError(f"{source}: {error}") from error
