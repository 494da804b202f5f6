"""An outline against a true one: titles found, strays, right parents, and FinTOC's score."""

import collections
import dataclasses
import statistics
from collections.abc import Container, Sequence

from rapidfuzz.distance import Indel

from layoutlm_jax.titles import bookmarks
from layoutlm_jax.titles.blocks import Entry

FINTOC_LIKENESS = 0.85


@dataclasses.dataclass(frozen=True)
class OutlineCounts:
    """Counts that add up over documents."""

    gold: int = 0
    predicted: int = 0
    found: int = 0
    nested: int = 0  # Found, and under the right parent.

    def __add__(self, other: "OutlineCounts") -> "OutlineCounts":
        return OutlineCounts(*map(sum, zip(*map(dataclasses.astuple, (self, other)), strict=True)))

    @property
    def stray(self) -> int:
        return self.predicted - self.found


def count(gold: Sequence[Entry], predicted: Sequence[Entry]) -> OutlineCounts:
    """A parent is the nearest ancestor that both outlines have, so a miss counts only once."""
    pairs = bookmarks.match(gold, [(entry.page, entry.title) for entry in predicted])
    theirs, ours = parents(gold, pairs), parents(predicted, set(pairs.values()))
    nested = sum(pairs.get(theirs[mark], -1) == ours[entry] for mark, entry in pairs.items())
    return OutlineCounts(len(gold), len(predicted), len(pairs), nested)


def parents(entries: Sequence[Entry], among: Container[int]) -> list[int]:
    """The index of each entry's nearest ancestor that is `among` these, or -1."""
    path: list[int] = []
    found = []
    for index, entry in enumerate(entries):
        path = [above for above in path if entries[above].level < entry.level]
        found.append(next((above for above in reversed(path) if above in among), -1))
        path.append(index)
    return found


def fintoc(gold: Sequence[Entry], predicted: Sequence[Entry]) -> float:
    """The harmonic mean of Inex F1 and level accuracy, for one document.

    As in the shared task's scorer, a page's titles are paired by their order, so one stray title
    spoils the pairs after it, and a level must be the very same number.
    """
    on_page: dict[int, collections.deque[Entry]] = collections.defaultdict(collections.deque)
    for entry in predicted:
        on_page[entry.page].append(entry)
    pairs = [(mark, on_page[mark.page].popleft()) for mark in gold if on_page[mark.page]]
    if not pairs:
        return 0.0
    right = sum(Indel.normalized_similarity(a.title, b.title) > FINTOC_LIKENESS for a, b in pairs)
    same_level = sum(a.level == b.level for a, b in pairs)
    f1 = 2 * right / (len(gold) + len(predicted))
    return float(statistics.harmonic_mean([f1, same_level / len(pairs)]))
