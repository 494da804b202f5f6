"""The model that a run starts from: its tokenizer, its pipeline and its first weights."""

import dataclasses
import logging
from pathlib import Path

from ml_collections import ConfigDict

from layoutlm_jax import files, hub, runtime
from layoutlm_jax.configs.base import RELEASED_MODEL
from layoutlm_jax.data_pipelines.records import Pages
from layoutlm_jax.encoding.tokenizer import Tokenizer
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.inference.saved_model import NETWORKS, OwnNetwork, SavedModel, additions
from layoutlm_jax.models import hf_config
from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.models.initialization import initial_params, with_local_attention
from layoutlm_jax.training.run_folder import RunFolder, flatten

log = logging.getLogger(__name__)

VOCABULARY_PAGES = 50_000


def tokenizer(config: ConfigDict, training: Pages) -> Tokenizer:
    if config.model.init and config.model.vocabulary not in ("", RELEASED_MODEL, config.model.init):
        log.warning(
            "model.vocabulary is not used, since %s brings its own. To start from random "
            "weights, add --config.model.init=",
            config.model.init,
        )
    if source := config.model.init or config.model.vocabulary:
        if (run := RunFolder(files.absolute(source))).metrics.exists():
            raise LayoutLMError(f"{source} is a run's folder. Give its model, {run.model}.")
        return Tokenizer.load(source)
    if config.model.vocabulary_size < 1:
        raise LayoutLMError("model.vocabulary_size must be above 0.")
    sample = training.sample(VOCABULARY_PAGES)
    pages = (page for document in sample for page in document.pages)
    input_words = pipeline(config, config.task).input_words
    words = (word for page in pages for word in input_words(page))
    return Tokenizer.learn(words, config.model.vocabulary_size)


def pipeline(config: ConfigDict, task: str) -> PipelineConfig:
    data = config.data
    if not 0 <= data.overlap < data.window - 2:
        raise LayoutLMError(
            f"data.window is {data.window} and data.overlap {data.overlap}. "
            "The overlap must be 0 or more, and the window at least 3 tokens longer."
        )
    if data.word_order not in ("reading", "given"):
        raise LayoutLMError(f"data.word_order is {data.word_order!r}. Choose reading or given.")
    for name in ("group_balance", "box_jitter"):
        if not 0 <= data[name] <= 1:
            raise LayoutLMError(f"data.{name} is {data[name]}; it must be from 0 to 1.")
    if config.model.captions and not data.number_tokens:
        raise LayoutLMError("model.captions needs data.number_tokens. Turn both on, or both off.")
    if data.get("blocks") and (data.word_order != "reading" or config.task == "values"):
        raise LayoutLMError("data.blocks needs labelled pages and data.word_order=reading.")
    return PipelineConfig(
        task,
        data.window,
        data.overlap,
        data.word_order,
        number_tokens=data.number_tokens,
        input_rules=data.input_rules,
        upright=data.word_order == "reading",
        blocks=data.get("blocks", False),
        fold_capitals=data.get("fold_capitals", False),
    )


def initial_model(
    config: ConfigDict,
    tokenizer: Tokenizer,
    pipeline: PipelineConfig,
    own_network: OwnNetwork = None,
) -> SavedModel:
    model, tags = config.model, pipeline.classes
    checkpoint = hub.local_folder(model.init, hub.WEIGHT_FILES) if model.init else None
    shape = dataclasses.replace(
        _shape(config, checkpoint, tokenizer),
        num_labels=max(len(tags), 1),
        relative_attention=model.relative_attention,
        captions=model.captions,
        spacing=model.get("spacing", False),
        hidden_dropout_prob=model.dropout,
        attention_probs_dropout_prob=model.dropout,
        dtype=runtime.fastest_dtype() if model.dtype == "auto" else model.dtype,
        rematerialize=config.runtime.rematerialize,
    )
    network = (own_network or NETWORKS[pipeline.task])(shape)
    params = initial_params(
        network, config.seed, checkpoint, tags, model.get("blank_layout", False)
    )
    if model.local_start and checkpoint is None:
        params = with_local_attention(params)
    return SavedModel(
        shape, params, tokenizer, pipeline, own_network=network if own_network else None
    )


def _shape(config: ConfigDict, checkpoint: Path | None, tokenizer: Tokenizer) -> LayoutLMConfig:
    model = config.model
    if checkpoint is None:
        return LayoutLMConfig(
            vocab_size=tokenizer.size,
            hidden_size=model.hidden_size,
            num_hidden_layers=model.num_layers,
            num_attention_heads=model.num_heads,
            intermediate_size=4 * model.hidden_size,
            max_position_embeddings=max(512, config.data.window),
        )
    content = hf_config.read_config(checkpoint)
    shape = hf_config.to_config(content, model.init)
    fields = flatten(config.to_dict())
    if lost := [field for field in additions(content) if not fields.get(field)]:
        log.warning(
            "%s was trained with %s, which this run turns off.", model.init, ", ".join(lost)
        )
    if config.data.window > shape.max_position_embeddings:
        limit = shape.max_position_embeddings
        raise LayoutLMError(f"{model.init} has {limit} positions. Set data.window={limit}.")
    if tokenizer.size > shape.vocab_size:
        raise LayoutLMError(f"{model.init}: its tokenizer has more pieces than its weights.")
    if model.num_layers > shape.num_hidden_layers:
        log.warning("%s has %d layers, so the model does too.", model.init, shape.num_hidden_layers)
        return shape
    return dataclasses.replace(shape, num_hidden_layers=model.num_layers)
