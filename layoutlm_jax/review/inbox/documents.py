"""Stored documents: their pages, their values, and who changed which value when."""

import dataclasses
import functools
import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import IO, Any, NamedTuple

from layoutlm_jax.document import Document, Page
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.result import Check, Extraction, Link, Part, Row
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.readers import pictures
from layoutlm_jax.readers.table import column_name
from layoutlm_jax.review.inbox import queue
from layoutlm_jax.review.inbox.content import Content, Slot
from layoutlm_jax.review.inbox.database import Database
from layoutlm_jax.review.inbox.definitions import names_in
from layoutlm_jax.review.inbox.edits import Change, ConflictError, Edit, Editor
from layoutlm_jax.review.inbox.queue import State
from layoutlm_jax.review.writers import Writer

_ENTRY = """
SELECT own.*, content, earlier.name AS twin_name FROM documents AS own
JOIN contents ON document = own.id LEFT JOIN documents AS earlier ON earlier.id = own.twin
"""


class MissingError(LayoutLMError):
    """No such document, page, change or model."""


class Documents(NamedTuple):
    """The store's documents, as the fields that are defined now see them."""

    database: Database
    labels: Sequence[str]
    schema: Schema

    def view(self, document: int) -> dict[str, Any]:
        with self.database.reading() as connection:
            return self._view(connection, document)

    def edit(self, document: int, edit: Edit, who: str) -> dict[str, Any]:
        """The document as it is now saved, and the number of the `change`."""
        with self.database.writing() as connection:
            row = entry(connection, document)
            if not row["content"]:
                raise ConflictError(f"{row['name']} has not been read, so it has no values.")
            editor = Editor(
                Content.model_validate_json(row["content"]),
                row["version"],
                who,
                self.labels,
                self.schema,
                page=functools.cache(functools.partial(page, connection, document)),
                change=functools.partial(_change, connection, document),
            )
            change = record(connection, document, who, editor.apply(edit))
            self._save(connection, row, editor.content)
            return self._view(connection, document) | {"change": change}

    def take_reading(
        self, connection: sqlite3.Connection, id_: int, new: Content, read: Document, model: str
    ) -> None:
        """What a model found, in place of what an earlier one did, unless that is approved."""
        row = entry(connection, id_)
        if not row["content"]:
            _add_pages(connection, id_, read.pages)
            row, old = entry(connection, id_), None
        elif (old := Content.model_validate_json(row["content"])).approved_by:
            return
        content = old.updated(new) if old else new
        changed = old is None or content.model_dump_json() != old.model_dump_json()
        if changed:
            record(connection, id_, model, Change("read"))
        self._save(connection, row, content, changed)

    def extractions(self, view: queue.View) -> Iterator[tuple[int, Extraction]]:
        """In the order of their arrival. Those that still wait to be read are left out."""
        with self.database.reading() as connection:
            query = "SELECT id FROM documents WHERE state BETWEEN ? AND ? ORDER BY id"
            for (document,) in connection.execute(query, queue.VIEWS[view]).fetchall():
                for row in connection.execute(f"{_ENTRY} WHERE own.id = ?", [document]).fetchall():
                    if row["content"]:
                        content = Content.model_validate_json(row["content"])
                        content.drop_empty_rows()
                        found = self._extraction(row, content)
                        yield document, _as_exported(found, bool(content.approved_by))
                    elif row["state"] == State.UNREADABLE:
                        yield document, Extraction(row["name"], error=row["summary"])

    def export(self, found: Iterable[Extraction], form: str, stream: IO[bytes]) -> None:
        writer = Writer(form, self.labels, False, self.schema)
        writer.write(map(writer.section, found), stream)

    def history(self, document: int) -> list[dict[str, Any]]:
        """The latest change first, with values as text."""
        with self.database.reading() as connection:
            entry(connection, document)
            query = "SELECT * FROM changes WHERE document = ? ORDER BY id DESC"
            rows = connection.execute(query, [document]).fetchall()
        return [dict(row) | {x: _as_text(row[x]) for x in ("before", "after")} for row in rows]

    def _extraction(self, row: sqlite3.Row, content: Content) -> Extraction:
        extraction = content.extraction(row["name"], self.labels, self.schema)
        if not row["twin"]:
            return extraction
        warning = f"It has the same words as {row['twin_name']}, which came earlier."
        return dataclasses.replace(extraction, warnings=[warning, *extraction.warnings])

    def _save(
        self, connection: sqlite3.Connection, row: sqlite3.Row, content: Content, new: bool = True
    ) -> None:
        standing = queue.standing(self._extraction(row, content), content.approved_by)
        connection.execute(
            "UPDATE documents SET state = ?, rank = ?, summary = ?, version = ? WHERE id = ?",
            [*standing, row["version"] + new, row["id"]],
        )
        texts = (slot.text for slots in content.slots.values() for slot in slots.values())
        search = queue.searchable("\n".join([row["name"], *texts]))
        connection.execute(
            "UPDATE contents SET search = ?, content = ? WHERE document = ?",
            [search, content.model_dump_json(), row["id"]],
        )

    def _view(self, connection: sqlite3.Connection, document: int) -> dict[str, Any]:
        row = entry(connection, document)
        view = {name: row[name] for name in ("id", "name", "summary", "version")}
        view["state"] = State(row["state"]).name.lower()
        if not row["content"]:
            return view
        content = Content.model_validate_json(row["content"])
        extraction, shown = self._extraction(row, content), content.shown(self.labels, self.schema)
        query = "SELECT number, width, height FROM pages WHERE document = ? ORDER BY number"
        return view | {
            "pages": [*map(dict, connection.execute(query, [document]))],
            "has_pictures": PurePath(row["file"]).suffix in (".pdf", *pictures.SUFFIXES),
            "slots": {x: {y: _slot_view(shown[x][y]) for y in shown[x]} for x in shown},
            "rows": content.rows,
            "links": content.links or [],
            "checks": [self._check_view(check) for check in extraction.checks],
            "warnings": extraction.warnings,
        }

    def _check_view(self, check: Check) -> dict[str, Any]:
        names = names_in(check.name)
        labels = [label for label in self.labels if column_name(label) in names]
        return check.to_json() | {"labels": labels, "title": queue.title(check)}


