"""The review app, added to the service."""

import sqlite3
from pathlib import Path

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse

from layoutlm_jax.review.app import document_routes, setup_routes
from layoutlm_jax.review.app.desk import Desk
from layoutlm_jax.review.inbox.documents import MissingError
from layoutlm_jax.review.inbox.edits import ConflictError
from layoutlm_jax.review.inbox.originals import FullError
from layoutlm_jax.review.service import guard
from layoutlm_jax.review.service.api import TOKEN, json_response

_STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}
_STATUSES: dict[type[Exception], int] = {MissingError: 404, ConflictError: 409, FullError: 429}


def add_to(app: FastAPI, desk: Desk | str, access: guard.Access) -> None:
    """In place of a desk, `desk` may say why there is none. The page then shows that."""
    files = {path.name: path for path in _STATIC.iterdir() if path.suffix in _MEDIA_TYPES}

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.get("/static/{name}", include_in_schema=False)
    async def static(name: str) -> FileResponse:
        if name not in files:
            raise HTTPException(404)
        return FileResponse(files[name], media_type=_MEDIA_TYPES[files[name].suffix])

    if isinstance(desk, str):

        @app.get("/api/status", include_in_schema=False)
        async def no_store() -> None:
            raise HTTPException(503, desk)

        return

    @app.post("/api/session", status_code=204, include_in_schema=False)
    async def sign_in(request: Request, response: Response) -> None:
        """The guard has seen the token. A picture cannot send a header, so it becomes a cookie."""
        secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(
            guard.COOKIE, access.token, secure=secure, httponly=True, samesite="strict"
        )

    app.state.desk = desk
    app.include_router(document_routes.router, dependencies=[TOKEN])
    app.include_router(setup_routes.router, dependencies=[TOKEN])
    for kind in (*_STATUSES, sqlite3.OperationalError, OSError):
        app.add_exception_handler(kind, _refusal)


async def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, sqlite3.Error | OSError):
        return json_response({"error": f"The disk failed: {error}. Is it full?"}, 507)
    return json_response({"error": str(error)}, _STATUSES[type(error)])
