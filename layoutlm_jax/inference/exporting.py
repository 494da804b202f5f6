"""Writing a saved model's network, or the whole model, for ONNX Runtime."""

from pathlib import Path
from typing import Any

import jax
import numpy as np
import onnx

from layoutlm_jax import files
from layoutlm_jax.encoding.layout_features import COLUMNS
from layoutlm_jax.inference.onnx_backend import INPUTS, NETWORK, WEIGHTS
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.models import hf_config
from layoutlm_jax.models.onnx.translation import to_onnx


def write_model(model: SavedModel, folder: Path, precision: str) -> None:
    """`folder` is empty."""
    write_network(model, folder, precision)
    model.tokenizer.save(folder)
    for name, content in model.pipeline.files().items():
        files.write_file(folder / name, content)
    config = {
        "model_type": hf_config.EXPORTED,
        "precision": precision,
        "id2label": dict(enumerate(model.pipeline.classes)),
        hf_config.SECTION: model.pipeline.to_json(),
    }
    files.write_json(folder / "config.json", config)


def write_network(model: SavedModel, folder: Path, precision: str) -> None:
    """It takes one window of any length, and gives log probabilities at the chosen positions.

    Both sizes vary, so nothing is spent on padding, nor in the last layer on other tokens.
    """
    is_tagger = model.pipeline.task == "tagging"
    tracks = len(model.pipeline.scheme.tracks) if is_tagger else 1

    def scores(params: Any, ids: Any, bbox: Any, features: Any, at: Any) -> jax.Array:
        logits: Any = model.network.apply({"params": params}, ids, bbox, cues=features, at=at)
        return jax.nn.log_softmax(logits.reshape(*at.shape, tracks, -1)).reshape(logits.shape)

    limit = f"tokens <= {model.config.max_position_embeddings}"
    tokens, chosen = jax.export.symbolic_shape("tokens, chosen", constraints=["tokens >= 2", limit])
    shapes = (1, tokens), (1, tokens, 4), (1, tokens, COLUMNS), (1, chosen)
    inputs = {
        name: jax.ShapeDtypeStruct(shape, np.int32)
        for name, shape in zip(INPUTS, shapes, strict=True)
    }
    network = to_onnx(scores, model.params, inputs, int8=precision == "int8")
    # In a file of their own the weights are mapped, so unused embeddings are never read.
    onnx.save(network, folder / NETWORK, save_as_external_data=True, location=WEIGHTS)
