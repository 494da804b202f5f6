"""Gold entities, rows and links as updates for the linker."""

import itertools
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

import jax
import numpy as np

from layoutlm_jax.document import Document, Run
from layoutlm_jax.linking.graph import Graph, graph_of
from layoutlm_jax.linking.nodes import Nodes, nodes_of
from layoutlm_jax.training import parallel
from layoutlm_jax.training.pair_objective import PairBatch
from layoutlm_jax.training.task import Feed, Update

ROWS, NODES = 2, 128  # Of an update.
# As a tagger errs: the shares of the entities that are missed, mislabelled, and cut in two.
_MISSED, _MISTAKEN, _CUT = 0.02, 0.02, 0.1
_NO_ROW = -1


class Example(NamedTuple):
    """A page's runs, which are to be joined, or its whole entities, which are to be linked.

    The arrays are indexed by `nodes.entities`.
    """

    nodes: Nodes
    row_of: np.ndarray
    entity_of: np.ndarray | None = None
    links: Sequence[tuple[int, int]] | None = None


def examples_of(
    document: Document,
    labels: Sequence[str],
    rows: Container[str],
    joins: bool,
    random: np.random.Generator,
) -> Iterator[Example]:
    gold = document.gold_structure()
    if not gold.entities:
        return
    row_of = np.full(len(gold.entities), _NO_ROW)
    for number, row in enumerate(gold.rows):
        row_of[list(row)] = number
    if gold.rows or gold.links or not joins:
        links = [(key, value) for key, value, _ in gold.links or ()]
        yield Example(nodes_of(document, gold.entities, labels, rows), row_of, None, links)
    if joins:
        pieces = [[x for run in runs for x in _cut(run, random)] for runs in gold.entities]
        entity_of = np.repeat(np.arange(len(pieces)), [*map(len, pieces)])
        nodes = nodes_of(document, [[run] for runs in pieces for run in runs], labels, rows)
        yield Example(nodes, row_of[entity_of], entity_of)


def _cut(run: Run, random: np.random.Generator) -> list[Run]:
    page, span = run
    if span.end - span.start < 2 or random.random() >= _CUT:
        return [run]
    at = int(random.integers(span.start + 1, span.end))
    return [Run(page, span._replace(end=at)), Run(page, span._replace(start=at))]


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
        example = examples[int(random.integers(len(examples)))]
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
    joins = links = np.zeros_like(graph.is_pair)
    row_of, weights = example.row_of, np.zeros((len(own), 3), np.float32)
    if (entity_of := example.entity_of) is not None:
        joins = _latest(graph, graph.may_join & (entity_of[own] == entity_of[theirs]))
        weights[:, 0] = 1
    follows = graph.may_follow & (row_of[own] == row_of[theirs])
    weights[:, 1] = row_of[nodes.entities] != _NO_ROW
    if example.links is not None:
        pairs = [key * len(row_of) + value for key, value in example.links]
        links, weights[:, 2] = graph.is_pair & np.isin(theirs * len(row_of) + own, pairs), 1
    return PairBatch(graph, joins, follows, links, weights)


def _latest(graph: Graph, right: np.ndarray) -> np.ndarray:
    """A run continues only the last of its entity's earlier runs."""
    return right & (graph.partners == np.where(right, graph.partners, -1).max(1, keepdims=True))
