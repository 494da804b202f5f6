"""A page as a JPEG. It runs in another process, which need not import the web framework."""

import io
from pathlib import Path

from layoutlm_jax.readers.pictures import page_picture


def jpeg(path: Path, number: int, width: int) -> bytes | None:
    if (picture := page_picture(path, number, width)) is None:
        return None
    picture.save(content := io.BytesIO(), "JPEG", quality=88)
    return content.getvalue()
