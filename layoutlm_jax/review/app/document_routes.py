"""The app's routes for the queue, for one document, and for exports."""

import codecs
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Query, Response
from fastapi.responses import FileResponse, StreamingResponse

from layoutlm_jax.review.app.desk import Id, OpenDesk, Reviewer
from layoutlm_jax.review.app.painting import jpeg
from layoutlm_jax.review.inbox import documents, originals, queue
from layoutlm_jax.review.inbox.edits import Edit
from layoutlm_jax.review.service import uploads
from layoutlm_jax.review.service.api import json_response

router = APIRouter(prefix="/api", tags=["documents"])

_FILE_NAMES = {
    "xlsx": "values.xlsx",
    "csv": "values.csv",
    "lines": "lines.csv",
    "links": "links.csv",
    "json": "values.jsonl",
}


@router.get("/documents")
def list_documents(
    desk: OpenDesk,
    view: queue.View = "open",
    search: Annotated[str, Query(max_length=200)] = "",
    limit: Annotated[int, Query(ge=1, le=100_000)] = 50,
) -> list[dict[str, Any]]:
    """The queue, with the doubtful documents first."""
    return queue.listing(desk.database, view, search, limit)


@router.post("/documents")
def add_document(desk: OpenDesk, upload: uploads.Upload, who: Reviewer) -> dict[str, Any]:
    """Stores a file, to be read in the background. A `copy` gives the earlier document."""
    name = uploads.name_of(upload)
    suffix = uploads.suffix_of(name, upload.content_type)
    return originals.add(desk.database, upload.file, name, suffix, who)._asdict()


@router.get("/documents/{document}")
def get_document(desk: OpenDesk, document: Id) -> Response:
    """Its values by place and label, with their checks."""
    return json_response(desk.models.documents.view(document))


@router.delete("/documents/{document}", status_code=204)
def delete_document(desk: OpenDesk, document: Id) -> None:
    """For good: its file, its words, its values and its history."""
    originals.delete(desk.database, document)


@router.post("/documents/{document}/changes")
def change_document(
    desk: OpenDesk, document: Id, edit: Annotated[Edit, Body()], who: Reviewer
) -> Response:
    """Answers once the edit is on the disk, or with 409 if it would undo one that it never saw."""
    return json_response(desk.models.documents.edit(document, edit, who))


@router.get("/documents/{document}/changes")
def get_history(desk: OpenDesk, document: Id) -> list[dict[str, Any]]:
    """Who changed which value when, the latest first."""
    return desk.models.documents.history(document)


@router.get("/documents/{document}/file")
def get_original(desk: OpenDesk, document: Id) -> FileResponse:
    path, name = _original(desk, document)
    return FileResponse(path, media_type="application/octet-stream", filename=name)


@router.get("/documents/{document}/pages/{number}")
def get_words(desk: OpenDesk, document: Id, number: Id) -> Response:
    with desk.database.reading() as connection:
        page = documents.page(connection, document, number)
    return json_response({"words": page.words, "boxes": page.boxes.tolist()})


@router.get("/documents/{document}/pages/{number}/picture")
def get_picture(
    desk: OpenDesk, document: Id, number: Id, width: Annotated[int, Query(ge=1, le=3200)] = 1600
) -> Response:
    with desk.database.reading() as connection:
        documents.page(connection, document, number)
    picture = desk.painters.submit(jpeg, _original(desk, document)[0], number, width).result()
    if picture is None:
        raise documents.MissingError("This kind of file has words, but no picture.")
    return Response(picture, media_type="image/jpeg")


@router.get("/export")
def export_values(
    desk: OpenDesk,
    format: Literal["xlsx", "csv", "lines", "links", "json"] = "xlsx",
    view: queue.View = "approved",
) -> StreamingResponse:
    """As `extract` writes them. A CSV starts with a byte order mark, for Excel's sake."""
    stored = desk.models.documents
    file = tempfile.TemporaryFile(dir=desk.database.drafts)  # noqa: SIM115
    file.write(codecs.BOM_UTF8 * _FILE_NAMES[format].endswith(".csv"))
    stored.export((found for _, found in stored.extractions(view)), format, file)

    def blocks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(lambda: file.read(2**20), b"")

    headers = {"Content-Disposition": f'attachment; filename="{_FILE_NAMES[format]}"'}
    return StreamingResponse(blocks(), headers=headers, media_type="application/octet-stream")


def _original(desk: OpenDesk, document: int) -> tuple[Path, str]:
    with desk.database.reading() as connection:
        row = documents.entry(connection, document)
    if not (path := desk.database.files / row["file"]).exists():
        raise documents.MissingError(f"The store lacks the file {row['name']}. Add it again.")
    return path, Path(row["name"]).name
