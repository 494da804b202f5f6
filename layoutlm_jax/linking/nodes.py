"""A document's entities as the linker sees them: label, place and the shape of the text.

They are ordered by printed line, so the order of the file's words plays no part.
"""

from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from layoutlm_jax.document import Document, Page, Run
from layoutlm_jax.readers.order import printed_lines, upright

SHAPES = 14


class Nodes(NamedTuple):
    """Lengths are in line heights, and pages lie one below the other."""

    entities: Int[np.ndarray, " nodes"]  # Indices into the list that they were made from.
    labels: Int[np.ndarray, " nodes"]
    in_rows: Bool[np.ndarray, " nodes"]
    boxes: Float[np.ndarray, "nodes 4"]
    ends: Float[np.ndarray, "nodes 4"]  # Where the first word starts and the last one ends.
    lines: Int[np.ndarray, "nodes 2"]  # The first and the last.
    pages: Int[np.ndarray, " nodes"]
    shapes: Float[np.ndarray, "nodes shapes"]

    def take(self, which: np.ndarray | slice) -> "Nodes":
        return Nodes(*(part[which] for part in self))


def nodes_of(
    document: Document,
    entities: Sequence[Sequence[Run]],
    labels: Sequence[str],
    rows: Container[str],
) -> Nodes:
    """Of at least one entity. One that goes on over a page break is placed by its first page."""
    parts: list[Nodes] = []
    on_page: dict[int, list[int]] = {}
    for index, runs in enumerate(entities):
        on_page.setdefault(runs[0].page, []).append(index)
    for number, own in sorted(on_page.items()):
        page = upright(document.pages[number])
        boxes, lines = _in_line_heights(page), printed_lines(page)
        found = []
        for index in own:
            runs = entities[index]
            spans = [span for on, span in runs if on == number]
            words = np.concatenate([np.arange(span.start, span.end) for span in spans])
            first, last, label = boxes[words[0]], boxes[words[-1]], spans[0].label
            found.append(
                (
                    index,
                    labels.index(label),
                    label in rows,
                    [*boxes[words, :2].min(axis=0), *boxes[words, 2:].max(axis=0)],
                    [first[0], first[1::2].mean(), last[2], last[1::2].mean()],
                    [lines[words].min(), lines[words].max()],
                    number,
                    _shape(document.text(runs), float(np.median(np.diff(boxes[words, 1::2])))),
                )
            )
        nodes = Nodes(*map(np.array, zip(*found, strict=True)))
        nodes = nodes.take(np.lexsort((nodes.boxes[:, 0], nodes.lines[:, 0])))
        parts.append(_below(parts[-1], nodes) if parts else nodes)
    return Nodes(*map(np.concatenate, zip(*parts, strict=True)))


def _in_line_heights(page: Page) -> np.ndarray:
    boxes = page.boxes * np.tile([page.width / page.height, 1], 2)
    return boxes / max(float(np.median(boxes[:, 3] - boxes[:, 1])), 1)


def _below(above: Nodes, nodes: Nodes) -> Nodes:
    """Moved so that its table goes on where the one above ends, as if there were no page break."""
    both = above.in_rows.any() and nodes.in_rows.any()
    last, first = (x.take(x.in_rows) if both else x for x in (above, nodes))
    shift = (last.boxes[:, 3].max() + 0.3 - first.boxes[:, 1].min()) * np.array([0, 1, 0, 1])
    lines = nodes.lines + last.lines.max() + 1 - first.lines.min()
    return nodes._replace(boxes=nodes.boxes + shift, ends=nodes.ends + shift, lines=lines)


def _shape(text: str, height: float) -> list[float]:
    length, bare = max(len(text), 1), text.strip() or " "
    return [
        np.log(max(height, 0.1)),
        np.log(length) / 3,
        np.log(len(bare.split()) or 1) / 2,
        sum(map(str.isdigit, text)) / length,
        sum(map(str.isalpha, text)) / length,
        sum(map(str.isupper, text)) / length,
        bare[0].islower(),
        bare[0].isdigit(),
        bare[0] in "([",
        bare[0] in "-+*#@>•",
        bare[-1] in ":?：",
        bare[-1] in ",-/&",
        bare[-1] in ".)",
        bare in ("x", "X", "☑", "☒", "☐", "✓"),
    ]
