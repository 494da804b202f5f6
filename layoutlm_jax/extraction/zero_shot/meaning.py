"""How near two words are in meaning, in some fifty languages, for names that the glossary lacks.

On first use a sentence encoder is downloaded and left in the cache as ONNX, in int8.
"""

import functools
import logging
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from layoutlm_jax import files

log = logging.getLogger(__name__)

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NETWORK, TOKENIZER, MOST_TOKENS = "model.onnx", "tokenizer.json", 16
# Below the first cosine, opposites such as import and export are as near as synonyms.
_COSINES, _SIMILARITIES = (0.86, 0.96), (0.7, 0.9)


class Meanings:
    def __init__(self, folder: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It is read on import.
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(folder / NETWORK, options)
        self._tokenizer = Tokenizer.from_file(os.fspath(folder / TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)
        self._vector = functools.lru_cache(maxsize=2**15)(self._encoded)

    def similarity(self, first: str, second: str) -> float:
        """From 0 to 1, on the scale of the glossary's related terms."""
        if min(len(first), len(second)) < 3 and (first + second).isascii():
            return 0.0
        cosine = self._vector(first) @ self._vector(second)
        return float(np.interp(cosine, _COSINES, _SIMILARITIES, left=0))

    def _encoded(self, word: str) -> np.ndarray:
        ids = np.array([self._tokenizer.encode(word).ids], np.int32)
        mean = self._session.run(None, {"input_ids": ids})[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)


@functools.cache
def meanings() -> Meanings | None:
    """None if $LAYOUTLM_JAX_ENCODER is empty, or, with a warning, if it cannot be had."""
    if not (source := os.environ.get("LAYOUTLM_JAX_ENCODER", ENCODER)):
        return None
    folder = Path(files.cache_dir(), "meanings", Path(source).name)
    if not (folder / NETWORK).exists():
        log.warning("Fetching %s, once, to match names by meaning. It takes a minute.", source)
        # In a process of its own, so that this one stays small and never imports JAX.
        command = [sys.executable, "-m", f"{__name__}_export", source, os.fspath(folder)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            cause = (done.stderr.strip().splitlines() or ["it was stopped."])[-1]
            log.warning("Names are matched by spelling and by the glossary only: %s", cause)
            return None
    return Meanings(folder)
