"""A document cut at its titles: each with its text and its pages."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence

from layoutlm_jax.titles.blocks import Block, Entry
from layoutlm_jax.titles.hyphens import Vocabulary
from layoutlm_jax.titles.table_rows import in_rows
from layoutlm_jax.titles.typography import is_page_mark


@dataclasses.dataclass
class Section:
    """`text` ends at the next title of any level, and `last_page` includes the subsections.

    What comes before the first title is a section of level 0, with an empty title.
    """

    title: str
    level: int
    page: int
    last_page: int
    parents: list[str]  # The titles above it, from the top.
    text: str = ""


def sections(blocks: Sequence[Block], entries: Mapping[Block, Entry]) -> list[Section]:
    """Paragraphs are parted by an empty line. A table has a line a row, and tabs between cells."""
    content = [block for block in blocks if block in entries or not is_page_mark(block)]
    if not content:
        return []
    vocabulary = Vocabulary(blocks)
    found = [Section("", 0, content[0].page, content[0].page, [])]
    bodies: list[list[Block]] = [[]]
    path = found[:]
    for block in content:
        if entry := entries.get(block):
            path = [above for above in path if 0 < above.level < entry.level]
            parents = [above.title for above in path]
            found.append(Section(entry.title, entry.level, entry.page, entry.page, parents))
            path.append(found[-1])
            bodies.append([])
        else:
            bodies[-1].append(block)
        for section in path:
            section.last_page = block.page
    for section, body in zip(found, bodies, strict=True):
        section.text = vocabulary.unbroken("".join(_pieces([*in_rows(body)])))
    return found if found[0].text else found[1:]


def _pieces(body: Sequence[Block]) -> Iterator[str]:
    for before, block in zip([None, *body], body, strict=False):
        if before:
            yield _between(before, block)
        after_title = before is None and block.lead is not None
        yield block.text.lstrip(" .:—–") if after_title else block.text


def _between(before: Block, block: Block) -> str:
    if before.placed.run_in:
        return ""
    same_page = before.page == block.page
    if same_page and before.placed.beside and block.placed.beside:
        return "\t" if block.left > before.left and block.top < before.bottom else "\n"
    if same_page and before.placed.in_table and block.placed.in_table:
        return "\n"
    # A sentence that goes on in the next column, or on the next page.
    unfinished = before.is_prose and not before.text.endswith((".", ":", ";", "?", "!"))
    goes_on = block.text[:1].islower() and block.text.split()[0].rstrip(".,;:").isalpha()
    return " " if unfinished and goes_on and not block.placed.beside else "\n\n"
