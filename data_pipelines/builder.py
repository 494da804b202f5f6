"""The TFDS builder that stores a chunk's pages as ArrayRecords. It needs no TensorFlow."""

import hashlib
import itertools
import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import tensorflow_datasets as tfds
from absl import logging

from layoutlm_jax.data_pipelines.chunk import Chunk
from layoutlm_jax.document import Document, Page, Span
from layoutlm_jax.files import cache_dir

# TFDS would otherwise look for this data set in Google's public bucket.
tfds.core.utils.gcs_utils._is_gcs_disabled = True
tfds.disable_progress_bar()
# It warns of every config that is not listed in advance, and ours are fingerprints.
logging.get_absl_logger().addFilter(lambda record: "custom data config" not in str(record.msg))

SPLIT = "pages"
_GROUPS_OF_SPANS = ("split_gold", "gold_rows", "gold_links")


class EmptyChunkError(Exception):
    """TFDS cannot store a split with no example."""


class PageRecords(tfds.core.GeneratorBasedBuilder):
    """One record a page, in the chunk's order, with a summary that spares reading them all."""

    VERSION = tfds.core.Version("2.0.0")

    def __init__(self, chunk: Chunk) -> None:
        self._chunk = chunk
        config = tfds.core.BuilderConfig(name=chunk.fingerprint)
        super().__init__(
            data_dir=cache_dir(),
            config=config,
            file_format="array_record",
        )

    def _info(self) -> tfds.core.DatasetInfo:
        # Words and spans are JSON: one string decodes many times faster than a list of them.
        features = {
            "page": tfds.features.Text(),
            "boxes": tfds.features.Tensor(shape=(None, 4), dtype=np.int32),
        }
        return tfds.core.DatasetInfo(
            builder=self,
            features=tfds.features.FeaturesDict(features),
            metadata=tfds.core.MetadataDict(),
            disable_shuffling=True,
        )

    def _split_generators(self, dl_manager: Any) -> dict[str, Any]:
        return {SPLIT: self._generate_examples()}

    def _generate_examples(self) -> Iterator[tuple[int, dict[str, Any]]]:
        groups: list[str] = []
        digest = hashlib.sha256()
        for document in self._chunk.read():
            for page in document.pages:
                example = to_example(document, page)
                yield len(groups), example
                groups.append(document.group or document.id)
                digest.update(example["page"].encode() + page.boxes.tobytes())
        if not groups:
            raise EmptyChunkError
        runs = [(group, len(list(run))) for group, run in itertools.groupby(groups)]
        self.info.metadata.update(groups=runs, digest=digest.hexdigest())


def to_example(document: Document, page: Page) -> dict[str, Any]:
    fields = {
        "id": document.id,
        "group": document.group,
        "words": page.words,
        "gold": [(s.label, int(s.start), int(s.end), 1.0, s.well_formed) for s in page.gold],
        "number": page.number,
        "width": float(page.width),
        "height": float(page.height),
        "repaired_boxes": page.repaired_boxes,
    }
    index = {span: number for number, span in enumerate(page.gold)}
    for name in _GROUPS_OF_SPANS:
        if groups := [group for group in getattr(page, name) if {*group} <= index.keys()]:
            fields[name] = [[index[span] for span in group] for group in groups]
    return {"page": json.dumps(fields, separators=(",", ":")), "boxes": page.boxes}


def from_example(example: Mapping[str, Any]) -> Document:
    fields = json.loads(example["page"])
    name, group, gold = fields.pop("id"), fields.pop("group"), fields.pop("gold")
    spans = [Span(*span) for span in gold]
    for each in _GROUPS_OF_SPANS:
        fields[each] = [[spans[index] for index in group] for group in fields.get(each, ())]
    page = Page(boxes=example["boxes"], gold=spans, **fields)
    return Document(name, [page], group)
