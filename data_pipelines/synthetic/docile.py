"""Generated invoices in DocILE's format, for tests and benchmarks that need many documents."""

import contextlib
import itertools
import json
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from layoutlm_jax.data_pipelines.synthetic import documents, invoice
from layoutlm_jax.data_pipelines.synthetic.pdf import pdf_bytes
from layoutlm_jax.data_pipelines.synthetic.typesetter import Field, PlacedWord, Typesetter
from layoutlm_jax.document import Document
from layoutlm_jax.files import replacing, write_file
from layoutlm_jax.readers.docile_store import DOCUMENTS_PER_CHUNK

_Put = Callable[[str, str | bytes], object]


def write_labeled(target: Path, splits: Mapping[str, int], *, pdfs: bool = False) -> None:
    """So many documents for each split, in a folder or, if the name ends in .zip, in a zip."""
    with _writing(target) as put:
        for split, count in splits.items():
            ids = []
            for id_, cluster, layout in _invoices(split, range(count)):
                annotation = _metadata(layout, cluster) | _fields(layout)
                put(f"annotations/{id_}.json", json.dumps(annotation))
                put(f"ocr/{id_}.json", json.dumps(_ocr(layout)))
                if pdfs:
                    put(f"pdfs/{id_}.pdf", pdf_bytes(Document(id_, [layout.page(invoice.LABELS)])))
                ids.append(id_)
            put(f"{split}.json", json.dumps(ids))


def write_unlabeled(
    folder: Path, count: int, *, per_chunk: int = DOCUMENTS_PER_CHUNK, zipped: bool = True
) -> None:
    """The unlabelled set's archives or, if not `zipped`, what unzipping them all leaves."""

    def writing(name: str) -> contextlib.AbstractContextManager[_Put]:
        return _writing(folder / f"{name}.zip" if zipped else folder)

    all_ids = []
    with writing("unlabeled-annotations") as put_annotation:
        for number, start in enumerate(range(0, count, per_chunk)):
            ids, indices = [], range(start, min(start + per_chunk, count))
            with writing(f"unlabeled-chunk-ocr-only-{number:02}") as put:
                for id_, cluster, layout in _invoices("unlabeled", indices):
                    put(f"ocr/{id_}.json", json.dumps(_ocr(layout)))
                    put_annotation(
                        f"annotations/{id_}.json", json.dumps(_metadata(layout, cluster))
                    )
                    ids.append(id_)
                put(f"unlabeled-chunk-{number:02}.json", json.dumps(ids))
            all_ids += ids
        put_annotation("unlabeled.json", json.dumps(all_ids))


@contextlib.contextmanager
def _writing(target: Path) -> Iterator[_Put]:
    if target.suffix != ".zip":
        yield lambda name, content: write_file(target / name, content)
        return
    with (
        replacing(target) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        yield archive.writestr


def _invoices(split: str, indices: range) -> Iterator[tuple[str, int, Typesetter]]:
    """Each one's id, its layout cluster and its page."""
    seed = zlib.crc32(split.encode())
    for index in indices:
        cluster = seed + index // documents.DOCUMENTS_PER_FIRM
        yield f"{seed:08x}{index:016x}", cluster, documents.compose(seed, index, "invoice")


def _metadata(layout: Typesetter, cluster: int) -> dict[str, Any]:
    metadata = {
        "cluster_id": cluster,
        "page_count": 1,
        "page_sizes_at_200dpi": [
            [round(side * 200 / 72) for side in (layout.width, layout.height)]
        ],
        "page_to_table_grid": {},
        "document_type": "tax_invoice",
        "currency": "other",
        "language": "eng",
        "source": "generated",
        "original_filename": "",
    }
    return {"metadata": metadata}


def _fields(layout: Typesetter) -> dict[str, list[dict[str, Any]]]:
    members: dict[Field, list[PlacedWord]] = {}
    for word in layout.words():
        for field in word.fields:
            members.setdefault(field, []).append(word)
    keys, items = [], []
    for field, words in members.items():
        top_left, bottom_right = _geometry(layout, words)
        entry = {
            "fieldtype": field.label,
            "page": 0,
            "bbox": top_left + bottom_right,
            "text": "\n".join(" ".join(word.text for word in line) for line in _lines(words)),
        }
        if field.item:
            items.append(entry | {"line_item_id": field.item})
        else:
            keys.append(entry)
    return {"field_extractions": keys, "line_item_extractions": items, "line_item_headers": []}


def _ocr(layout: Typesetter) -> dict[str, Any]:
    def entry(word: PlacedWord) -> dict[str, Any]:
        box = _geometry(layout, [word])
        return {"value": word.text, "confidence": 1.0, "geometry": box, "snapped_geometry": box}

    words = layout.words()
    lines = [
        {"geometry": _geometry(layout, line), "words": [entry(word) for word in line]}
        for line in _lines(words)
    ]
    block = {"geometry": _geometry(layout, words), "lines": lines, "artefacts": []}
    size = [2 * layout.height, 2 * layout.width]
    return {"pages": [{"page_idx": 0, "dimensions": size, "blocks": [block]}]}


def _lines(words: Iterable[PlacedWord]) -> list[list[PlacedWord]]:
    return [list(line) for _, line in itertools.groupby(words, key=lambda word: word.baseline)]


def _geometry(layout: Typesetter, words: Iterable[PlacedWord]) -> list[list[float]]:
    lefts, tops, rights, bottoms = zip(*(word.box for word in words), strict=True)
    return [
        [min(lefts) / layout.width, min(tops) / layout.height],
        [max(rights) / layout.width, max(bottoms) / layout.height],
    ]
