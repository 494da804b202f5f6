"""PDFs as training data, with their bookmarks for labels."""

import dataclasses
import logging
import os
from collections.abc import Sequence

from etils import epath

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.readers.formats import find_files
from layoutlm_jax.titles import bookmarks, detection, reading, typography
from layoutlm_jax.titles.blocks import Block, Entry

log = logging.getLogger(__name__)

# Bookmarks count as complete if they cover this share of what looks like a title.
COMPLETE = 0.8


def read_folder(folder: epath.Path) -> list[Block]:
    """The blocks of every PDF that has bookmarks. The other files are named and passed over."""
    blocks: list[Block] = []
    for path in find_files([folder]):
        if path.suffix.lower() != ".pdf":
            continue
        try:
            marks = bookmarks.read(path)
            name = os.path.relpath(path, folder)
            labelled = label(reading.read_blocks(path), marks, name) if marks else []
        except LayoutLMError as error:
            log.warning("Skipping %s", error)
            continue
        found = sum(bool(block.is_title) for block in labelled)
        if found:
            log.info("%s: %d of %d bookmarks are on their pages.", path, found, len(marks))
            blocks += labelled
        else:
            log.warning("Skipping %s: it has no bookmark that names a line of its page.", path)
    if not blocks:
        raise LayoutLMError(
            f"{folder} has no PDF with usable bookmarks. Set data.dir to a folder that has."
        )
    return blocks


def label(blocks: Sequence[Block], marks: Sequence[Entry], document: str) -> list[Block]:
    """The blocks that `toc` would ask a model about.

    Most PDFs bookmark only their upper levels. There, a block that looks like a title and has no
    bookmark is `in_doubt`, so that a model does not learn to overlook subheadings.
    """
    blocks = [block for block in blocks if not typography.is_furniture(block)]
    marked = set(bookmarks.match(marks, [(block.page, block.text) for block in blocks]).values())
    likely = {index for index, found in enumerate(detection.by_evidence(blocks)) if found}
    doubted = likely - marked
    if len(likely & marked) >= COMPLETE * len(likely):
        # Even full bookmarks tend to stop before the exhibits.
        doubted = {index for index in doubted if typography.names_division(blocks[index])}
    return [
        dataclasses.replace(
            block,
            id=f"{document}__{index}",
            document=document,
            is_title=index in marked,
            in_doubt=index in doubted,
        )
        for index, block in enumerate(blocks)
    ]
