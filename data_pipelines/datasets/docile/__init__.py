"""DocILE, from a folder or from zips. With $DOCILE_TOKEN, what is missing is downloaded.

The split "unlabeled" is the unlabelled set. Any other split is listed in SPLIT.json.
"""

import contextlib
import functools
import gc
import logging
from collections.abc import Iterator, Sequence

from etils import epath
from ml_collections import ConfigDict

from layoutlm_jax.data_pipelines.chunk import Chunk, fingerprint
from layoutlm_jax.data_pipelines.datasets.docile import fields, published
from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import absolute
from layoutlm_jax.readers import docile_ocr, docile_store
from layoutlm_jax.readers.docile_store import Store, open_store
from layoutlm_jax.readers.reorder import in_reading_order

log = logging.getLogger(__name__)

LABELS = fields.LABELS
UNLABELED = "unlabeled"
LABELED_CHUNK_DOCUMENTS = 1000

_HOW_TO_GET_IT = (
    "Ask for a free token at https://docile.rossum.ai and set DOCILE_TOKEN; this command then "
    "downloads what it needs. If you have DocILE already, pass --config.data.dir=FOLDER."
)
_MEANWHILE = (
    "Meanwhile, pre-train on your own documents with --config=pretrain_folder "
    "--config.data.dir=FOLDER, or on generated ones with --config=quickstart_pretrain."
)


def chunks(data: ConfigDict, split: str) -> list[Chunk]:
    if not data.dir:
        raise LayoutLMError("data.dir is empty. Pass --config.data.dir=FOLDER.")
    root = absolute(data.dir)
    if split == UNLABELED:
        return _unlabeled_chunks(root, data.chunks, data.word_order)
    path = docile_store.find_split(root, split)
    if path is None and split in published.LABELED_SPLITS and _may_download(root):
        published.fetch_labeled(root)
        path = docile_store.find_split(root, split)
    if path is None:
        raise _missing_split(root, split)
    return list(_listed_chunks(path, split, data.word_order))


def _listed_chunks(path: epath.Path, split: str, word_order: str) -> Iterator[Chunk]:
    with open_store(path) as store:
        ids = store.ids(split)
        ocr, annotations = store.versions("ocr"), store.versions("annotations")
    for number, part in enumerate(_cut(ids, LABELED_CHUNK_DOCUMENTS)):
        versions = [(id_, ocr.get(id_), annotations.get(id_)) for id_ in part]
        yield Chunk(
            f"{split}-{number:03}",
            fingerprint([], str(path), versions, word_order),
            functools.partial(_read, path, word_order, part, annotated=bool(annotations)),
        )


def _unlabeled_chunks(root: epath.Path, count: int, word_order: str) -> list[Chunk]:
    if not 0 <= count <= published.UNLABELED_CHUNKS:
        raise LayoutLMError(
            f"data.chunks is {count}. Choose 1 to {published.UNLABELED_CHUNKS}, or 0 for all."
        )
    found = _zipped_chunks(root, word_order) | _unzipped_chunks(root, word_order)
    if _may_download(root):
        return [
            found.get(number) or _published_chunk(root, number, word_order)
            for number in range(count or published.UNLABELED_CHUNKS)
        ]
    if not found:
        raise _missing_split(root, UNLABELED)
    if count > len(found):
        raise LayoutLMError(
            f"data.chunks is {count}, but {root} holds {len(found)} unlabelled chunk(s). "
            f"Pass --config.data.chunks={len(found)}, or get the rest. {_HOW_TO_GET_IT}"
        )
    if not count and len(found) < published.UNLABELED_CHUNKS:
        log.info("%s holds %d of DocILE's %d chunks.", root, len(found), published.UNLABELED_CHUNKS)
    return [found[number] for number in sorted(found)][: count or None]


def _published_chunk(root: epath.Path, number: int, word_order: str) -> Chunk:
    """Fetched by whichever job prepares it. Its name says it all, before that and after."""
    archive = published.chunk_archive(root, number)
    read = functools.partial(_fetch_and_read, archive, word_order)
    return Chunk(_chunk_name(number), fingerprint([], str(archive), word_order), read)


