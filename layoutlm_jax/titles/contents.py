"""From a PDF to its outline: titles, nested by their numbering and their type."""

import logging
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike
from layoutlm_jax.readers import font_maps, pdf
from layoutlm_jax.titles import levels, ocr_sizes, typography
from layoutlm_jax.titles.blocks import Block
from layoutlm_jax.titles.context import in_context
from layoutlm_jax.titles.segmentation import page_blocks

log = logging.getLogger(__name__)

_BROKEN_WORD = re.compile(r"([^\W\d_]+)[-\u00ad\u2010] ([^\W\d_]+)")
# After these, a hyphen stands for a part left out, as in "short- and long-term".
_CONJUNCTIONS = {"and", "or", "to", "und", "oder", "bzw", "et", "ou", "en", "of", "y", "e", "o"}

# Whether each block is a title.
Detector = Callable[[Sequence[Block]], Sequence[bool]]


class Entry(NamedTuple):
    """A line of an outline. Levels and pages count from 1; `top` is in points down the page."""

    title: str
    level: int
    page: int
    top: float = 0.0


def read_blocks(path: PathLike) -> list[Block]:
    """The blocks of a PDF's text layer, in reading order and with their context."""
    blocks: list[Block] = []
    unread = []
    for page in ocr_sizes.evened(list(pdf.read_pages(path))):
        found = [] if font_maps.is_garbled(page) else page_blocks(page)
        blocks += found
        if not found:
            unread.append(page.number)
    advice = "For a scan or a garbled text layer, run it through an OCR program such as OCRmyPDF."
    if not blocks:
        raise LayoutLMError(f"{path} has no readable text, which titles are found by. {advice}")
    if unread:
        log.warning(
            "%s: no readable text on %d page(s), first on page %d. %s",
            path,
            len(unread),
            unread[0],
            advice,
        )
    return in_context(blocks)


def by_typography(blocks: Sequence[Block]) -> list[bool]:
    return [typography.is_title(block) for block in blocks]


def outline(blocks: Sequence[Block], detect: Detector = by_typography) -> list[Entry]:
    """The outline of one document's blocks."""
    candidates = [block for block in blocks if not typography.is_furniture(block)]
    titles = [block for block, found in zip(candidates, detect(candidates), strict=True) if found]
    nested = levels.nest(titles, blocks)
    words = {word.strip(".,;:()").casefold() for block in blocks for word in block.text.split()}
    return [
        Entry(_unbroken(block, words), level, block.page, block.top)
        for block, level in zip(titles, nested, strict=True)
    ]


def _unbroken(block: Block, words: set[str]) -> str:
    """The text with words whole that a line's end broke. The document's `words` tell a compound."""

    def joined(match: re.Match) -> str:
        first, second = match.groups()
        if second.casefold() in _CONJUNCTIONS and (first + second).casefold() not in words:
            return match[0]
        if (first + second).casefold() in words:
            return first + second
        compound = f"{first}-{second}".casefold() in words or first.casefold() in words
        return f"{first}-{second}" if compound or second.istitle() else first + second

    return _BROKEN_WORD.sub(joined, block.text) if block.lines > 1 else block.text


def as_markdown(entries: Sequence[Entry]) -> str:
    """A nested list."""
    return "\n".join(
        f"{'  ' * (entry.level - 1)}- {_as_text(entry.title)} (page {entry.page})"
        for entry in entries
    )


def _as_text(title: str) -> str:
    """Escapes Markdown's marks, and a leading "1." or "-", which would open a list of its own."""
    escaped = re.sub(r"[\\`*_\[\]<>#~|]|&(?=#?\w+;)", r"\\\g<0>", title)
    return re.sub(r"^(\d*)([.)+-] )", r"\1\\\2", escaped)
