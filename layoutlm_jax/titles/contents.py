"""From a document's blocks to its outline."""

import itertools
from collections.abc import Callable, Sequence

from layoutlm_jax.titles import levels, typography
from layoutlm_jax.titles.blocks import Block, Entry
from layoutlm_jax.titles.detection import by_evidence
from layoutlm_jax.titles.hyphens import Vocabulary

# Whether each block is a title.
Detector = Callable[[Sequence[Block]], Sequence[bool]]


def outline(blocks: Sequence[Block], detect: Detector = by_evidence) -> list[Entry]:
    return list(entries(blocks, detect).values())


def entries(blocks: Sequence[Block], detect: Detector = by_evidence) -> dict[Block, Entry]:
    """The entry of each block that is a title."""
    found, vocabulary = titles(blocks, detect), Vocabulary(blocks)
    texts = (vocabulary.unbroken(block.text) if block.lines > 1 else block.text for block in found)
    return {
        block: Entry(text, level, block.page, block.top)
        for block, text, level in zip(found, texts, levels.nest(found, blocks), strict=True)
    }


def titles(blocks: Sequence[Block], detect: Detector = by_evidence) -> list[Block]:
    candidates = [block for block in blocks if not typography.is_furniture(block)]
    return list(itertools.compress(candidates, detect(candidates)))
