"""A folder of the user's own files, of any kind that `layoutlm_jax.read` takes.

Split NAME is the subfolder NAME. A folder with no training subfolder is all training data.
"""

import functools
import logging
import os
import zlib
from collections.abc import Iterator, Sequence

from etils import epath
from ml_collections import ConfigDict

from layoutlm_jax.data_pipelines.chunk import Chunk, fingerprint
from layoutlm_jax.data_pipelines.file_entries import Entry, entries
from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import absolute, is_remote
from layoutlm_jax.readers import formats, limits, order

log = logging.getLogger(__name__)
_warn_once = functools.cache(log.warning)  # A run lists its files several times.

MAX_CHUNK_FILES = 256


def chunks(data: ConfigDict, split: str) -> list[Chunk]:
    folder = split_folder(data, split)
    if folder is None:
        return []
    files = formats.find_files([folder])
    if not files and split == data.train_split:
        raise LayoutLMError(
            f"{folder} holds no documents ({', '.join(formats.SUFFIXES)}). Check data.dir."
        )
    if "outside_label" in data:
        files = _without_originals(files)
    return file_chunks(data, files, folder)


def split_folder(data: ConfigDict, split: str) -> epath.Path | None:
    """The folder that holds a split, if there is one."""
    root = absolute(data.dir)
    if not data.dir or not root.is_dir():
        raise LayoutLMError(
            f'data.dir is "{data.dir}", which is not a folder. Pass --config.data.dir=FOLDER.'
        )

    def subfolder(name: str) -> epath.Path | None:
        spellings = (root / spelling for spelling in (name, name.title(), name.upper()))
        return next((path for path in spellings if path.is_dir()), None)

    if subfolder(data.train_split):
        cutting = [
            f"data.{name}" for name in ("validation_share", "validation_groups") if data[name]
        ]
        if cutting and (unused := subfolder("validation")):
            _warn_once(
                f"{unused} is not read: the validation part is cut out of the training split. To "
                f"score that folder, turn off {' and '.join(cutting)}, and set "
                "data.eval_split=validation."
            )
        return subfolder(split)
    # Training on the whole folder would take in the test pages.
    if other := subfolder("train") or (data.eval_split and subfolder(data.eval_split)):
        raise LayoutLMError(
            f"{root} has the split {other.name}, but no folder {data.train_split} to train on. "
            "Name the training pages' folder with --config.data.train_split=NAME."
        )
    return root if split == data.train_split else None


def file_chunks(data: ConfigDict, files: Sequence[epath.Path], folder: epath.Path) -> list[Chunk]:
    """Chunks of `files`, which lie below `folder`. A document's id is its path from there."""
    options = {
        "language": data.language,
        "word_order": data.word_order,
        "outside_label": data.get("outside_label", "other"),
    }
    # A lost labelled page changes the scores. A lost page of a pre-training corpus does not.
    skip_bad = "outside_label" not in data
    result: list[Chunk] = []
    for batch in _batches(entries(files, folder, data.group_pattern)):
        # A link to nowhere is reported when it is read, like any other bad file.
        present = (entry.path for entry in batch if is_remote(entry.path) or entry.path.exists())
        version = fingerprint(present, batch, options, skip_bad)
        read = functools.partial(_read, batch, options, skip_bad)
        result.append(Chunk(f"files-{len(result):05d}", version, read))
    return result


def _without_originals(files: list[epath.Path]) -> list[epath.Path]:
    """Leaves out a scan that lies beside its labelled page, which would teach "no fields here"."""
    labelled = {file.stem for file in files if file.suffix.lower() == ".json"}
    kept = [
        file
        for file in files
        if file.suffix.lower() == ".json" or not labelled & {file.stem, file.name}
    ]
    if len(kept) < len(files):
        log.info("Left out %d files that have a JSON page of their name.", len(files) - len(kept))
    return kept


def _batches(all_entries: list[Entry]) -> Iterator[list[Entry]]:
    """Cuts where a name's hash says so: one more file then changes one chunk, not all after it."""
    batch: list[Entry] = []
    for entry in all_entries:
        batch.append(entry)
        if len(batch) == MAX_CHUNK_FILES or zlib.crc32(os.fsencode(entry.id)) % 100 == 0:
            yield batch
            batch = []
    if batch:
        yield batch


def _read(batch: list[Entry], options: dict[str, str], skip_bad: bool) -> Iterator[Document]:
    for entry in batch:
        try:
            document = formats.read(entry.path, **options)
        except LayoutLMError as error:
            stray = isinstance(error, limits.UnknownFormatError)
            if isinstance(error, limits.SetupError) or not (skip_bad or stray):
                raise
            log.warning("Skipped %s", error)
        else:
            turn = options["word_order"] == "reading"
            pages = [order.upright(page) if turn else page for page in document.pages]
            yield Document(entry.id, pages, entry.group)
