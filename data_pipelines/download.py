"""Downloads that continue where they stopped, and appear only when whole."""

import hashlib
import http.client
import shutil
import urllib.error
import urllib.parse
import urllib.request
from http import HTTPStatus
from pathlib import Path

from etils import epath
from filelock import FileLock
from tqdm import tqdm

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike, cache_dir, is_remote, replacing

SILENCE_SECONDS = 60
_BLOCK_BYTES = 1 << 18
# Errors of the disk are OSErrors too, and are reported the same way.
_FAULTS = (OSError, http.client.HTTPException, ValueError)


class RefusedError(LayoutLMError):
    """The server has no such file, or none for this user."""


def download(url: str, target: PathLike, *, secret: str = "") -> None:
    """Fetches `url` unless `target` exists. Processes that share a disk fetch it once.

    `secret` is a part of the address that stays out of every message and file.
    """
    file = epath.Path(target)
    if file.exists():
        return
    part = _part_file(file)
    part.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(part.with_suffix(".lock")):
        if file.exists():
            return
        # Raised here, outside any `except`, so that no error that holds the address is chained.
        if fault := _fetch_while_it_advances(url, part, file.name):
            raise type(fault)(_without(secret, f"Could not download {url} to {file}: {fault}"))
        if is_remote(file):
            with replacing(file) as draft, draft.open("wb") as sink, part.open("rb") as source:
                shutil.copyfileobj(source, sink)
            part.unlink()
        else:
            part.replace(file)
        part.with_suffix(".version").unlink()


def _part_file(target: epath.Path) -> Path:
    if not is_remote(target):
        return Path(target).with_name(f".{target.name}.part")
    # An object in a bucket cannot be appended to.
    cache = Path.home() / ".cache/layoutlm-jax" if is_remote(cache_dir()) else Path(cache_dir())
    return cache / "downloads" / f"{hashlib.sha256(str(target).encode()).hexdigest()[:20]}.part"


def _fetch_while_it_advances(url: str, part: Path, name: str) -> LayoutLMError | None:
    """Returns what went wrong, if anything."""
    while True:
        before = _size(part)
        try:
            _fetch(url, part, name)
            return None
        except urllib.error.HTTPError as error:
            error.close()
            answer = f"the server answered {error.code} {error.reason}."
            if error.code in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
                return RefusedError(f"{answer} Check the address, and your token if it needs one.")
            if error.code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE or not before:
                return LayoutLMError(f"{answer} Try again later.")
            part.unlink()
        except _FAULTS as error:
            if _size(part) <= before:
                return LayoutLMError(
                    f"{getattr(error, 'reason', error)}. Check the network and the disk, and run "
                    "the command again; the download will continue."
                )


def _fetch(url: str, part: Path, name: str) -> None:
    version, start = part.with_suffix(".version"), _size(part)
    headers = {}
    if start and version.exists():
        headers["Range"] = f"bytes={start}-"
        if known := version.read_text():
            headers["If-Range"] = known  # The server sends all of a file that has changed.
    # urllib, because requests and httpx write addresses to their logs.
    request = urllib.request.Request(url, headers=headers)
    with urllib.request.urlopen(request, timeout=SILENCE_SECONDS) as response:
        if response.status != HTTPStatus.PARTIAL_CONTENT:
            start = 0
            part.write_bytes(b"")
            version.write_text(response.headers["ETag"] or response.headers["Last-Modified"] or "")
        total = None if response.length is None else start + response.length
        bar = tqdm(desc=name, total=total, initial=start, unit="B", unit_scale=True, disable=None)
        with bar, part.open("ab") as file:
            while block := response.read1(_BLOCK_BYTES):
                bar.update(file.write(block))
    if total is not None and _size(part) < total:
        raise ConnectionError(f"the connection closed after {_size(part):,} of {total:,} bytes")


def _size(file: Path) -> int:
    return file.stat().st_size if file.exists() else 0


def _without(secret: str, message: str) -> str:
    """Hides the secret as it is, and as addresses and Python's own messages spell it."""
    for spelling in (secret, urllib.parse.quote(secret, safe=""), repr(secret)[1:-1]):
        message = message.replace(spelling, "***") if spelling else message
    return message
