"""PAYSLIPS, by Uthayasooriyar, Ly, Vermet and Corro (MIT licence); downloaded when absent."""

import hashlib
import json
import re
import tempfile
import zipfile
from pathlib import Path

from ml_collections import ConfigDict

from layoutlm_jax.data_pipelines.chunk import Chunk
from layoutlm_jax.data_pipelines.datasets import folder
from layoutlm_jax.data_pipelines.download import download
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import absolute, cache_dir, data_dir
from layoutlm_jax.readers import formats

URL = "https://github.com/buthaya/payslips/archive/ec64d17fa94d876b1834760594340a058dac5106.zip"
# Of the pages' names and content: GitHub does not promise the same archive bytes twice.
DIGEST = "07fde62d49b4ba41b4f8197c9bedc36689ee22ed92ff4b77e6bddc15a3c7e8d8"
_PAGE = re.compile(r"(?:^|/)((?:train|test)/annotations/[\w .-]+\.json)$")


def chunks(data: ConfigDict, split: str) -> list[Chunk]:
    # Only the default folder may be absent. A mistyped one must not turn into the public data.
    if data.dir == data_dir("payslips") and not absolute(data.dir).exists():
        data = ConfigDict(data.to_dict() | {"dir": str(fetch(Path(cache_dir(), "payslips")))})
    root = folder.split_folder(data, split)
    if root is None or not (root / "annotations").is_dir():
        return folder.chunks(data, split)
    annotations = root / "annotations"
    return folder.file_chunks(data, formats.find_files([annotations]), annotations)


def fetch(target: Path) -> Path:
    if target.exists():
        return target
    archive = target.with_suffix(".zip")
    try:
        download(URL, archive)
    except LayoutLMError as error:
        raise LayoutLMError(
            f"{error}\nIf you have a copy, pass --config.data.dir=FOLDER."
        ) from error
    pages = _checked_pages(archive)
    archive.unlink()
    if not pages:
        raise LayoutLMError(f"{URL} did not hold the published PAYSLIPS pages. Try again.")
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        for name, content in pages.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
        draft.rename(target)
    return target


def digest(pages: dict[str, bytes]) -> str:
    total = hashlib.sha256()
    for name in sorted(pages):
        total.update(json.dumps([name, json.loads(pages[name])], sort_keys=True).encode())
    return total.hexdigest()


def _checked_pages(archive: Path) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(archive) as members:
            matches = filter(None, map(_PAGE.search, members.namelist()))
            pages = {match[1]: members.read(match.string) for match in matches}
        return pages if digest(pages) == DIGEST else {}
    except (zipfile.BadZipFile, ValueError):
        return {}
