"""The service: `POST /extract`, `GET /health` and their OpenAPI description."""

import asyncio
import json
import shutil
import tempfile
from collections.abc import Callable
from typing import Annotated, Any

import pydantic
from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from layoutlm_jax import __version__
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.file_extractor import FileExtractor
from layoutlm_jax.extraction.result import Check, Field, Link, Row
from layoutlm_jax.review.service import guard, uploads
from layoutlm_jax.review.service.batcher import Batcher


class Result(pydantic.BaseModel):
    """What `layoutlm-jax extract` gives for a document."""

    file: str
    page: int | None = None
    fields: list[Field]
    rows: list[Row]
    links: list[Link] | None = None
    checks: list[Check]
    warnings: list[str]


class Refusal(pydantic.BaseModel):
    error: str
    file: str | None = None


# Only for the description: the guard checks it.
TOKEN = Depends(HTTPBearer(auto_error=False, description=f"${guard.TOKEN_VARIABLE}, if it is set"))
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": description}
    for status, description in {
        401: "The token is missing or wrong",
        403: "A foreign Host or Origin",
        409: "The service has neither a model nor fields",
        413: f"More than {guard.MAX_FILE_BYTES:,} bytes",
        422: "The file cannot be read, or has too many pages",
        429: f"{guard.MAX_UPLOADS} files are under way already",
    }.items()
}


def create(
    extractor: Callable[[], FileExtractor | None], batcher: Batcher, access: guard.Access
) -> FastAPI:
    """`extractor` gives the one in use, which the review app may replace."""
    # FastAPI's own pages for the description load their scripts from the network.
    app = FastAPI(title="layoutlm-jax", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(guard.Guard, access=access)
    for kind in (HTTPException, RequestValidationError, LayoutLMError):
        app.add_exception_handler(kind, _refusal)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is loaded, and needs no token."""
        return {"status": "ok", "version": __version__}

    @app.post(
        "/extract", response_model=Result | list[Result], responses=_REFUSALS, dependencies=[TOKEN]
    )
    async def extract(
        upload: uploads.Upload,
        per_page: Annotated[bool, Query(description="A list, with a result for each page")] = False,
    ) -> Response:
        """The fields of one file. Nothing is kept."""
        if (current := extractor()) is None:
            raise HTTPException(409, "There are no fields to find. Give serve --model or --fields.")
        name = uploads.name_of(upload)
        with tempfile.NamedTemporaryFile(
            suffix=uploads.suffix_of(name, upload.content_type)
        ) as copy:
            await run_in_threadpool(shutil.copyfileobj, upload.file, copy)
            copy.flush()
            results = await asyncio.wrap_future(batcher.submit(current, copy.name, name, per_page))
        if results[0].error:
            return json_response(results[0].to_json(), 422)
        return json_response([x.to_json() for x in results] if per_page else results[0].to_json())

    return app


def json_response(content: Any, status: int = 200) -> Response:
    text = json.dumps(content, ensure_ascii=False)
    return Response(text.encode(errors="backslashreplace"), status, media_type="application/json")


async def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return guard.error_response(error)
    if not isinstance(error, RequestValidationError):
        return json_response({"error": str(error)}, 422)
    first = error.errors()[0]
    if "file" in first["loc"]:
        return json_response({"error": 'Send the document as the multipart field "file".'}, 422)
    return json_response({"error": f"{'.'.join(map(str, first['loc']))}: {first['msg']}."}, 422)
