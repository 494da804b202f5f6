"""Any supported file as a Document."""

import json
import os
from collections.abc import Iterable, Iterator

from etils import epath

from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike
from layoutlm_jax.readers import limits, page_json, pdf
from layoutlm_jax.readers.order import in_reading_order

SUFFIXES = (".pdf", ".json")


def read(
    path: PathLike,
    *,
    language: str = "eng",
    word_order: str = "reading",
    outside_label: str = "other",
) -> Document:
    """Reads a PDF or a page's JSON. The document's id is `path`."""
    name = os.fspath(path)
    with limits.naming(name):
        if name.lower().endswith(".pdf"):
            pages = list(pdf.read_pages(path))
        else:
            try:
                content = json.loads(limits.read_bytes(path))
            except ValueError as error:
                raise LayoutLMError(f"not valid JSON: {error}.") from error
            pages = list(page_json.parse(content, name, outside_label).pages)
    if word_order == "reading":
        pages = [in_reading_order(page, name) for page in pages]
    return Document(name, pages)


def find_files(paths: Iterable[PathLike]) -> list[epath.Path]:
    """Each named file, and the documents in each named folder and below it, sorted by name."""
    found: list[epath.Path] = []
    for path in map(epath.Path, paths):
        found += _documents_below(path) if path.is_dir() else [path]
    return list(dict.fromkeys(found))


def _documents_below(folder: epath.Path) -> Iterator[epath.Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from _documents_below(path)
        elif path.suffix.lower() in SUFFIXES:
            yield path
