"""Running a network with any head, such as a user's own."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from layoutlm_jax import runtime
from layoutlm_jax.encoding.packing import Inputs, Packing
from layoutlm_jax.encoding.windows import Window
from layoutlm_jax.inference.tagger import PAGES_AT_ONCE, PackingBackend
from layoutlm_jax.models import hf
from layoutlm_jax.models.arrays import Slots
from layoutlm_jax.models.heads import LayoutLMWithHead


class OwnHeadBackend(PackingBackend):
    """Gives the head whole rows, since it may look at a token's neighbours."""

    def __init__(
        self, network: LayoutLMWithHead, params: hf.Params, tracks: int, dtype: str
    ) -> None:
        self.rows_at_once = runtime.rows_per_device(PAGES_AT_ONCE)
        self._network = network.clone(config=dataclasses.replace(network.config, dtype=dtype))
        self._params, self._tracks = jax.device_put(params, jax.local_devices()[0]), tracks

    def __call__(self, packing: Packing) -> list[np.ndarray]:
        logits = outputs(self._network, self._params, packing.inputs(), self.rows_at_once)
        scores = jax.nn.log_softmax(logits.reshape(*packing.shape, self._tracks, -1))
        return list(np.asarray(scores).reshape(logits.shape))


class FirstTokenScores:
    """A classifier's logits for each window, in float32."""

    def __init__(self, network: LayoutLMWithHead, params: hf.Params, length: int) -> None:
        config = dataclasses.replace(network.config, dtype="float32", rematerialize=False)
        self._network, self._length = network.clone(config=config), length
        self._params = jax.device_put(params, jax.local_devices()[0])

    def __call__(self, windows: Sequence[Window]) -> np.ndarray:
        rows = runtime.rows_per_device(PAGES_AT_ONCE)
        packing = Packing(windows, self._length, rows)
        at, slots = packing.first_tokens()
        return outputs(self._network, self._params, packing.inputs(), rows, at)[slots]


def outputs(
    network: LayoutLMWithHead, params: hf.Params, inputs: Inputs, rows: int, at: Any = None
) -> Any:
    """What any network gives for packed inputs, which it takes so many `rows` at a time."""
    parts = [
        _forward(
            network, params, *jax.tree.map(lambda a, row=row: a[row : row + rows], (inputs, at))
        )
        for row in range(0, len(inputs.input_ids), rows)
    ]
    return jax.tree.map(lambda *each: np.concatenate(each), *parts)


@functools.partial(jax.jit, static_argnums=0)
def _forward(network: LayoutLMWithHead, params: hf.Params, inputs: Inputs, at: Slots | None) -> Any:
    return network.apply({"params": params}, *inputs, at=at)
