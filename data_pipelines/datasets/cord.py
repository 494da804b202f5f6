"""CORD (Park et al., 2019): receipts, whose menu items are rows.

Only each word's text and box are read. Its `row_id`, `is_key` and place in the file are
annotations, so the words are put in our own reading order.
"""

import collections
import functools
from collections.abc import Iterator, Sequence
from typing import Any

from etils import epath
from ml_collections import ConfigDict

from layoutlm_jax.data_pipelines.chunk import Chunk, fingerprint
from layoutlm_jax.document import Document, Page, Span
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import absolute, read_json
from layoutlm_jax.readers.order import reading_order, upright
from layoutlm_jax.readers.reorder import reordered


def chunks(data: ConfigDict, split: str) -> list[Chunk]:
    if data.word_order != "reading":
        raise LayoutLMError("CORD's own order gives the answer away. Set data.word_order=reading.")
    folder = absolute(data.dir) / split / "json"
    if not folder.is_dir():
        raise LayoutLMError(
            f"{folder} is missing. The splits are train, dev and test. Get them from "
            "https://github.com/clovaai/cord, and pass --config.data.dir=FOLDER."
        )
    receipts = sorted(folder.glob("[!.]*.json"))
    return [Chunk(split, fingerprint(receipts), functools.partial(_read, receipts))]


def _read(receipts: Sequence[epath.Path]) -> Iterator[Document]:
    for receipt in receipts:
        content = read_json(receipt)
        try:
            page = _page(content)
        except (LayoutLMError, KeyError, TypeError, AttributeError) as error:
            raise LayoutLMError(f"{receipt} is not a CORD annotation: {error}") from error
        yield Document(receipt.stem, [upright(reordered(page, reading_order(page)))])


def _page(receipt: dict[str, Any]) -> Page:
    words: list[dict[str, Any]] = []
    spans, rows = [], collections.defaultdict(list)
    for entity in receipt["valid_line"]:
        if written := [word for word in entity["words"] if word["text"].strip()]:
            spans.append(Span(entity["category"], len(words), len(words) + len(written)))
            words += written
            if entity["category"].startswith("menu."):
                rows[entity["group_id"]].append(spans[-1])
    size = receipt["meta"]["image_size"]
    return Page.from_pixels(
        [word["text"] for word in words],
        [_box(word["quad"]) for word in words],
        size["width"],
        size["height"],
        gold=spans,
        gold_rows=list(rows.values()),
    )


def _box(quad: dict[str, float]) -> list[float]:
    return [edge(quad[f"{axis}{n}"] for n in "1234") for edge in (min, max) for axis in "xy"]
