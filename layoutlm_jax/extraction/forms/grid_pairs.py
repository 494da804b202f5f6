"""A table within a form, each of whose cells answers the heading of its column."""

from collections.abc import Iterator, Mapping, Sequence

from layoutlm_jax.extraction.forms.segments import Pair, Segment

_SCORE = 0.45
_LEAST_COLUMNS = 3


def grid_pairs(
    lines: Mapping[int, Sequence[Segment]], asking: Mapping[Segment, float]
) -> Iterator[Pair]:
    """`asking` is how much each segment looks like a caption."""
    headings: Sequence[Segment] = ()
    bottom, count = 0.0, 0
    for line in lines.values():
        cells = _cells(line, headings)
        near = line[0].top - bottom < 2.5 * line[0].height
        is_filled = any(asking[x] <= 0.15 for x in line) and not any(x.asks for x in line)
        if cells and near and is_filled and len(cells) >= (2 if count else 0.6 * len(headings)):
            yield from (Pair([heading], own, _SCORE) for heading, own in cells.items())
            count += 1
        elif len(line) >= _LEAST_COLUMNS and all(asking[x] > 0.15 for x in line):
            headings, count = line, 0
        elif len(line) > 1 or not near:
            headings = ()
        bottom = line[0].bottom


def _cells(line: Sequence[Segment], headings: Sequence[Segment]) -> dict[Segment, list[Segment]]:
    """Nothing if much of the line stands under no heading."""
    cells: dict[Segment, list[Segment]] = {}
    for segment in line if headings else ():
        gap, index = min(
            (max(x.left - segment.right, segment.left - x.right), i) for i, x in enumerate(headings)
        )
        if gap < segment.height:
            cells.setdefault(headings[index], []).append(segment)
    return cells if 4 * sum(map(len, cells.values())) >= 3 * len(line) else {}
