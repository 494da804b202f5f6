"""The outline of a PDF."""

import logging

from layoutlm_jax import files
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.titles import bookmarks, contents
from layoutlm_jax.titles.saved import TitleModel

log = logging.getLogger(__name__)


def outline(file: str, model: str | None, copy: str | None) -> list[contents.Entry]:
    """With `copy`, also writes the PDF there, with the outline as its bookmarks."""
    if copy and files.absolute(copy) == files.absolute(file):
        raise LayoutLMError(f"--bookmarks would overwrite {file}. Name a new file for the copy.")
    detect = TitleModel.load(model).detect if model else contents.by_typography
    entries = contents.outline(contents.read_blocks(file), detect)
    if not entries:
        log.warning("%s: found no titles.", file)
    if copy:
        bookmarks.write(file, entries, copy)
    return entries
