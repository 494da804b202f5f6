"""Writes a sentence encoder for `meaning`: python -m THIS SOURCE FOLDER."""

import sys
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from layoutlm_jax import files, hub
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.zero_shot.meaning import MOST_TOKENS, NETWORK, TOKENIZER
from layoutlm_jax.models.layoutlm import LayoutLM
from layoutlm_jax.models.onnx.translation import to_onnx


def write(source: str, folder: Path) -> None:
    """The network comes last, so a folder that has it is whole."""
    tokenizer = hub.local_folder(source, ((TOKENIZER,),)) / TOKENIZER
    files.write_file(folder / TOKENIZER, tokenizer.read_bytes())
    model, variables = LayoutLM.from_pretrained(source)

    def states(params: Any, ids: jax.Array) -> Any:
        return model.apply({"params": params}, ids, jnp.zeros((*ids.shape, 4), np.int32))

    limits = ["tokens >= 2", f"tokens <= {MOST_TOKENS}"]
    (tokens,) = jax.export.symbolic_shape("tokens", constraints=limits)
    inputs = {"input_ids": jax.ShapeDtypeStruct((1, tokens), np.int32)}
    network = to_onnx(states, variables["params"], inputs, int8=True)
    files.write_file(folder / NETWORK, network.SerializeToString())


if __name__ == "__main__":
    try:
        write(sys.argv[1], Path(sys.argv[2]))
    except (LayoutLMError, OSError) as error:
        sys.exit(str(error))
