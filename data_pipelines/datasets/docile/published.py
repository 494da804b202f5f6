"""The archives that DocILE's authors publish, and how to fetch them."""

import os
import re
import urllib.parse

from etils import epath

from layoutlm_jax.data_pipelines.download import RefusedError, download
from layoutlm_jax.readers.docile_store import DOWNLOADS

HOST = "https://docile-dataset-rossum.s3.eu-west-1.amazonaws.com"
UNLABELED_CHUNKS = 94
LABELED_SPLITS = ("train", "val", "trainval")

_CHUNK_NAME = re.compile(r"unlabeled-chunk-(?:ocr-only-)?(\d+)")


def token() -> str:
    """Read anew by each process that needs it, so that it is in no config and no chunk."""
    return os.environ.get("DOCILE_TOKEN", "").strip()


def chunk_number(name: str) -> int | None:
    """Of an unlabelled chunk's archive or index, with or without PDFs."""
    match = _CHUNK_NAME.fullmatch(name)
    return int(match[1]) if match else None


def chunk_archive(root: epath.Path, number: int) -> epath.Path:
    return root / DOWNLOADS / f"unlabeled-chunk-ocr-only-{number:02}.zip"


def fetch(archive: epath.Path) -> None:
    secret = urllib.parse.quote(token(), safe="")
    download(f"{HOST}/{secret}/{archive.name}", archive, secret=token())


def fetch_labeled(root: epath.Path) -> None:
    """DocILE's download script calls the archive by one name, and its README by another."""
    try:
        fetch(root / DOWNLOADS / "labeled-trainval.zip")
    except RefusedError:
        fetch(root / DOWNLOADS / "annotated-trainval.zip")
