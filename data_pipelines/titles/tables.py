"""Tables with one text block a row: FinTOC's own, and those with other column names."""

import collections
import dataclasses
import hashlib
import logging
import re
from collections.abc import Mapping, Sequence
from typing import Any

from etils import epath

from layoutlm_jax.data_pipelines.titles import poppler
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike
from layoutlm_jax.readers.table import MAX_BYTES, Row, read_table
from layoutlm_jax.titles import cells
from layoutlm_jax.titles.blocks import Block, letters
from layoutlm_jax.titles.context import in_context

log = logging.getLogger(__name__)

TEXT_COLUMNS = ("text", "text_blocks", "text_block", "text_line", "block", "content")
# A field's column names, without case, spaces and punctuation.
_FLAGS = {
    "bold": ("isbold", "bold"),
    "italic": ("isitalic", "italic"),
    "underlined": ("isunderlined", "underlined", "underline"),
    "begins_with_numbering": ("beginswithnumbering",),
    "all_caps": ("isallcaps", "allcaps"),
    "begins_with_cap": ("beginswithcap",),
}
_NUMBERS = {
    "left": ("left", "x0"),
    "top": ("top", "y0"),
    "right": ("right", "x1"),
    "bottom": ("bottom", "y1"),
    "width": ("width",),
    "height": ("height",),
    "size": ("fontsize", "size"),
    "page": ("pagenb", "page", "pagenumber"),
}
_OTHERS = {
    "text": tuple(map(letters, TEXT_COLUMNS)),
    "font": ("font", "fonttype", "fontname"),
    "document": ("xmlfile", "document", "file", "filename"),
    "id": ("id",),
    "is_title": ("label", "istitle", "title"),
}
# Published files that are not UTF-8, by SHA-256: test.csv of XianmingJin08/Title-Detection.
_PUBLISHED_ENCODINGS = {
    "0a18046dfe2009480c1610fd0c1e440b5b5975136be9a684ad0b2ccf6199d853": "cp1252"
}


def read(
    source: PathLike, encoding: str = "", encoding_option: str = "--config.data.encoding"
) -> list[Block]:
    """The table's blocks, in its order. Without a label column, `is_title` is None."""
    path = epath.Path(source)
    encoding = encoding or _default_encoding(path)
    table = read_table(
        path, expected=[TEXT_COLUMNS], encoding=encoding, encoding_option=encoding_option
    )
    columns = _columns(path, table.columns)
    if not table.rows:
        raise LayoutLMError(f"{path} has no rows below its header. Give one row a block.")
    if not any(row.cells[columns["text"]] for row in table.rows):
        raise LayoutLMError(f"{path}: the column {columns['text']} is empty. Put the texts in it.")
    labelled = "is_title" in columns and any(row.cells[columns["is_title"]] for row in table.rows)
    if not labelled:
        columns.pop("is_title", None)

    documents = collections.defaultdict(list)
    ids: list[str] = []
    for row in table.rows:
        document = row.cells[columns["document"]] if "document" in columns else ""
        given = row.cells[columns["id"]] if "id" in columns else ""
        ids.append(given or f"{document or path.stem}__{len(ids)}")
        documents[document].append(_block(path, row, columns, id=ids[-1], document=document))
    if len(set(ids)) < len(ids) or any(re.search(r"[\t\r\n]", name) for name in ids):
        raise LayoutLMError(
            f"{path}: each id must be on one line and unlike the others. Mend or remove them."
        )

    by_id = {
        block.id: block
        for document, blocks in documents.items()
        for block in _with_context(path, document, blocks)
    }
    return [by_id[name] for name in ids]


def _default_encoding(path: epath.Path) -> str:
    readable = path.exists() and not path.is_dir() and path.stat().length <= MAX_BYTES
    digest = hashlib.sha256(path.read_bytes()).hexdigest() if readable else ""
    return _PUBLISHED_ENCODINGS.get(digest, "utf-8-sig")


def _columns(path: epath.Path, names: Sequence[str]) -> dict[str, str]:
    """The column that holds each field. Of two, the one whose name is listed first."""
    spelt = {letters(name): name for name in names}
    columns = {
        field: spelt[known[0]]
        for field, aliases in (_FLAGS | _NUMBERS | _OTHERS).items()
        if (known := [alias for alias in aliases if alias in spelt])
    }
    if unused := [name for name in names if name not in columns.values()]:
        log.warning("%s: not using the column(s) %s.", path, ", ".join(unused))
    return columns


def _block(path: epath.Path, row: Row, columns: Mapping[str, str], **fields: Any) -> Block:
    for field, column in columns.items():
        if field in _NUMBERS:
            fields[field] = cells.number(path, row, column)
        elif field in _FLAGS or field == "is_title":
            fields[field] = cells.flag(path, row, column, required=field == "is_title")
        elif field == "font":
            fields[field] = row.cells[column]
    fields.setdefault("right", fields.get("left", 0) + fields.get("width", 0))
    fields.setdefault("bottom", fields.get("top", 0) + fields.get("height", 0))
    fields["page"] = int(fields.get("page", 0))
    fields = {name: value for name, value in fields.items() if name not in ("width", "height")}
    return Block.of(" ".join(row.cells[columns["text"]].split()), **fields)


def _with_context(path: epath.Path, document: str, blocks: list[Block]) -> list[Block]:
    """Only blocks whose document, place and font size are known have a context."""
    if document.lower().endswith(".xml"):
        blocks = poppler.place(blocks, path.parent, document)
    placed = [
        dataclasses.replace(
            block, lines=block.lines or max(round(block.height / block.size / 1.2), 1)
        )
        for block in blocks
        if document and block.size > 0 < block.height
    ]
    return blocks + in_context(placed)  # The later of two with one id counts.
