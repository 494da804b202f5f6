"""Outlines and sections as Markdown, in which a document's own marks stay text."""

import re
from collections.abc import Iterator, Sequence

from layoutlm_jax.titles.blocks import Entry
from layoutlm_jax.titles.sections import Section

DEEPEST_HEADING = 6


def of_outline(entries: Sequence[Entry]) -> str:
    """A nested list."""
    return "\n".join(
        f"{'  ' * (entry.level - 1)}- {_as_text(entry.title)} (page {entry.page})"
        for entry in entries
    )


def of_sections(sections: Sequence[Section]) -> str:
    """Headings and paragraphs. A comment under each heading gives its pages."""
    return "\n\n".join(part for section in sections for part in _parts(section))


def _parts(section: Section) -> Iterator[str]:
    if section.level:
        yield f"{'#' * min(section.level, DEEPEST_HEADING)} {_as_text(section.title)}"
    one = section.page == section.last_page
    yield (
        f"<!-- page {section.page} -->"
        if one
        else f"<!-- pages {section.page}-{section.last_page} -->"
    )
    for paragraph in filter(None, section.text.split("\n\n")):
        rows = (" | ".join(map(_as_text, row.split("\t"))) for row in paragraph.split("\n"))
        yield "  \n".join(rows)


def _as_text(text: str) -> str:
    """Escapes Markdown's marks, and a leading "1.", "-" or "=", which would open a list or rule."""
    escaped = re.sub(r"[\\`*_\[\]<>#~|]|&(?=#?\w+;)", r"\\\g<0>", text)
    return re.sub(r"^(\d*)([.)+](?= |$)|(?<!\d)[-=](?![\w$€£]))", r"\1\\\2", escaped)
