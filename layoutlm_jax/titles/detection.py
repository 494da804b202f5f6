"""Which blocks of a document are its titles: each block's own looks, then the document's habits."""

import collections
import itertools
from collections.abc import Sequence

from layoutlm_jax.titles import numbering, series, typography
from layoutlm_jax.titles.blocks import Block, letters

# A type marks titles if so many blocks in it are titles, and this share of those that might be.
FEWEST, MOST = 3, 0.6
# A page with more run-in headings than this is a list of definitions.
GLOSSARY = 7


def by_evidence(blocks: Sequence[Block]) -> list[bool]:
    """For the blocks of one document, in reading order."""
    found = [typography.is_title(block) for block in blocks]
    possible = [index for index, block in enumerate(blocks) if typography.may_be_title(block)]
    for index in (*_in_title_type(blocks, possible, found), *_in_series(blocks, possible, found)):
        found[index] = True
    run_ins = collections.Counter(
        b.page for b in itertools.compress(blocks, found) if b.placed.run_in
    )
    for index, block in enumerate(blocks):
        defines = block.placed.run_in and run_ins[block.page] > GLOSSARY
        if found[index] and (defines or (index and _credits(blocks[index - 1], block))):
            found[index] = False
    found = [
        is_title or bool(block.listing) or typography.is_tagged_title(block)
        for block, is_title in zip(blocks, found, strict=True)
    ]
    for index in _repeated(blocks, found):
        found[index] = False
    return found


def _repeated(blocks: Sequence[Block], found: Sequence[bool]) -> list[int]:
    """Numbered titles that are printed again at the top of a later page of their section."""
    latest: dict[str, Block] = {}
    repeated = []
    for index, block in itertools.compress(enumerate(blocks), found):
        if label := numbering.of_title(block.text):
            before = latest.get(label.scheme)
            again = (
                before and before.page < block.page and letters(before.text) == letters(block.text)
            )
            # A bare "1. Aims" may well open one part after another.
            unique = label.word or label.position != (1,)
            if again and unique and block.top < typography.TOP_OF_PAGE and not block.listing:
                repeated.append(index)
            latest[label.scheme] = block
    return repeated


def _credits(callout: Block, block: Block) -> bool:
    """Whether it names who is quoted, or what a large figure counts."""
    near = (
        callout.page == block.page
        and 0 < block.top - callout.top < callout.height + 2 * callout.size
    )
    closes = callout.text.endswith(("”", '"', "»")) or len(callout.text) < 20
    minor = block.placed.size_ratio < typography.LARGER and not block.placed.over_prose
    return near and closes and minor and typography.is_callout(callout)


def _in_title_type(
    blocks: Sequence[Block], possible: Sequence[int], found: Sequence[bool]
) -> list[int]:
    """Blocks in a type that the document keeps for titles."""
    groups = collections.defaultdict(list)
    for index in possible:
        block = blocks[index]
        if typography.stands_out(block) and not block.placed.run_in:
            groups[block.face, block.all_caps, block.text.endswith((".", ",", ";"))].append(index)
    return [
        index
        for group in groups.values()
        if sum(found[index] for index in group) >= max(FEWEST, MOST * len(group))
        for index in group
        if blocks[index].placed.to_prose <= 1
        and blocks[index].placed.gap_above >= typography.SET_APART
    ]


def _in_series(
    blocks: Sequence[Block], possible: Sequence[int], found: Sequence[bool]
) -> list[int]:
    """Numbered blocks that count on from titles, or up to them."""
    numbered = [index for index in possible if numbering.parse(blocks[index].text)]
    groups = collections.defaultdict(list)
    for index, member in zip(
        numbered, series.of_titles([blocks[i] for i in numbered]), strict=True
    ):
        if member:
            groups[member.first, blocks[index].face].append(index)
    return [
        index
        for group in groups.values()
        if 2 * sum(found[index] for index in group) >= len(group)
        for index in group
    ]