def entry(connection: sqlite3.Connection, document: int) -> sqlite3.Row:
    if row := connection.execute(f"{_ENTRY} WHERE own.id = ?", [document]).fetchone():
        return row
    raise MissingError(f"There is no document {document}. It may have been deleted.")


def page(connection: sqlite3.Connection, document: int, number: int | None) -> Page:
    """With no `number`, the first."""
    query = (
        "SELECT * FROM pages WHERE document = ? AND number = coalesce(?, number) ORDER BY number"
    )
    if not (row := connection.execute(query, [document, number]).fetchone()):
        raise MissingError(f"Document {document} has no page {number}.")
    words, boxes = json.loads(row["words"])
    return Page(words, boxes, number=row["number"], width=row["width"], height=row["height"])


def record(connection: sqlite3.Connection, document: int, who: str, change: Change) -> int | None:
    return connection.execute(
        "INSERT INTO changes (document, who, action, place, label, before, after) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        [document, who, *change[:3], *map(json.dumps, change[3:])],
    ).lastrowid


def _change(connection: sqlite3.Connection, document: int, change: int) -> Change:
    query = "SELECT action, place, label, before, after FROM changes WHERE document = ? AND id = ?"
    if not (row := connection.execute(query, [document, change]).fetchone()):
        raise MissingError(f"Document {document} has no change {change}.")
    return Change(*row[:3], *map(json.loads, row[3:]))


def _add_pages(connection: sqlite3.Connection, document: int, pages: Sequence[Page]) -> None:
    """Only once, so that a word keeps its index for as long as somebody may point at it."""
    digest = hashlib.sha256()
    for each in pages:
        text, words = " ".join(each.words), json.dumps([each.words, each.boxes.tolist()])
        digest.update(f"{text}\n".encode())
        connection.execute(
            "INSERT OR IGNORE INTO pages VALUES (?, ?, ?, ?, ?, ?)",
            [document, each.number, each.width, each.height, queue.searchable(text), words],
        )
    if any(each.words for each in pages):
        connection.execute(
            "UPDATE documents SET words_digest = :digest, twin = "
            "(SELECT min(id) FROM documents WHERE words_digest = :digest) WHERE id = :id",
            {"digest": digest.hexdigest(), "id": document},
        )


def _as_exported(extraction: Extraction, approved: bool) -> Extraction:
    """Whoever approves a document vouches for every value."""

    if not approved:
        return extraction
    sure = functools.partial(dataclasses.replace, confidence=1.0)
    links = extraction.links and [Link(sure(x.key), sure(x.value), 1.0) for x in extraction.links]
    rows = [Row([*map(sure, row.fields)]) for row in extraction.rows]
    return dataclasses.replace(
        extraction, fields=[*map(sure, extraction.fields)], rows=rows, links=links
    )


def _slot_view(slot: Slot) -> dict[str, Any]:
    parts = (part for field in slot.fields for part in field.parts or [Part(field.page, field.box)])
    return {
        "text": slot.text,
        "printed": " | ".join(field.text for field in slot.fields),
        "confidence": min((field.confidence for field in slot.fields), default=1.0),
        "places": [{"page": part.page, "box": part.box} for part in parts if any(part.box)],
        "doubted": bool(slot.doubts),
        "by": slot.by,
        "version": slot.version,
    }


def _as_text(stored: str) -> Any:
    value = json.loads(stored)
    return Slot.model_validate(value).text if isinstance(value, dict) else value
