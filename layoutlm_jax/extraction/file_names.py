"""Files, as a table may name them."""

import collections
import unicodedata
from collections.abc import Iterable
from pathlib import PurePosixPath


class FileNames:
    """Finds a file as a table may name it: in any case, with or without its folders or suffix."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_ending: dict[tuple[str, ...], list[str]] = collections.defaultdict(list)
        self._by_whole: dict[tuple[str, ...], list[str]] = collections.defaultdict(list)
        for name in dict.fromkeys(names):
            path = _folded(name)
            self._by_whole[path.parts].append(name)
            for parts in {path.parts, (*path.parts[:-1], path.stem)}:
                for start in range(len(parts)):
                    self._by_ending[parts[start:]].append(name)

    def matches(self, name: str) -> list[str]:
        """The names that share the longest ending with `name`."""
        parts = _folded(name).parts
        for start in range(len(parts)):
            if found := self._by_whole.get(parts[start:]) or self._by_ending.get(parts[start:]):
                return [name] if name in found else found
        return []


def _folded(name: str) -> PurePosixPath:
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/").casefold())


def folders_agree(first: str, second: str) -> bool:
    """As far up as both names go."""
    upwards = (reversed(_folded(name).parent.parts) for name in (first, second))
    return all(one == other for one, other in zip(*upwards, strict=False))
