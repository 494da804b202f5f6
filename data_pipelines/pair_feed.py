"""Gold entities, rows and links as updates for the linker."""

import itertools
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import jax
import numpy as np

from layoutlm_jax.document import Document
from layoutlm_jax.linking.graph import Graph, graph_of
from layoutlm_jax.linking.nodes import Nodes, nodes_of
from layoutlm_jax.training import parallel
from layoutlm_jax.training.pair_objective import PairBatch
from layoutlm_jax.training.task import Feed, Update

ROWS, NODES = 2, 128  # Of an update.
# As a tagger errs: the shares of the entities that are missed, and that get another's label.
_MISSED, _MISTAKEN = 0.04, 0.02
_NO_ROW = -1


class Example(NamedTuple):
    """A page's runs, to be joined; or its entities, to be related; or both, if they are the same.

    The arrays are indexed by `nodes.entities`.
    """

    nodes: Nodes
    entity_of: np.ndarray | None
    row_of: np.ndarray | None = None
    links: Sequence[tuple[int, int]] = ()


def examples_of(
    document: Document, labels: Sequence[str], rows: Container[str], joins: bool
) -> Iterator[Example]:
    gold = document.gold_structure()
    if len(gold.entities) < 2 and not any(len(runs) > 1 for runs in gold.entities):
        return
    runs = [[run] for entity in gold.entities for run in entity]
    entity_of = np.repeat(np.arange(len(gold.entities)), [*map(len, gold.entities)])
    is_split = len(runs) > len(gold.entities)
    if is_split and joins:
        yield Example(nodes_of(document, runs, labels, rows), entity_of)
    row_of = np.full(len(gold.entities), _NO_ROW)
    for number, row in enumerate(gold.rows):
        row_of[list(row)] = number
    links = [(key, value) for key, value, _ in gold.links or ()]
    nodes = nodes_of(document, gold.entities, labels, rows)
    yield Example(nodes, entity_of if joins and not is_split else None, row_of, links)


def pair_feed(examples: Sequence[Example], steps: int, seed: int) -> Feed:
    host, hosts = parallel.host()
    devices = parallel.local_devices()
    share = -(-ROWS // (hosts * devices)) * devices

    def from_step(first: int) -> Iterator[Update]:
        for step in itertools.count(first):
            rows = [
                _row(examples, np.random.default_rng([seed, step, number]), number < ROWS)
                for number in range(host * share, (host + 1) * share)
            ]
            batch = jax.tree.map(lambda *parts: np.stack(parts), *rows)
            yield Update(parallel.micro_batches(batch, 1), ROWS * NODES)

    return Feed(steps, from_step, unit="entities")


def _row(examples: Sequence[Example], random: np.random.Generator, counts: bool) -> PairBatch:
    """Pages are drawn until they fill it. The last one gives as many neighbours as fit."""
    parts, used = [], 0
    while used < NODES - NODES // 8:
        example = examples[random.integers(len(examples))]
        nodes = _disturbed(example.nodes, random)
        start = random.integers(max(len(nodes.labels) - (NODES - used), 0) + 1)
        part = _batch(example, nodes.take(slice(start, start + NODES - used)))
        parts.append(part._replace(graph=part.graph._replace(partners=part.graph.partners + used)))
        used += len(part.weights)

    def joined(*arrays: np.ndarray) -> np.ndarray:
        padding = np.zeros((NODES - used, *arrays[0].shape[1:]), arrays[0].dtype)
        return np.concatenate([*arrays, padding])

    row = jax.tree.map(joined, *parts)
    return row._replace(weights=row.weights * counts)


def _disturbed(nodes: Nodes, random: np.random.Generator) -> Nodes:
    count = len(nodes.labels)
    scale = np.tile(np.exp(random.normal(0, [0.2, 0.1])), 2)
    shifts = np.tile(random.normal(0, [0.15, 0.06], (count, 2)), 2)
    slope = random.normal(0, 0.005) * nodes.boxes[:, ::2].mean(axis=1, keepdims=True)
    shifts += slope * [0, 1, 0, 1]
    sources = np.where(random.random(count) < _MISTAKEN, random.permutation(count), range(count))
    kept = random.random(count) >= _MISSED
    kept[random.integers(count)] = True
    return nodes._replace(
        labels=nodes.labels[sources],
        boxes=nodes.boxes * scale + shifts,
        ends=nodes.ends * scale + shifts,
    ).take(kept)


def _batch(example: Example, nodes: Nodes) -> PairBatch:
    graph = graph_of(nodes)
    own, theirs = nodes.entities[:, None], nodes.entities[graph.partners]
    joins = follows = np.zeros_like(graph.is_pair)
    weights = np.zeros((len(own), 3), np.float32)
    if (entity_of := example.entity_of) is not None:
        joins = _latest(graph, graph.may_join & (entity_of[own] == entity_of[theirs]))
        weights[:, 0] = 1
    if (row_of := example.row_of) is not None:
        follows = graph.may_follow & (row_of[own] == row_of[theirs])
        weights[:, 1], weights[:, 2] = row_of[nodes.entities] != _NO_ROW, 1
    size = len(example.nodes.labels)
    links = np.isin(theirs * size + own, [key * size + value for key, value in example.links])
    return PairBatch(graph, joins, follows, links & graph.is_pair, weights)


def _latest(graph: Graph, right: np.ndarray) -> np.ndarray:
    """A run continues only the last of its entity's earlier runs."""
    return right & (graph.partners == np.where(right, graph.partners, -1).max(1, keepdims=True))
