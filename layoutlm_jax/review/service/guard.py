"""Who may talk to the service, and how much they may send. It answers before a body is read."""

import dataclasses
import hmac
import ipaddress
import re
import socket
from collections.abc import Sequence

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from layoutlm_jax.errors import LayoutLMError

TOKEN_VARIABLE = "LAYOUTLM_JAX_TOKEN"
COOKIE = "layoutlm_jax_token"
MAX_FILE_BYTES = 100_000_000
MAX_JSON_BYTES = 1_000_000
MAX_UPLOADS = 64  # Under way at one time.

_UPLOAD_PATHS = ("/extract", "/api/documents")
_OPEN_PATHS = re.compile(r"/|/health|/static/[\w.-]+")  # They hold nothing of the user's.
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "frame-ancestors 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclasses.dataclass(frozen=True)
class Access:
    """`names` are those by which the service is reached, besides its addresses and localhost."""

    host: str = "127.0.0.1"
    token: str = dataclasses.field(default="", repr=False)
    names: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.token and not re.fullmatch(r"[\w.~+/=-]{16,}", self.token, re.ASCII):
            raise LayoutLMError(f"${TOKEN_VARIABLE} must be at least 16 letters or digits.")
        if not self.token and (self.names or not _is_loopback(self.host)):
            option = f"--host={self.host}" if not self.names else "--allow-host"
            raise LayoutLMError(
                f"{option} lets other machines in, so it needs a token. Set one first: "
                f"export {TOKEN_VARIABLE}=$(openssl rand -hex 16)"
            )

    def is_own(self, host_header: str) -> bool:
        """A page can point a name of its own at this machine, and then counts as our origin."""
        if not (match := _HOST.fullmatch(host_header)):
            return False
        name = match[1] or match[2]
        if _is_loopback(name) or name in map(str.lower, self.names):
            return True
        own = (self.host.lower(), socket.gethostname().lower())
        return not _is_loopback(self.host) and (name in own or _address(name) is not None)

    def admits(self, request: Request) -> bool:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        given = given if scheme.lower() == "bearer" else request.cookies.get(COOKIE, "")
        return not self.token or hmac.compare_digest(given.strip().encode(), self.token.encode())


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access, self._uploads = app, access, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        is_upload = scope["method"] == "POST" and scope["path"] in _UPLOAD_PATHS
        limit = MAX_FILE_BYTES if is_upload else MAX_JSON_BYTES
        try:
            self._check_sender(Request(scope))
            _check_size(int(Request(scope).headers.get("content-length", 0)), limit)
            if is_upload and self._uploads >= MAX_UPLOADS:
                text = f"{MAX_UPLOADS} files are under way, which is the limit. Try again shortly."
                raise HTTPException(429, text, {"Retry-After": "1"})
        except HTTPException as refusal:
            return await error_response(refusal)(scope, receive, send_with_headers)
        self._uploads += is_upload
        try:
            await self._app(scope, _limited(receive, limit), send_with_headers)
        finally:
            self._uploads -= is_upload

    def _check_sender(self, request: Request) -> None:
        host, path = request.headers.get("host", "").lower(), request.scope["path"]
        if not self._access.is_own(host):
            raise HTTPException(403, "This Host is not the service's. Name it with --allow-host.")
        origin = request.headers.get("origin", f"http://{host}").lower()
        # Browsers send no Origin for a picture or a link. A link to the app itself does no harm.
        site = request.headers.get("sec-fetch-site", "none")
        from_elsewhere = site not in ("none", "same-origin") and path != "/"
        if from_elsewhere or origin not in (f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "Pages from another origin may not use the service.")
        if not (_OPEN_PATHS.fullmatch(path) or self._access.admits(request)):
            text = "The token is missing or wrong. Send it as: Authorization: Bearer TOKEN"
            raise HTTPException(401, text, {"WWW-Authenticate": "Bearer"})


def error_response(error: HTTPException) -> JSONResponse:
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)


def _limited(receive: Receive, limit: int) -> Receive:
    """A body that comes in chunks does not say its length."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        _check_size(size, limit)
        return message

    return counting


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise HTTPException(413, f"The request is past the limit of {limit // 10**6} MB. Split it.")


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"
