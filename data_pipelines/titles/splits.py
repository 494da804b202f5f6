"""Which blocks a title model trains on, and which are held out."""

import collections
import hashlib
from collections.abc import Sequence

import numpy as np
from etils import epath
from ml_collections import ConfigDict

from layoutlm_jax import files
from layoutlm_jax.data_pipelines.titles import bookmarked, tables
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.titles.blocks import Block

FOLDS = 5


def find(data: ConfigDict, split: str) -> epath.Path | None:
    """The split's table or folder. PDFs for training may also lie in `data.dir` itself."""
    folder = files.absolute(data.dir)
    if data.labels not in ("table", "bookmarks"):
        raise LayoutLMError(f'data.labels is {data.labels!r}. Choose "table" or "bookmarks".')
    if not folder.is_dir():
        holds = "train.csv" if data.labels == "table" else "PDFs with bookmarks"
        raise LayoutLMError(
            f"There is no folder {data.dir}. Set --config.data.dir to one with {holds}."
        )
    paths = {path.name.casefold(): path for path in folder.iterdir()}
    suffixes = (".csv", ".tsv", ".txt", ".xlsx") if data.labels == "table" else ("",)
    names = [f"{split}{suffix}".casefold() for suffix in suffixes]
    found = next((paths[name] for name in names if name in paths), None)
    if found is None and data.labels == "bookmarks" and split == data.train_split:
        if data.eval_split in paths:
            raise LayoutLMError(
                f"{folder} has {data.eval_split}/, so put the other PDFs in {split}/."
            )
        return folder
    return found


def load(data: ConfigDict, split: str) -> list[Block]:
    path = find(data, split)
    if path is None:
        has_pdfs = any(file.suffix.lower() == ".pdf" for file in files.absolute(data.dir).iterdir())
        if data.labels == "table" and split == data.train_split and has_pdfs:
            raise LayoutLMError(
                f"{data.dir} has PDFs and no {split}.csv. To train on their bookmarks, use "
                "--config=titles_from_pdfs."
            )
        wanted = f"{split}.csv or {split}.tsv" if data.labels == "table" else f"folder {split}"
        raise LayoutLMError(f"{data.dir} has no {wanted}. Add it, or choose another split.")
    if data.labels == "bookmarks":
        return bookmarked.read_folder(path)
    if split == data.train_split:
        return tables.read(path, data.encoding)
    return tables.read(path, data.eval_encoding or data.encoding, "--config.data.eval_encoding")


def folds(blocks: Sequence[Block], count: int = FOLDS) -> np.ndarray:
    """Each block's fold. A document stays together, if there are several.

    The run's seed plays no part, so that all seeds and models are scored on the same blocks.
    """
    several = len({block.document for block in blocks}) > 1
    groups = [block.document if several else block.id for block in blocks]
    sizes, totals, fold_of = collections.Counter(groups), [0] * count, {}
    for group in sorted(sizes, key=lambda group: hashlib.sha256(ascii(group).encode()).digest()):
        fold_of[group] = totals.index(min(totals))
        totals[fold_of[group]] += sizes[group]
    return np.array([fold_of[group] for group in groups])


def hold_out(blocks: Sequence[Block], share: float) -> tuple[list[Block], list[Block]]:
    """The blocks to train on, and about `share` of them for validation."""
    if not 0 <= share <= 0.5:
        raise LayoutLMError(f"data.validation_share is {share}. Choose one from 0 to 0.5.")
    held = (
        folds(blocks, round(1 / max(share, 0.001))) == 0 if share else np.zeros(len(blocks), bool)
    )
    return select(blocks, ~held), select(blocks, held)


def select(blocks: Sequence[Block], chosen: np.ndarray) -> list[Block]:
    return [blocks[index] for index in np.flatnonzero(chosen).tolist()]
