"""From the scores of pairs to entities of several runs, rows and links."""

import dataclasses
from collections.abc import Container, Sequence

import numpy as np

from layoutlm_jax.document import Document, Run, Structure
from layoutlm_jax.linking import network
from layoutlm_jax.linking.graph import PARTNERS, Graph, graph_of
from layoutlm_jax.linking.nodes import Nodes, nodes_of

Entities = Sequence[Sequence[Run]]


@dataclasses.dataclass(frozen=True, eq=False)
class Linker:
    """With no `weights`, it is the rule of one row a printed line, and joins and links nothing.

    `joins` and `links` say whether the training data had any.
    """

    labels: tuple[str, ...]
    weights: network.Weights | None = None
    joins: bool = False
    links: bool = False

    def joined(self, document: Document, runs: Sequence[Run], rows: Container[str]) -> Entities:
        """The runs as entities. An entity's first run carries its confidence."""
        if not (self.joins and self.weights and runs):
            return [[run] for run in runs]
        nodes = nodes_of(document, [[run] for run in runs], self.labels, rows)
        graph = graph_of(nodes)
        chances = _softmax(network.logits(self.weights, graph).join)
        choices, best = chances.argmax(axis=1), chances.max(axis=1)
        after: dict[int, int] = {}
        for node in np.argsort(-best, kind="stable").tolist():
            if choices[node] < PARTNERS:
                after.setdefault(int(graph.partners[node, choices[node]]), node)
        entities = []
        for node in sorted({*range(len(runs))} - {*after.values()}):
            chain = [node]
            while chain[-1] in after:
                chain.append(after[chain[-1]])
            own = sorted((runs[nodes.entities[x]] for x in chain), key=_place)
            first, *rest = _merged(own)
            least = min(run.span.confidence for run in own)
            entities.append([_with_confidence(first, least * best[chain].prod()), *rest])
        return sorted(entities, key=lambda entity: _place(entity[0]))

    def related(self, document: Document, entities: Entities, rows: Container[str]) -> Structure:
        """The entities in rows, if their labels are in `rows`, and with their links."""
        links: list[tuple[int, int, float]] | None = [] if self.links else None
        if not ((self.links and entities) or any(x[0].span.label in rows for x in entities)):
            return Structure(entities, (), links)
        nodes = nodes_of(document, entities, self.labels, rows)
        if self.weights is None:
            return Structure(entities, _by_line(nodes), links)
        graph = graph_of(nodes)
        scores = network.logits(self.weights, graph)
        if links is not None:
            chances, keys = (1 + np.tanh(scores.link / 2)) / 2, nodes.entities[graph.partners]
            for node, slot in np.argwhere(chances > 0.5):
                value = int(nodes.entities[node])
                links.append((int(keys[node, slot]), value, float(chances[node, slot])))
            links.sort()
        row_of, certainty = _rows(graph, _softmax(scores.follow))
        weighed = [
            [_with_confidence(first, first.span.confidence * certainty[node]), *rest]
            for (first, *rest), node in zip(entities, np.argsort(nodes.entities), strict=True)
        ]
        return Structure(weighed, _grouped(nodes, row_of), links)


def _softmax(logits: np.ndarray) -> np.ndarray:
    """Importing SciPy's would be a quarter of the time that `extract` takes to start."""
    return np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))


def _merged(runs: Sequence[Run]) -> list[Run]:
    """Runs that touch become one."""
    merged = [runs[0]]
    for page, span in runs[1:]:
        if page == merged[-1].page and span.start <= merged[-1].span.end:
            merged[-1] = Run(page, merged[-1].span._replace(end=span.end))
        else:
            merged.append(Run(page, span))
    return merged


def _rows(graph: Graph, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each node's row, named by its first node, and the probability of that row."""
    row_of, certainty = np.arange(len(chances)), np.ones(len(chances))
    for node in np.flatnonzero(graph.may_follow.any(axis=1)):
        # Every earlier cell of a row is a right answer, so their probabilities add up.
        options = np.append(row_of[graph.partners[node]], node)
        votes = np.equal.outer(options, options) @ chances[node]
        row_of[node], certainty[node] = options[votes.argmax()], min(votes.max(), 1)
    return row_of, certainty


def _by_line(nodes: Nodes) -> list[list[int]]:
    return _grouped(nodes, nodes.lines[:, 0])


def _grouped(nodes: Nodes, row_of: np.ndarray) -> list[list[int]]:
    rows: dict[int, list[int]] = {}
    for node in np.flatnonzero(nodes.in_rows):
        rows.setdefault(row_of[node], []).append(int(nodes.entities[node]))
    return list(rows.values())


def _place(run: Run) -> tuple[int, int]:
    return run.page, run.span.start


def _with_confidence(run: Run, confidence: float) -> Run:
    return Run(run.page, run.span._replace(confidence=float(confidence)))
