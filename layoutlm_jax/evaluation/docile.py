"""DocILE's key fields (KILE) and line items (LIR) in its format, and its evaluator's scores."""

import collections
import importlib.util
import itertools
import logging
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from layoutlm_jax.document import GRID, Document, Page, Run, Span
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike, absolute, read_json, write_json
from layoutlm_jax.readers import docile_store

log = logging.getLogger(__name__)

MAX_FIELDS_PER_PAGE = 1000  # The evaluator refuses a file with more.
# Only these run over several lines. Two amounts, one above the other, are two fields.
_WRAPPING = ("_address", "_name", "_terms")
_METRICS = {"average_precision": "AP", "precision": "precision", "recall": "recall", "f1": "f1"}


def write_kile(documents: Iterable[Document], path: PathLike) -> None:
    """Writes the predicted key fields. A document may come in parts, each with the same id."""
    fields: dict[str, list[dict[str, Any]]] = {}
    for document in documents:
        found = fields.setdefault(document.id, [])
        found += _surest(_key_fields(document))
    write_json(path, fields)


def write_lir(documents: Iterable[Document], path: PathLike) -> None:
    """Writes the cells of the predicted rows. A document may come in parts, as for KILE."""
    fields: dict[str, list[dict[str, Any]]] = {}
    counts: collections.Counter[str] = collections.Counter()
    for document in documents:
        structure = document.predicted_structure()
        cells: list[dict[str, Any]] = []
        for row in structure.rows:
            counts[document.id] += 1
            for runs in (structure.entities[index] for index in row):
                cells += (
                    x | {"line_item_id": counts[document.id]} for x in _fields(document, runs)
                )
        fields.setdefault(document.id, []).extend(_surest(cells))
    write_json(path, fields)


TASKS = {"kile": write_kile, "lir": write_lir}


def official_scores(
    path: PathLike, data_dir: PathLike, split: str, task: str = "kile"
) -> dict[str, float] | None:
    """Scores a file of that task on a whole split, or None without docile-benchmark.

    A document with no predictions counts as missed. One that cannot be read is left out.
    """
    if importlib.util.find_spec("docile") is None:
        return None
    from docile.dataset import CachingConfig, Dataset, Field
    from docile.evaluation import evaluate_dataset

    source = docile_store.find_split(absolute(data_dir), split)
    if source is None:
        raise LayoutLMError(
            f"{data_dir} has no {split}.json, which the official evaluator needs. "
            "Set data.eval_split to one of DocILE's own splits."
        )
    predictions = read_json(path)
    # The evaluator reads only local files, and writes to them, so it gets a copy.
    with tempfile.TemporaryDirectory() as copy, docile_store.open_store(source) as store:
        ids = store.ids(split)
        if strangers := predictions.keys() - set(ids):
            raise LayoutLMError(
                f'{path} has documents that are not in the split "{split}", such as '
                f"{min(strangers)}. Name the split on which the predictions were made."
            )
        ids = [id_ for id_ in ids if _copied(store, id_, Path(copy))]
        fields = {
            id_: [Field.from_dict(field) for field in predictions.get(id_, ())] for id_ in ids
        }
        if not any(fields.values()):
            return dict.fromkeys(_METRICS, 0.0)  # The evaluator refuses to score nothing.
        try:
            dataset = Dataset(split, copy, False, False, CachingConfig.OFF, docids=ids)
            both = (fields, {}) if task == "kile" else ({}, fields)
            metrics = evaluate_dataset(dataset, *both).get_metrics(task)
        except (LookupError, OSError, TypeError, ValueError) as error:
            raise LayoutLMError(
                f"The official evaluator cannot score {path} on {source}: {error!r}. "
                'It needs annotated documents, and OCR with "snapped_geometry".'
            ) from error
    return {ours: float(metrics[theirs]) for ours, theirs in _METRICS.items()}


def _copied(store: docile_store.Store, id_: str, folder: Path) -> bool:
    try:
        if Path(id_).name != id_:
            raise LayoutLMError("an id is a file's name, without any folder.")
        for name in (f"ocr/{id_}.json", f"annotations/{id_}.json"):
            write_json(folder / name, store.load(name))
    except LayoutLMError as error:
        log.warning("The official score leaves out document %s: %s", id_, error)
        return False
    return True


def _key_fields(document: Document) -> Iterator[dict[str, Any]]:
    """A linker has joined the runs of each field. Without one, their places must tell."""
    by_label = collections.defaultdict(list)
    for runs in document.predicted_structure().entities:
        if runs[0].span.label.startswith("line_item_"):
            continue
        if document.structure:
            yield from _fields(document, runs)
        else:
            by_label[runs[0].page, runs[0].span.label].append(runs[0].span)
    for (number, _), spans in sorted(by_label.items()):
        page = document.pages[number]
        yield from (_field(page, pieces) for pieces in _joined(page, sorted(spans)))


def _fields(document: Document, runs: Sequence[Run]) -> Iterator[dict[str, Any]]:
    """One for each page that the entity is on."""
    for page, own in itertools.groupby(runs, lambda run: run.page):
        yield _field(document.pages[page], [run.span for run in own])


def _surest(fields: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    ranked = sorted(fields, key=lambda field: (field["page"], -field["score"]))
    for _, own in itertools.groupby(ranked, lambda field: field["page"]):
        yield from itertools.islice(own, MAX_FIELDS_PER_PAGE)


def _joined(page: Page, spans: list[Span]) -> list[list[Span]]:
    """Groups one label's spans into fields, for other words may lie between an address's lines."""
    boxes = np.array([page.box(span) for span in spans])
    near, far = boxes[:, :2], boxes[:, 2:]
    apart_x, apart_y = (np.maximum(near[:, None], near) - np.minimum(far[:, None], far)).T
    word_heights = page.boxes[:, 3] - page.boxes[:, 1]
    heights = np.array([word_heights[span.start : span.end].max() for span in spans])
    line = np.maximum.outer(heights, heights)
    linked = (apart_y < -line / 2) & (apart_x <= line)
    if spans[0].label.endswith(_WRAPPING):
        linked |= (apart_x < 0) & (apart_y <= line)
    # With no word between two spans, one could have held both, so they are meant as two fields.
    adjacent = np.equal.outer([span.end for span in spans], [span.start for span in spans])
    _, groups = connected_components(np.triu(linked & ~adjacent), directed=False)
    fields: dict[int, list[Span]] = {}
    for group, span in zip(groups, spans, strict=True):
        fields.setdefault(group, []).append(span)
    return list(fields.values())


def _field(page: Page, pieces: list[Span]) -> dict[str, Any]:
    lefts, tops, rights, bottoms = zip(*map(page.box, pieces), strict=True)
    # Boxes were rounded down to the grid, so the far edges lie up to one step further.
    box = (min(lefts), min(tops), max(rights) + 1, max(bottoms) + 1)
    return {
        "fieldtype": pieces[0].label,
        "page": page.number - 1,
        "bbox": [min(edge / GRID, 1.0) for edge in box],
        "text": " ".join(page.text(piece) for piece in pieces),
        "score": float(min(piece.confidence for piece in pieces)),
    }
