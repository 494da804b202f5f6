"""A PDF's bookmarks: read, matched with what the pages say, and written into a copy."""

import collections
import difflib
import io
import logging
from collections.abc import Sequence

import pypdf

from layoutlm_jax import files
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.readers import limits, pdf
from layoutlm_jax.titles.blocks import Entry, letters

log = logging.getLogger(__name__)

# Bookmarks are typed by hand, so they drop words and have slips.
MIN_LIKENESS = 0.8


def read(path: files.PathLike) -> list[Entry]:
    """The bookmarks that lead to a page of this file."""
    with pdf.opened(path) as document:
        targets = [(bookmark, bookmark.get_dest()) for bookmark in document.get_toc()]
        return [
            Entry(bookmark.get_title().strip(), bookmark.level + 1, index + 1)
            for bookmark, target in targets
            if target and (index := target.get_index()) is not None
        ]


def match(bookmarks: Sequence[Entry], texts: Sequence[tuple[int, str]]) -> dict[int, int]:
    """Pairs bookmarks with (page, text) items by index: one to one, on their page, best first."""
    on_page = collections.defaultdict(list)
    for index, (page, text) in enumerate(texts):
        on_page[page].append((index, letters(text)))
    candidates = sorted(
        (-likeness, number, index)
        for number, bookmark in enumerate(bookmarks)
        for index, text in on_page[bookmark.page]
        if (likeness := _likeness(letters(bookmark.title), text)) >= MIN_LIKENESS
    )
    pairs: dict[int, int] = {}
    taken = set()
    for _, number, index in candidates:
        if number not in pairs and index not in taken:
            pairs[number] = index
            taken.add(index)
    return pairs


def _likeness(first: str, second: str) -> float:
    matcher = difflib.SequenceMatcher(None, first, second, autojunk=False)
    return matcher.ratio() if first and matcher.real_quick_ratio() >= MIN_LIKENESS else 0.0


def write(source: files.PathLike, entries: Sequence[Entry], target: files.PathLike) -> None:
    """Saves a copy of `source` whose bookmarks are these entries, and no others."""
    content = io.BytesIO()
    try:
        original = pypdf.PdfReader(io.BytesIO(limits.read_bytes(source)))
        if original.is_encrypted:
            log.warning("%s is encrypted. Its copy is not, and has no restrictions.", source)
        copy = pypdf.PdfWriter(clone_from=original)
        copy.root_object.pop("/Outlines", None)
        parents: list = [None]
        for entry in entries:
            page = copy.pages[entry.page - 1]
            top = None if page.rotation else float(page.cropbox.top) - entry.top
            item = copy.add_outline_item(
                title=entry.title,
                page_number=page,
                parent=parents[entry.level - 1],
                fit=pypdf.generic.Fit.xyz(top=top),
            )
            parents[entry.level :] = [item]
        copy.page_mode = "/UseOutlines"
        copy.write(content)
    except (pypdf.errors.PyPdfError, pypdf.errors.DependencyError) as error:
        raise LayoutLMError(
            f"{source} cannot be copied: {error}. Save it again from a PDF viewer, and use that."
        ) from error
    files.write_file(target, content.getvalue())
