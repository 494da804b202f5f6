"""The id and the group that each file of a folder gets."""

import collections
import functools
import logging
import posixpath
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from etils import epath

from layoutlm_jax.errors import LayoutLMError

log = logging.getLogger(__name__)
_warn_once = functools.cache(log.warning)  # A run lists its files several times.


class Entry(NamedTuple):
    """A file, with the id and the group that its document gets."""

    path: epath.Path
    id: str
    group: str


def entries(files: Sequence[epath.Path], folder: epath.Path, group_pattern: str) -> list[Entry]:
    """Names each file. JSON files lose their extension, unless two would then share an id."""
    try:
        pattern = re.compile(group_pattern)
    except re.error as error:
        raise LayoutLMError(f"data.group_pattern is no regular expression: {error}.") from error
    names = [PurePosixPath(file.relative_to(folder).as_posix()) for file in files]
    if names and not any(pattern.search(name.name) for name in names):
        _warn_once(
            f"data.group_pattern ({group_pattern}) matches no file name in {folder}, such as "
            f"{names[0].name}. Each subfolder, or else each file, is a group."
        )
    short = [name.with_suffix("") if name.suffix.lower() == ".json" else name for name in names]
    uses = collections.Counter([*names, *short])
    parents = [str(name.parent) for name in names]
    depth = len(PurePosixPath(posixpath.commonpath(parents or [""])).parts)

    result = []
    for file, name, stem in zip(files, names, short, strict=True):
        id_ = str(stem if uses[stem] == 1 else name)
        match = pattern.search(name.name)
        subfolder = "/".join(name.parts[: depth + 1]) if len(name.parts) > depth + 1 else ""
        result.append(Entry(file, id_, (match and match.group()) or subfolder or id_))
    return result
