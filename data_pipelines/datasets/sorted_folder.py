"""Documents sorted into one subfolder for each kind, in `data.dir` or in each split's folder.

A page's kind is stored as one gold span over all of its words.
"""

import dataclasses
import functools
import logging
from collections.abc import Iterator

from ml_collections import ConfigDict

from layoutlm_jax.data_pipelines.chunk import Chunk, fingerprint
from layoutlm_jax.data_pipelines.datasets import folder
from layoutlm_jax.document import Document, Span
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.readers import formats

_warn_once = functools.cache(logging.getLogger(__name__).warning)


def chunks(data: ConfigDict, split: str) -> list[Chunk]:
    if data.first_pages < 0:
        raise LayoutLMError(f"data.first_pages is {data.first_pages}. Give a count, or 0 for all.")
    if (root := folder.split_folder(data, split)) is None:
        return []
    every = formats.find_files([root])
    files = [file for file in every if file.parent != root]
    kinds = {file.relative_to(root).parts[0] for file in files}
    if split == data.train_split and len(kinds) < 2:
        raise LayoutLMError(
            f"{root} has documents in {len(kinds)} subfolder(s). Sort them into one for each kind, "
            "such as invoice/ and payslip/."
        )
    if len(files) < len(every):
        _warn_once(f"Left out {len(every) - len(files)} files of {root} that are in no subfolder.")
    return [
        Chunk(
            chunk.name,
            fingerprint([], chunk.fingerprint, data.first_pages),
            functools.partial(_read, chunk, data.first_pages),
        )
        for chunk in folder.file_chunks(data, files, root)
    ]


def stratum(group: str) -> str:
    """Each kind gives its own share to the validation part."""
    return group.partition("/")[0]


def _read(chunk: Chunk, first_pages: int) -> Iterator[Document]:
    for document in chunk.read():
        kind, within, *_ = document.id.split("/")
        pages = [
            dataclasses.replace(page, gold=[Span(kind, 0, len(page.words))])
            for page in document.pages_with_text(first_pages)
        ]
        group = within if document.group == kind else document.group
        yield Document(document.id, pages, f"{kind}/{group}")
