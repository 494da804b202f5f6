"""The outline of a document, and its sections."""

import logging

from layoutlm_jax import files
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.titles import bookmarks, contents, detection, reading
from layoutlm_jax.titles.blocks import Block, Entry
from layoutlm_jax.titles.saved import TitleModel

log = logging.getLogger(__name__)


def outline(
    file: str, model: str | None, copy: str | None, language: str
) -> tuple[list[Block], dict[Block, Entry]]:
    """The blocks, and the entries of those that are titles.

    With `copy`, also writes the PDF there, with the outline as its bookmarks.
    """
    if copy and files.absolute(copy) == files.absolute(file):
        raise LayoutLMError(f"--bookmarks would overwrite {file}. Name a new file for the copy.")
    if copy and not reading.is_pdf(file):
        raise LayoutLMError(
            f"{file} is no PDF, so it cannot take bookmarks. Leave out --bookmarks."
        )
    detect = TitleModel.load(model).detect if model else detection.by_evidence
    blocks = reading.read_blocks(file, language)
    entries = contents.entries(blocks, detect)
    if not entries:
        log.warning("%s: found no titles.", file)
    if copy:
        bookmarks.write(file, list(entries.values()), copy)
    return blocks, entries
