"""A data set from a user's module that has `documents(data, split)`."""

import dataclasses
import functools
from collections.abc import Iterator
from pathlib import Path

from etils import epath
from ml_collections import ConfigDict

from layoutlm_jax.data_pipelines import user_code
from layoutlm_jax.data_pipelines.chunk import Chunk, fingerprint
from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import absolute
from layoutlm_jax.readers.order import upright
from layoutlm_jax.readers.reorder import in_reading_order


def chunks(data: ConfigDict, split: str) -> list[Chunk]:
    """One chunk, built again when the module, the data section or a file in `data.dir` changes."""
    module = user_code.load(data.name, "data.name")
    if not hasattr(module, "documents"):
        raise LayoutLMError(
            f"data.name: {data.name} has no function documents(data, split). See docs/extending.md."
        )
    root = Path(str(absolute(data.dir)))
    below = sorted([root, *root.rglob("*")]) if data.dir else []
    files = [epath.Path(file) for file in (Path(module.__file__ or ""), *below) if file.is_file()]
    version = fingerprint(files, split, data.to_json(sort_keys=True))
    return [Chunk(split, version, functools.partial(_read, data.to_dict(), split))]


def _read(fields: dict, split: str) -> Iterator[Document]:
    data = ConfigDict(fields)
    for document in user_code.load(data.name, "data.name").documents(data, split) or ():
        if not isinstance(document, Document):
            raise LayoutLMError(
                f"{data.name}: documents() gave a {type(document).__name__}. "
                "Yield layoutlm_jax.Document(id, [page, ...])."
            )
        if data.word_order == "reading":
            pages = [upright(in_reading_order(page, document.id)) for page in document.pages]
            document = dataclasses.replace(document, pages=pages)
        yield document
