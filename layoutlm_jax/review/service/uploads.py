"""The file in a request. Its name is only ever text, and never a place on the disk."""

import mimetypes
import re
from pathlib import PurePosixPath
from typing import Annotated

from fastapi import Depends, File, HTTPException, UploadFile

from layoutlm_jax.readers import formats

_MAX_NAME = 255


async def _only_file(
    file: Annotated[list[UploadFile], File(description="One PDF, scan, photo or OCR file")],
) -> UploadFile:
    if len(file) > 1:
        raise HTTPException(422, f"The request has {len(file)} files. Send each on its own.")
    return file[0]


Upload = Annotated[UploadFile, Depends(_only_file)]


def name_of(upload: UploadFile) -> str:
    return printable(upload.filename or "") or "document"


def printable(name: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f\ud800-\udfff]", "\N{REPLACEMENT CHARACTER}", name)[-_MAX_NAME:]


def suffix_of(name: str, media_type: str | None = None) -> str:
    """Which reader takes the file. The media type speaks for a name with no known extension."""
    suffix = PurePosixPath(name).suffix.lower()
    by_type = mimetypes.guess_extension(media_type or "") or ""
    if suffix not in formats.SUFFIXES and by_type in formats.SUFFIXES:
        return by_type
    return suffix if re.fullmatch(r"\.[a-z][a-z0-9]{0,7}", suffix) else by_type
