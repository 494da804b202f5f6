"""The levels of the entries of a printed table of contents."""

from collections.abc import Mapping, Sequence

from layoutlm_jax.titles import numbering
from layoutlm_jax.titles.blocks import Block

# In points. Entries further apart are in different columns, and a page's margins move by less.
COLUMN_REACH, MARGIN_SHIFT = 130, 60


def of_entries(entries: Sequence[Block], right_edges: Mapping[int, float]) -> list[int]:
    """By numbering where it tells, then by indent and type. `right_edges` are by page."""
    labels = numbering.of_titles([entry.text for entry in entries])
    indents = _indents(entries, right_edges)

    def holds(outer: int, inner: int) -> bool:
        above, below = entries[outer], entries[inner]
        first, second = labels[outer], labels[inner]
        if first and second and first.scheme == second.scheme:
            if first.word or len(first.position) > 1:
                return False
        elif first and second and second.position[:-1] == first.position:
            return True
        if second and second.word in numbering.OUTERMOST:
            return False
        if first and first.word in numbering.OUTERMOST and second and second.word:
            return True
        step = indents[inner] - indents[outer]
        same_size = abs(above.size - below.size) < 0.1 * below.size
        # Text is often aligned with that of numbered entries, and not with their numbers.
        comparable = bool(first) == bool(second) or above.face != below.face
        if same_size and comparable and abs(step) > 0.6 * below.size:
            return step > 0
        return _weight(above) > _weight(below)

    path: list[int] = []
    levels = []
    for index in range(len(entries)):
        while path and not holds(path[-1], index):
            path.pop()
        path.append(index)
        levels.append(len(path))
    return levels


def _indents(entries: Sequence[Block], right_edges: Mapping[int, float]) -> list[float]:
    """Facing pages have different margins, which the edge of their page numbers shows."""
    first = next(iter(right_edges.values()), 0)
    shifts = {page: edge - first for page, edge in right_edges.items()}
    shifts = {page: shift for page, shift in shifts.items() if abs(shift) < MARGIN_SHIFT}
    lefts = [entry.left - shifts.get(entry.page, 0) for entry in entries]
    return [left - margin for left, margin in zip(lefts, margins(lefts), strict=True)]


def margins(lefts: Sequence[float]) -> list[float]:
    """Where each one's column starts."""
    starts: list[float] = []
    for left in sorted(lefts):
        if not starts or left > starts[-1] + COLUMN_REACH:
            starts.append(left)
    return [max(start for start in starts if start <= left) for left in lefts]


def _weight(entry: Block) -> tuple:
    capitals = entry.all_caps and sum(map(str.isalpha, entry.text)) > 5
    return round(entry.size), entry.weight, entry.placed.other_colour, capitals
