"""Titles that are set in several blocks, such as a chapter's number above its name."""

import dataclasses
from collections.abc import Sequence

from layoutlm_jax.titles import numbering, typography
from layoutlm_jax.titles.blocks import Block

# What follows these is as often their first section as their name.
_STAND_ALONE = {"part", "exhibit"}


def with_labels_joined(blocks: Sequence[Block]) -> list[Block]:
    result: list[Block] = []
    for block in blocks:
        if result and _labels(result[-1], block):
            result[-1] = joined([result[-1], block])
        else:
            result.append(block)
    return result


def _labels(first: Block, second: Block) -> bool:
    label = numbering.of_title(first.text) if len(first.text) < 20 else None
    if not label or first.text[label.end :].strip(" .:-–—") or label.word in _STAND_ALONE:
        return False
    if first.placed.in_contents or not adjoin(first, second) or numbering.of_title(second.text):
        return False
    # A large figure above a small caption is a statistic.
    display = min(first.placed.size_ratio, second.placed.size_ratio) >= typography.DISPLAY
    if not (display or typography.names_division(first)):
        return False
    alone = second.placed._replace(in_table=False, gap_above=1, indent=0)
    is_title = typography.is_title(dataclasses.replace(second, context=alone))
    belongs = display or second.style == first.style or second.size > first.size
    return is_title and not second.placed.run_in and (belongs or second.top < first.bottom)


def adjoin(first: Block, second: Block) -> bool:
    gap = second.top - first.bottom
    near = -first.height - second.height < gap < 3 * max(first.size, second.size)
    running = first.placed.running or second.placed.running
    return near and first.page == second.page and not running


def joined(pieces: Sequence[Block]) -> Block:
    """One title, which is set like the longest piece."""
    if len(pieces) == 1:
        return pieces[0]
    main = max(
        pieces, key=lambda piece: (piece is not pieces[0] or len(piece.text) > 19, len(piece.text))
    )
    tagged = max(pieces, key=lambda piece: (piece.look.tag > 0, piece is main))
    return dataclasses.replace(
        main,
        text=" ".join(piece.text for piece in pieces),
        top=min(piece.top for piece in pieces),
        bottom=max(piece.bottom for piece in pieces),
        lines=min(sum(piece.lines for piece in pieces), typography.MAX_LINES),
        look=main.look._replace(tag=tagged.look.tag),
        context=main.placed._replace(gap_above=pieces[0].placed.gap_above, in_table=False),
    )