def _zipped_chunks(root: epath.Path, word_order: str) -> dict[int, Chunk]:
    found: dict[int, Chunk] = {}
    for archive in docile_store.archives(root):
        number = published.chunk_number(archive.stem)
        if number is None or number in found:
            continue
        if archive == published.chunk_archive(root, number):
            found[number] = _published_chunk(root, number, word_order)
        else:
            read = functools.partial(_read, archive, word_order)
            found[number] = Chunk(_chunk_name(number), fingerprint([archive], word_order), read)
    return found


def _unzipped_chunks(root: epath.Path, word_order: str) -> dict[int, Chunk]:
    """Chunks unzipped into one folder share its ocr/, so only the indexes tell them apart."""
    if not root.is_dir():
        return {}
    with open_store(root) as store:
        indexes = store.versions("")
        numbers = {name: published.chunk_number(name) for name in sorted(indexes)}
        parts = {number: store.ids(name) for name, number in numbers.items() if number is not None}
        if not parts and UNLABELED in indexes:
            parts = dict(enumerate(_cut(store.ids(UNLABELED), docile_store.DOCUMENTS_PER_CHUNK)))
        ocr = store.versions("ocr") if parts else {}
    found = {}
    for number, ids in parts.items():
        present = {id_: ocr[id_] for id_ in ids if id_ in ocr}
        if not present:
            continue
        name = _chunk_name(number)
        if missing := len(ids) - len(present):
            log.warning(
                "Skipped %d document(s) of %s, with no file in %s/ocr.", missing, name, root
            )
        read = functools.partial(_read, root, word_order, list(present))
        found[number] = Chunk(name, fingerprint([], str(root), present, word_order), read)
    return found


def _fetch_and_read(archive: epath.Path, word_order: str) -> Iterator[Document]:
    published.fetch(archive)
    yield from _read(archive, word_order)


def _read(
    path: epath.Path, word_order: str, ids: Sequence[str] | None = None, *, annotated: bool = False
) -> Iterator[Document]:
    """The documents with these ids or, with none, all that have OCR."""
    with open_store(path) as store:
        for id_ in sorted(store.versions("ocr")) if ids is None else ids:
            try:
                document = _document(store, id_, word_order, annotated)
            except LayoutLMError as error:
                log.warning("Skipped document %s: %s", id_, error)
            else:
                yield document


@contextlib.contextmanager
def _no_collection() -> Iterator[None]:
    """An OCR file is many small lists with no cycles, and the collector would go over each."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_no_collection()
def _document(store: Store, id_: str, word_order: str, annotated: bool) -> Document:
    name = f"ocr/{id_}.json"
    pages = docile_ocr.parse(store.load(name), f"{store.path}/{name}").pages
    if word_order == "reading":
        pages = [in_reading_order(page) for page in pages]
    if not annotated:
        return Document(id_, pages, group=id_)
    name = f"annotations/{id_}.json"
    gold, cluster = fields.parse(store.load(name), len(pages), f"{store.path}/{name}")
    return Document(id_, [fields.with_gold(page, gold) for page in pages], group=cluster or id_)


def _missing_split(root: epath.Path, split: str) -> LayoutLMError:
    splits = {name for name, _ in docile_store.indexed_splits(root)} - {UNLABELED}
    splits = {name for name in splits if published.chunk_number(name) is None}
    if split != UNLABELED and (_zipped_chunks(root, "") or _unzipped_chunks(root, "")):
        splits.add(UNLABELED)
    if splits:
        problem = (
            f'{root} has no split "{split}", only {", ".join(sorted(splits))}. Choose among those '
            "with --config.data.train_split=NAME and --config.data.eval_split=NAME."
        )
    else:
        problem = f'{root} has no DocILE documents for the split "{split}".'
    if published.token():
        downloadable = ", ".join((*published.LABELED_SPLITS, UNLABELED))
        return LayoutLMError(f"{problem} If data.dir is a folder, {downloadable} are downloaded.")
    return LayoutLMError(f"{problem}\n{_HOW_TO_GET_IT}" + ("" if splits else f"\n{_MEANWHILE}"))


def _may_download(root: epath.Path) -> bool:
    return bool(published.token()) and root.suffix.lower() != ".zip"


def _chunk_name(number: int) -> str:
    return f"{UNLABELED}-{number:02}"


def _cut(ids: list[str], size: int) -> list[list[str]]:
    return [ids[start : start + size] for start in range(0, len(ids), size)]
