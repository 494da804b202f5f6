"""Fitting the linker to the gold rows, links and split entities of a tagger's training pages."""

import collections
import dataclasses
import logging
from collections.abc import Sequence

import numpy as np
from ml_collections import ConfigDict

from layoutlm_jax.data_pipelines import pair_feed
from layoutlm_jax.data_pipelines.records import Pages
from layoutlm_jax.document import Structure
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.linking import network
from layoutlm_jax.linking.linker import Linker
from layoutlm_jax.training import loop
from layoutlm_jax.training.optimizer import Recipe
from layoutlm_jax.training.pair_objective import Linking
from layoutlm_jax.training.run_folder import RunFolder

log = logging.getLogger(__name__)

KINDS = ("learned", "lines", "none")
_PAGES = 5000
_PASSES, _FEWEST_STEPS, _MOST_STEPS = 80, 300, 3000
# A few entities that the reading order happens to split are not worth a second model.
_LEAST_SPLIT_SHARE = 0.02


def with_linker(
    config: ConfigDict, run: RunFolder, pipeline: PipelineConfig, training: Pages
) -> PipelineConfig:
    """The pipeline with a linker and the labels of rows, if the pages call for them."""
    kind, labels = config.model.linker, pipeline.labels
    if kind not in KINDS:
        raise LayoutLMError(f"model.linker is {kind!r}. Choose from: {', '.join(KINDS)}.")
    if kind == "none":
        return dataclasses.replace(pipeline, schema=dataclasses.replace(pipeline.schema, rows=()))
    pages = [pipeline.ordered(document) for document in training.sample(_PAGES)]
    structures = [page.gold_structure() for page in pages]
    entities = [runs for gold in structures for runs in gold.entities]
    in_rows = _row_labels(structures)
    rows = tuple(label for label in labels if label in (*in_rows, *pipeline.schema.rows))
    links, split = any(x.links for x in structures), sum(len(runs) > 1 for runs in entities)
    learns = kind == "learned" and (in_rows or links or split > _LEAST_SPLIT_SHARE * len(entities))
    linker = Linker(labels) if rows else None
    if learns:
        random = np.random.default_rng(config.seed)
        examples = [
            x
            for page in pages
            for x in pair_feed.examples_of(page, labels, rows, split > 0, random)
        ]
        if examples:
            linker = Linker(labels, _fit(config, run, examples, len(labels)), split > 0, links)
    once = tuple(label for label in pipeline.schema.once if label not in rows)
    schema = dataclasses.replace(pipeline.schema, rows=rows, once=once)
    return dataclasses.replace(pipeline, schema=schema, linker=linker)


def _row_labels(structures: Sequence[Structure]) -> set[str]:
    """Those of which at least half the entities are in rows."""
    balance: collections.Counter[str] = collections.Counter()
    for gold in structures:
        inside = {index for row in gold.rows for index in row}
        for index, runs in enumerate(gold.entities):
            balance[runs[0].span.label] += 1 if index in inside else -1
    return {label for label, count in balance.items() if count >= 0}


def _fit(
    config: ConfigDict, run: RunFolder, examples: Sequence[pair_feed.Example], labels: int
) -> network.Weights:
    nodes = sum(len(example.nodes.labels) for example in examples)
    steps = _PASSES * nodes // (pair_feed.ROWS * pair_feed.NODES)
    steps = config.model.linker_steps or min(max(steps, _FEWEST_STEPS), _MOST_STEPS)
    log.info("Training the linker on %s entities.", f"{nodes:,}")
    part = dataclasses.replace(run, path=run.path / "parts" / "linker")
    if run.is_writer:
        part.path.mkdir(parents=True, exist_ok=True)
    return loop.train(
        network.initial_weights(labels, config.seed),
        Linking(),
        pair_feed.pair_feed(examples, steps, config.seed),
        part,
        recipe=Recipe(1, 1, 4e-3, schedule="linear", warmup_share=0.05, weight_decay=0.05),
        seed=config.seed,
        checkpoint_minutes=config.runtime.checkpoint_minutes,
    )
