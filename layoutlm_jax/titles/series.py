"""Which numbered titles count on from which."""

import collections
from collections.abc import Sequence
from typing import NamedTuple

from layoutlm_jax.titles import numbering
from layoutlm_jax.titles.blocks import Block


class Member(NamedTuple):
    """A title's place in a series such as 1, 2, 3. The others are known by their indices."""

    label: numbering.Numbering
    first: int
    previous: int | None = None
    next: int | None = None
    reach: int = 0  # The last title that shows it to be open: the next, or one such as 2.1 for 2.


def of_titles(titles: Sequence[Block]) -> list[Member | None]:
    labels = numbering.of_titles([block.text for block in titles])
    uses = collections.Counter(label.scheme for label in labels if label)
    members: dict[int, Member] = {}
    # One scheme may be in use at two levels, which then differ in their type.
    latest: dict[str, dict[tuple, int]] = collections.defaultdict(dict)
    at_position: dict[tuple[int, ...], int] = {}
    for index, (block, label) in enumerate(zip(titles, labels, strict=True)):
        if not label:
            continue
        if label.scheme == "digits 0" and uses[label.scheme] == 1 < label.position[0]:
            continue  # As in "12 Month Outlook".
        ends = latest[label.scheme]
        open_ends = [
            end
            for end in ends.values()
            if members[end].label.leads_to(label)
            and (label.word or len(label.position) > 1 or _alike(titles[end], block))
        ]
        if open_ends:
            same_face = [end for end in open_ends if titles[end].face == block.face]
            previous = max(open_ends if label.word else same_face or open_ends)
            members[previous] = members[previous]._replace(next=index, reach=index)
            members[index] = Member(label, members[previous].first, previous)
            del ends[titles[previous].face]
        else:
            members[index] = Member(label, index)
        ends[block.face] = at_position[label.position] = index
        parent = at_position.get(label.position[:-1])
        if (
            parent is not None
            and members[parent].label.scheme != label.scheme
            and not members[parent].next
        ):
            members[parent] = members[parent]._replace(reach=index)
    return [members.get(index) for index in range(len(titles))]


def _alike(first: Block, second: Block) -> bool:
    return abs(first.size - second.size) <= 0.1 * first.size and first.bold == second.bold
