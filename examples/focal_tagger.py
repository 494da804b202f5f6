"""A data set, a head, a loss and config fields of one's own, in one file outside the package.

    layoutlm-jax train --config=examples/focal_tagger.py --config.data.dir=FOLDER
    layoutlm-jax sweep --config=examples/focal_tagger.py --config.data.dir=FOLDER \
        --vary=train.focus=0,2 --seeds=3 --workdir=runs/focus

FOLDER holds train.csv and test.csv, with a row a word: page,word,left,top,right,bottom,tag.
"""

import csv
import itertools
from collections.abc import Iterator
from pathlib import Path

import jax
import jax.numpy as jnp
import optax
from flax import linen as nn
from ml_collections import ConfigDict

from layoutlm_jax import Document, LayoutLMConfig, LayoutLMWithHead, Page, to_spans
from layoutlm_jax.configs import base


def get_config() -> ConfigDict:
    config = base.tagging()
    config.task = config.data.name = str(Path(__file__).resolve())
    with config.unlocked():
        config.model.head_width = 128
        config.train.focus = 2.0
    return config


def documents(data: ConfigDict, split: str) -> Iterator[Document]:
    with Path(data.dir, f"{split}.csv").open(encoding="utf-8", newline="") as file:
        for name, group in itertools.groupby(csv.DictReader(file), lambda row: row["page"]):
            rows = list(group)
            boxes = [
                [int(row[side]) for side in ("left", "top", "right", "bottom")] for row in rows
            ]
            gold = to_spans([row["tag"] for row in rows])
            yield Document(name, [Page([row["word"] for row in rows], boxes, gold)])


class TwoLayerTagger(LayoutLMWithHead):
    width: int = 128

    def head(self, hidden: jax.Array, train: bool) -> jax.Array:
        hidden = nn.gelu(nn.Dense(self.width)(hidden))
        return nn.Dense(self.config.num_labels)(nn.Dropout(0.1, deterministic=not train)(hidden))


def network(config: ConfigDict, encoder: LayoutLMConfig) -> TwoLayerTagger:
    return TwoLayerTagger(encoder, config.model.head_width)


def loss(config: ConfigDict, logits: jax.Array, tags: jax.Array) -> jax.Array:
    """Focal loss: words that are already easy count for less."""
    losses = optax.softmax_cross_entropy_with_integer_labels(logits, tags)
    return losses * (1.001 - jnp.exp(-losses)) ** config.train.focus
