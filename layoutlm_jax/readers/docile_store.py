"""DocILE's files as they are distributed: SPLIT.json, annotations/ and ocr/, zipped or not."""

import abc
import contextlib
import json
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from etils import epath

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import is_remote
from layoutlm_jax.readers.limits import MAX_BYTES

# Below the data folder. Kept apart from the user's own files, which may be edited.
DOWNLOADS = "downloads"
DOCUMENTS_PER_CHUNK = 10_000  # Of the unlabelled set.

_OCR_MEMBER = re.compile(r"(?!__MACOSX)(.*/)?ocr/[^/]+\.json")


class Store(abc.ABC):
    """One folder or one zip."""

    path: epath.Path

    @abc.abstractmethod
    def versions(self, folder: str) -> dict[str, int]:
        """The JSON files in `folder`, without extension, each with a number that edits change."""

    @abc.abstractmethod
    def _read(self, name: str) -> bytes: ...

    def load(self, name: str) -> Any:
        """A damaged file raises LayoutLMError; a failing disk or network stays an OSError."""
        try:
            return json.loads(self._read(name))
        except (FileNotFoundError, KeyError) as error:
            raise LayoutLMError(f"{self.path / name} is missing. Fetch it again.") from error
        except (ValueError, RecursionError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise LayoutLMError(
                f"{self.path / name} is damaged: {error}. Fetch it again."
            ) from error

    def ids(self, split: str) -> list[str]:
        ids = self.load(f"{split}.json")
        if not isinstance(ids, list) or not all(isinstance(id_, str) for id_ in ids):
            raise LayoutLMError(
                f'{self.path / split}.json must be a list of document ids, such as ["a1", "b2"].'
            )
        return list(dict.fromkeys(ids))


class _Folder(Store):
    def __init__(self, path: epath.Path) -> None:
        self.path = path

    def versions(self, folder: str) -> dict[str, int]:
        directory = self.path / folder
        if not directory.is_dir():
            return {}
        if is_remote(directory):
            # A request for each of a million objects would take hours, so edits go unseen.
            return {file.stem: 0 for file in directory.iterdir() if _is_json(file.name)}
        with os.scandir(directory) as entries:
            files = (entry for entry in entries if _is_json(entry.name) and entry.is_file())
            return {file.name[:-5]: file.stat().st_mtime_ns + file.stat().st_size for file in files}

    def _read(self, name: str) -> bytes:
        _check_size((self.path / name).stat().length)
        return (self.path / name).read_bytes()


class _Zip(Store):
    def __init__(self, path: epath.Path, archive: zipfile.ZipFile) -> None:
        self.path, self._archive = path, archive
        # Zipping a folder by hand puts everything one level down.
        ocr = next(filter(None, map(_OCR_MEMBER.fullmatch, archive.namelist())), None)
        self._top = (ocr and ocr[1]) or ""

    def versions(self, folder: str) -> dict[str, int]:
        wanted = f"{self._top}{folder}".rstrip("/")
        members = ((info.filename.rpartition("/"), info.CRC) for info in self._archive.infolist())
        return {
            name[:-5]: checksum
            for (parent, _, name), checksum in members
            if parent == wanted and _is_json(name)
        }

    def _read(self, name: str) -> bytes:
        member = self._archive.getinfo(self._top + name)
        _check_size(member.file_size)
        return self._archive.read(member)


@contextlib.contextmanager
def open_store(path: epath.Path) -> Iterator[Store]:
    if not _is_zip(path):
        yield _Folder(path)
        return
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
        except zipfile.BadZipFile as error:
            raise LayoutLMError(
                f"{path} is not a whole zip file. Delete it and download it again."
            ) from error
        yield _Zip(path, archive)


def archives(root: epath.Path) -> list[epath.Path]:
    """The zips in the data folder and among its downloads, or `root` itself if it is one."""
    if _is_zip(root):
        return [root] if root.exists() else []
    folders = (folder for folder in (root, root / DOWNLOADS) if folder.is_dir())
    return [file for folder in folders for file in sorted(folder.iterdir()) if _is_zip(file)]


def indexed_splits(root: epath.Path) -> Iterator[tuple[str, epath.Path]]:
    """Each SPLIT.json's name with its folder or zip, but for the huge unlabelled archives."""
    folder = [] if _is_zip(root) else [root]
    for path in folder + [file for file in archives(root) if not file.name.startswith("unlabeled")]:
        with open_store(path) as store:
            names = sorted(store.versions(""))
        yield from ((name, path) for name in names)


def find_split(root: epath.Path, split: str) -> epath.Path | None:
    return next((path for name, path in indexed_splits(root) if name == split), None)


def _is_zip(path: epath.Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.name.startswith(".")


def _is_json(name: str) -> bool:
    return name.endswith(".json") and not name.startswith(".")


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"{size:,} bytes, where the limit is {MAX_BYTES:,}")
