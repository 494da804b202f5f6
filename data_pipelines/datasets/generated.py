"""The built-in generator's payslips and invoices. Nothing is read or downloaded."""

import functools
import zlib
from collections.abc import Iterator

from ml_collections import ConfigDict

from layoutlm_jax.data_pipelines.chunk import Chunk, fingerprint
from layoutlm_jax.data_pipelines.synthetic import documents
from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError

CHUNK_DOCUMENTS = 2000
MAX_HELD_OUT = 200


def chunks(data: ConfigDict, split: str) -> list[Chunk]:
    """The split "train" has `data.documents`; any other a fifth as many, from other firms."""
    kinds = (data.kinds,) if isinstance(data.kinds, str) else tuple(data.kinds)
    for kind in kinds or ("",):
        documents.check_kind(kind)
    if data.documents < 1:
        raise LayoutLMError(f"data.documents is {data.documents}. Ask for at least one.")
    count = data.documents if split == "train" else min(max(data.documents // 5, 1), MAX_HELD_OUT)
    seed = zlib.crc32(split.encode())
    starts = range(0, count, CHUNK_DOCUMENTS)
    parts = [range(start, min(start + CHUNK_DOCUMENTS, count)) for start in starts]
    return [
        Chunk(
            f"{split}-{number:03}",
            fingerprint([], seed, part, kinds),
            functools.partial(_read, seed, part, kinds),
        )
        for number, part in enumerate(parts)
    ]


def _read(seed: int, part: range, kinds: tuple[str, ...]) -> Iterator[Document]:
    for position in part:
        index, turn = divmod(position, len(kinds))
        yield documents.generate(seed, index, kinds[turn])
