"""A tagger's network, run by JAX."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np

from layoutlm_jax import runtime
from layoutlm_jax.encoding.packing import Inputs, Packing, half_with
from layoutlm_jax.encoding.windows import NO_WORD
from layoutlm_jax.inference.tagger import PAGES_AT_ONCE, PackingBackend
from layoutlm_jax.models import hf
from layoutlm_jax.models.arrays import Slots
from layoutlm_jax.models.config import LayoutLMConfig
from layoutlm_jax.models.heads import LayoutLMForTokenClassification
from layoutlm_jax.models.kernels.choice import with_best_attention
from layoutlm_jax.models.kernels.matmul import with_rounded_kernels


class JaxBackend(PackingBackend):
    """`tracks` is the number of softmaxes that the head's outputs fall into."""

    def __init__(self, config: LayoutLMConfig, params: hf.Params, tracks: int, dtype: str) -> None:
        self.rows_at_once = runtime.rows_per_device(PAGES_AT_ONCE)
        config = dataclasses.replace(config, dtype=dtype, rematerialize=False)
        self._config = with_best_attention(config, config.max_position_embeddings)
        self._params = with_rounded_kernels(jax.device_put(params, jax.local_devices()[0]), dtype)
        self._tracks = tracks

    def __call__(self, packing: Packing) -> list[np.ndarray]:
        inputs, rows = packing.inputs(), self.rows_at_once
        starts = packing.spread([window.words != NO_WORD for window in packing.windows]) > 0
        lengths, parts = runtime.row_lengths(self._config.hidden_size), []
        for row in range(0, packing.shape[0], rows):
            # A page on its own should not wait for rows of padding.
            end = row + (rows if inputs.segment_ids[1:].any() else 1)
            part = Inputs(*(array[row:end] for array in inputs))
            length = part.needed_length(lengths)
            at = half_with(starts[row:end, :length]) if lengths > 1 else None
            parts.append(_forward(self._params, part.cut(length), at, self._config, self._tracks))
        return [row for part in parts for row in np.asarray(part)]


@functools.partial(jax.jit, static_argnums=(3, 4))
def _forward(
    params: hf.Params, inputs: Inputs, at: Slots | None, config: LayoutLMConfig, tracks: int
) -> jax.Array:
    logits = LayoutLMForTokenClassification(config).apply({"params": params}, *inputs, at=at)
    assert isinstance(logits, jax.Array)
    scores = jax.nn.log_softmax(logits.reshape(*logits.shape[:2], tracks, -1)).reshape(logits.shape)
    if at is None:
        return scores
    whole = jnp.zeros((*inputs.input_ids.shape, scores.shape[-1]))
    return whole.at[jnp.arange(len(at))[:, None], at].set(scores)
