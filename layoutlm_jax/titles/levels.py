"""The level of each title, from its numbering where it has one and otherwise from its type."""

import collections
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from layoutlm_jax.titles import numbering
from layoutlm_jax.titles.blocks import Block, letters

# From this length, a document has a cover, whose large type is nobody's parent.
PAGES_WITH_COVER = 8
_OUTERMOST = {"part", "partie", "parte", "teil", "deel", "exhibit", "appendix", "annex", "annexe"}


class _Type(NamedTuple):
    """Sorts by prominence."""

    size: float
    bold: bool
    centred: bool
    capitals: bool
    strong: bool  # Upright if bold, and italic if not.


class _Heading(NamedTuple):
    block: Block
    type: _Type
    label: numbering.Numbering | None
    continued: bool  # Whether the next title of its scheme counts on from it.


def nest(titles: Sequence[Block], document: Sequence[Block]) -> list[int]:
    """Levels from 1. A title is at most one level below the one before it."""
    pages = max((block.page for block in document), default=0)
    headings = _headings(titles, {word for block in document for word in block.text.split()})
    stacked = _stacked(headings)
    after_cover = {heading.type for heading in headings if heading.block.page > 1}
    path: list[_Heading] = []
    levels = []
    for heading in headings:
        if pages >= PAGES_WITH_COVER:
            path = [above for above in path if above.label or above.type in after_cover]
        path = [*path[: _depth(path, heading, stacked)], heading]
        levels.append(len(path))
    return levels


def _headings(titles: Sequence[Block], vocabulary: set[str]) -> list[_Heading]:
    labels = numbering.of_titles([block.text for block in titles])
    uses = collections.Counter(label.scheme for label in labels if label)
    following: dict[str, numbering.Numbering] = {}
    headings = []
    for block, label in zip(titles[::-1], labels[::-1], strict=True):
        if label and label.scheme == "digits 0" and uses[label.scheme] == 1 < label.position[0]:
            label = None  # As in "12 Month Outlook".
        continued = False
        if label:
            continued = label.scheme in following and label.leads_to(following[label.scheme])
            following[label.scheme] = label
        headings.append(_Heading(block, _type(block, label, vocabulary), label, continued))
    return headings[::-1]


def _type(block: Block, label: numbering.Numbering | None, vocabulary: set[str]) -> _Type:
    name = letters(block.text[label.end if label else 0 :])
    # "FEES" shows a style and "ESG" does not: only the first is also written in lower case.
    is_word = len(name) > 2 and name in vocabulary
    abbreviation = 0 < sum(map(str.isalpha, name)) <= 5 and not is_word
    capitals = block.all_caps and not abbreviation
    centred = bool(block.context and block.context.centred)
    return _Type(block.style[1], block.bold, centred, capitals, block.bold != block.italic)


def _stacked(headings: Sequence[_Heading]) -> collections.Counter[tuple[_Type, _Type]]:
    """How often one type stands right above another, which shows that it heads it."""
    return collections.Counter(
        (upper.type, lower.type)
        for upper, lower in itertools.pairwise(headings)
        if not upper.label
        and upper.block.page == lower.block.page
        and 0 < lower.block.top - upper.block.bottom < 2 * upper.block.size
    )


def _depth(path: Sequence[_Heading], heading: _Heading, stacked: collections.Counter) -> int:
    """How many of the open sections stay open above this heading."""
    if siblings := [depth for depth, section in enumerate(path) if _sibling(section, heading)]:
        return max(siblings, key=lambda depth: (path[depth].type == heading.type, depth))
    # Numbers may count on through several larger sections, and hold none of them.
    larger = (
        depth
        for depth, section in enumerate(path)
        if not (section.label or heading.label)
        and section.type == heading.type
        and all(inner.type.size < heading.type.size for inner in path[depth + 1 :])
    )
    holding = (depth + 1 for depth, section in enumerate(path) if _holds(section, heading, stacked))
    return min([max(holding, default=0), *larger])


def _sibling(section: _Heading, heading: _Heading) -> bool:
    """Whether both are of one series. Counting from 1 again in smaller type opens another."""
    if not (section.label and heading.label and section.label.scheme == heading.label.scheme):
        return False
    restarts = heading.label.position == (1,) and not heading.label.word
    return not (restarts and heading.type.size < section.type.size)


def _holds(section: _Heading, heading: _Heading, stacked: collections.Counter) -> bool:
    outer, inner = section.label, heading.label
    opens_series = inner is not None and inner.position[-1] == 1
    if outer and inner and len(inner.position) > 1 and inner.position[:-1] == outer.position:
        return True  # 2 holds 2.1, whatever their type.
    if section.continued:
        return not inner or opens_series or heading.type <= section.type
    if inner and inner.word in _OUTERMOST:
        return False
    if outer and outer.word in _OUTERMOST and inner and inner.word:
        return True
    if section.type == heading.type:
        return outer is not None and (opens_series or (bool(outer.word) and not inner))
    above, below = stacked[section.type, heading.type], stacked[heading.type, section.type]
    if section.type.size == heading.type.size and max(above, below) >= 2 * max(
        min(above, below), 1
    ):
        return above > below
    return section.type > heading.type
