"""A model folder: Hugging Face's files, plus all that encoding and decoding need to know."""

import dataclasses
from typing import Any

import safetensors.numpy
from flax import linen as nn

from layoutlm_jax import files, hub
from layoutlm_jax.document import Page
from layoutlm_jax.encoding import Window, encode
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.models import hf
from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.models.heads import LayoutLMForMaskedLM, LayoutLMForTokenClassification
from layoutlm_jax.tag_scheme import TagScheme
from layoutlm_jax.tokenizer import Tokenizer

FORMAT_VERSION = 1
_SECTION = "layoutlm_jax"
_NETWORKS = {"tagging": LayoutLMForTokenClassification, "masked_lm": LayoutLMForMaskedLM}


@dataclasses.dataclass(frozen=True)
class Settings:
    task: str
    window: int = 512
    overlap: int = 128
    word_order: str = "reading"
    labels: tuple[str, ...] = ()
    overlapping: bool = False
    number_tokens: bool = False
    extraction: dict[str, Any] = dataclasses.field(default_factory=dict)

    @property
    def scheme(self) -> TagScheme:
        return TagScheme(self.labels, self.overlapping)

    def windows(self, page: Page, tokenizer: Tokenizer) -> list[Window]:
        """What the model sees of a page, in training and in use alike."""
        return encode(page, tokenizer, self.window, self.overlap, self.number_tokens)

    def network(self, config: LayoutLMConfig) -> nn.Module:
        return _NETWORKS[self.task](config)


@dataclasses.dataclass(frozen=True, eq=False)
class SavedModel:
    config: LayoutLMConfig
    params: hf.Params
    tokenizer: Tokenizer
    settings: Settings

    @property
    def is_plain(self) -> bool:
        """Whether transformers, with its one softmax and the pages' own words, tags as we do."""
        settings = self.settings
        reads_otherwise = settings.number_tokens or settings.extraction.get("simple_words")
        has_additions = self.config.relative_attention or self.config.captions
        return not (settings.overlapping or reads_otherwise or has_additions)

    def save(self, folder: files.PathLike) -> None:
        tensors = safetensors.numpy.save(hf.to_tensors(self.params), {"format": "pt"})
        files.write_file(f"{folder}/model.safetensors", tensors)
        self.tokenizer.save(folder)
        # Last, so that a folder with a config.json is whole.
        files.write_json(f"{folder}/config.json", self._description())

    def _description(self) -> dict[str, Any]:
        tags = self.settings.scheme.names if self.settings.task == "tagging" else []
        names = {"id2label": dict(enumerate(tags)), "label2id": {t: i for i, t in enumerate(tags)}}
        return {
            "model_type": "layoutlm" if self.is_plain else "layoutlm-jax",
            "architectures": [_NETWORKS[self.settings.task].__name__],
            "hidden_act": "gelu",
            "pad_token_id": self.tokenizer.pad,
            **{name: getattr(self.config, name) for name in hf.SIZES},
            **(names if tags else {}),
            _SECTION: {"format_version": FORMAT_VERSION, **dataclasses.asdict(self.settings)},
        }

    @classmethod
    def load(cls, source: files.PathLike) -> "SavedModel":
        folder = hub.local_folder(source, hub.WEIGHT_FILES + hub.TOKENIZER_FILES)
        content = hf.read_config(folder)
        config, settings = hf.to_config(content, source), _settings(content, source)
        params, missing = hf.from_tensors(hf.read_tensors(folder), settings.network(config), source)
        if missing:
            raise LayoutLMError(f"{source} lacks {', '.join(missing[:20])}. Copy it again.")
        return cls(config, params, Tokenizer.load(folder), settings)


def additions(content: dict[str, Any]) -> list[str]:
    """The config fields of the additions that a model's config.json says it was trained with."""
    used = {
        "data.number_tokens": content.get(_SECTION, {}).get("number_tokens"),
        "model.captions": content.get("captions"),
        "model.relative_attention": content.get("relative_attention"),
    }
    return [field for field, is_on in used.items() if is_on]


def _settings(content: dict[str, Any], source: files.PathLike) -> Settings:
    if _SECTION not in content:
        raise LayoutLMError(
            f"{source} has no tagging head trained by layoutlm-jax. Train one with: layoutlm-jax "
            f"train --config=own_documents --config.data.dir=FOLDER --config.model.init={source}"
        )
    fields = dict(content[_SECTION])
    if (version := fields.pop("format_version")) > FORMAT_VERSION:
        raise LayoutLMError(
            f"{source} has format {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade layoutlm-jax."
        )
    return Settings(labels=tuple(fields.pop("labels")), **fields)
