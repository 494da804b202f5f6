"""Each node with a fixed number of likely partners, so that the cost is linear in the nodes."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from layoutlm_jax.linking.nodes import SHAPES, Nodes

PARTNERS = 24
# Partners are among so many nodes before and after, in the order of printed lines.
_REACH = 96
NODE_FEATURES, PAIR_FEATURES = SHAPES + 9, 34
_FAR = 1e6


class Graph(NamedTuple):
    labels: Int[np.ndarray, " nodes"]
    nodes: Float[np.ndarray, "nodes features"]
    partners: Int[np.ndarray, "nodes partners"]
    pairs: Float[np.ndarray, "nodes partners features"]
    is_pair: Bool[np.ndarray, "nodes partners"]  # False where a node has fewer partners.
    may_join: Bool[np.ndarray, "nodes partners"]  # The node may continue this partner.
    may_follow: Bool[np.ndarray, "nodes partners"]  # It may be in this earlier partner's row.
    same_line: Bool[np.ndarray, "nodes partners"]


def graph_of(nodes: Nodes) -> Graph:
    count = len(nodes.labels)
    own = np.arange(count)[:, None]
    width = min(count, 2 * _REACH + 1)
    near = (own - _REACH).clip(0, count - width) + np.arange(width)
    # A table is joined over a page break, so what stands around it there is out of place.
    in_table = nodes.in_rows | ~nodes.in_rows.any()
    allowed = (near != own) & (
        (nodes.pages[near] == nodes.pages[own]) | in_table[near] & in_table[own]
    )
    ranks = _ranks(nodes, near, allowed)

    # The nearest of all, in the row, in the column, and of each label, since headings are far.
    urgency = (ranks[..., :4] * [1, 3, 3, 3] + [0, 0, 0, 2]).min(axis=-1) + ranks[..., 0] / width
    chosen = np.argsort(np.where(allowed, urgency, _FAR), axis=1, kind="stable")[:, :PARTNERS]
    spare = PARTNERS - chosen.shape[1]
    is_pair = np.pad(allowed[own, chosen], [(0, 0), (0, spare)])
    chosen = np.pad(chosen, [(0, 0), (0, spare)])
    partners, ranks = near[own, chosen], ranks[own, chosen]

    earlier = is_pair & (partners < own)
    same_label = nodes.labels[partners] == nodes.labels[own]
    same_line = (nodes.lines[partners, 0] <= nodes.lines[own, 1]) & (
        nodes.lines[own, 0] <= nodes.lines[partners, 1]
    )
    flags = np.stack([earlier, same_label, same_line], axis=-1)
    pairs = [_geometry(nodes, partners), flags, 1 / (1 + ranks), ranks == 0]
    return Graph(
        nodes.labels.astype(np.int32),
        _node_features(nodes),
        partners.astype(np.int32),
        np.concatenate(pairs, axis=-1, dtype=np.float32),
        is_pair,
        earlier & same_label,
        earlier & nodes.in_rows[partners] & nodes.in_rows[own],
        same_line,
    )


def _ranks(nodes: Nodes, near: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """How many nodes are nearer: of all, of those level with it or in line with it on that side,
    of that label on that side, and of that label in that direction."""
    mine, theirs = nodes.boxes[:, None], nodes.boxes[near]
    gaps = np.maximum(mine[..., :2], theirs[..., :2]) - np.minimum(mine[..., 2:], theirs[..., 2:])
    across, down = gaps[..., 0], gaps[..., 1]
    offsets = theirs[..., :2] + theirs[..., 2:] - mine[..., :2] - mine[..., 2:]
    distance = np.hypot(across.clip(0) / 3, down.clip(0)) + np.abs(offsets).sum(axis=-1) / 100
    order = np.argsort(distance, axis=1, kind="stable")
    rows = np.arange(len(near))[:, None]

    def among(groups: np.ndarray, members: np.ndarray) -> np.ndarray:
        keys = np.where(members, groups, -1).astype(np.int16)[rows, order]
        by_group = np.argsort(keys, axis=1, kind="stable")
        keys, places = keys[rows, by_group], np.arange(near.shape[1])
        opens = np.diff(keys, axis=1, prepend=-2) != 0
        ranks = np.empty(near.shape, np.float32)
        ranks[rows, order[rows, by_group]] = places - np.maximum.accumulate(opens * places, axis=1)
        return np.where(members, ranks, np.float32(_FAR))

    level, in_line = allowed & (down < -0.2), allowed & (across < 0)
    right, below, labels = offsets[..., 0] > 0, offsets[..., 1] > 0, nodes.labels[near]
    side = np.where(level, right, 2 + below)
    return np.stack(
        [
            among(0 * labels, allowed),
            among(right, level),
            among(below, in_line),
            among(2 * labels + (near > rows), allowed),
            among(4 * labels + side, level | in_line),
        ],
        axis=-1,
    )


def _geometry(nodes: Nodes, partners: np.ndarray) -> np.ndarray:
    mine, theirs = nodes.boxes[:, None], nodes.boxes[partners]
    shared = np.minimum(mine[..., 2:], theirs[..., 2:]) - np.maximum(mine[..., :2], theirs[..., :2])
    my_size, their_size = (x[..., 2:] - x[..., :2] + 0.1 for x in (mine, theirs))
    edges = theirs - mine
    my_ends, their_ends = nodes.ends[:, None], nodes.ends[partners]
    lengths = [
        edges,
        (edges[..., :2] + edges[..., 2:]) / 2,
        shared,
        my_ends[..., :2] - their_ends[..., 2:],
        their_ends[..., :2] - my_ends[..., 2:],
        nodes.lines[:, None] - nodes.lines[partners][..., ::-1],
        (np.arange(len(partners))[:, None] - partners)[..., None],
    ]
    shares = [(shared / size).clip(0, 1) for size in (my_size, their_size)]
    aligned = np.exp(-2 * np.abs(edges[..., ::2]))
    return np.concatenate([np.arcsinh(np.concatenate(lengths, axis=-1)) / 2, *shares, aligned], -1)


def _node_features(nodes: Nodes) -> np.ndarray:
    boxes, first_lines = nodes.boxes, nodes.lines[:, 0]
    left = boxes[:, 0].min()
    opens = np.diff(first_lines, prepend=first_lines[0] - 3, append=first_lines[-1] + 3)
    features = [
        nodes.shapes,
        (boxes[:, ::2] - left) / (boxes[:, 2].max() - left + 1),
        np.arcsinh(boxes[:, 2:] - boxes[:, :2]) / 2,
        np.arcsinh(np.diff(nodes.lines)),
        *(np.column_stack([opens[:-1], opens[1:]]) > gap for gap in (0, 1)),
    ]
    return np.concatenate(features, axis=1, dtype=np.float32)
