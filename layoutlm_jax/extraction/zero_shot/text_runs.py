"""The stretches of a page that may be one text: a part of a phrase, and the lines that follow."""

import collections
import itertools
import re
from collections.abc import Container, Iterable, Iterator

from layoutlm_jax.extraction.zero_shot.captions import caption_share
from layoutlm_jax.extraction.zero_shot.cues import is_suffix
from layoutlm_jax.extraction.zero_shot.glossary import is_known, terms
from layoutlm_jax.extraction.zero_shot.layout import Phrase, Run

_SEPARATOR = re.compile(r" [-–|•·/] |, |[;|•·] ?")
_LONGEST_TEXT, _MOST_CUTS, _MOST_COPIES = 300, 7, 4


def texts(
    phrases: Iterable[Phrase], names: Container[str], most_lines: int, cut_anywhere: bool = False
) -> Iterator[tuple[Run, ...]]:
    """`names` are the terms of the fields that are asked for, after which a value may start."""
    seen: collections.Counter[str] = collections.Counter()
    for phrase in phrases:
        seen[phrase.text] += 1
        if len(phrase.text) > _LONGEST_TEXT or seen[phrase.text] > _MOST_COPIES:
            continue
        starts, ends = _every_cut(phrase) if cut_anywhere else _cuts(phrase, names)
        for start in starts:
            short = [end for end in ends if start < end < len(phrase.text)][:_MOST_CUTS]
            yield from ((Run(phrase, start, end),) for end in short)
            if start < len(phrase.text):
                yield from _continued(Run(phrase, start, len(phrase.text)), most_lines)


def next_line(run: Run) -> Phrase | None:
    """The phrase that would go on with this text."""
    phrase, below = run.phrase, run.phrase.below
    if below and below.y0 - phrase.y1 < 1.3 * max(phrase.height, below.height):
        return below if len(below.text) <= _LONGEST_TEXT else None
    return None


def _cuts(phrase: Phrase, names: Container[str] = ()) -> tuple[list[int], list[int]]:
    """Where a text may start within a phrase, and where it may end early."""
    text = phrase.text
    starts = {0, *(match.end() for match in re.finditer(r"(?<!\d)[:#]+ ?|: ", text))}
    ends = {match.start() for match in re.finditer(r" ?\((?=[^)]*\d)| (?=\S*\d\S*$)", text)}
    for match in _SEPARATOR.finditer(text):
        starts.add(match.end())
        ends.add(match.start())
    words = text.split(" ")
    in_caption = [any(is_known(x) or x in names for x in terms(word)) for word in words]
    for index, start in enumerate(itertools.accumulate(len(word) + 1 for word in words[:-1])):
        before, after = in_caption[index : index + 2]
        changes_style = phrase.is_bold(start - 2) != phrase.is_bold(start)
        if changes_style or (before and not after):
            starts.add(start)
        if changes_style or (after and not before) or words[index + 1].endswith(":"):
            ends.add(start - 1)
    return sorted(starts)[:_MOST_CUTS], sorted(ends)


def _every_cut(phrase: Phrase) -> tuple[list[int], list[int]]:
    words = list(re.finditer(r"[^\s:]+", phrase.text))
    return [word.start() for word in words], [word.end() for word in words]


def _continued(first: Run, most_lines: int) -> Iterator[tuple[Run, ...]]:
    runs: tuple[Run, ...] = (first,)
    yield runs
    is_block = most_lines > 2
    for _ in range(most_lines - 1):
        below = next_line(runs[-1])
        if (
            not below
            or runs[-1].text.endswith(":")
            or not re.search(r"[^\W\d]|^\d{4,6}$", below.text)
        ):
            return
        if is_block:  # An address may share its last line with a telephone number.
            ends = [end for end in _cuts(below)[1] if end and caption_share(below.text[end:][:8])]
            yield from ((*runs, Run(below, 0, end)) for end in ends[:1])
        yield (runs := (*runs, _whole(below)))
        right = below.right
        if is_block and right and right.x0 - below.x1 < 3 and right.x0 < first.phrase.x1:
            yield (runs := (*runs, _whole(right)))
    if not is_block and (last := next_line(runs[-1])) and is_suffix(last.text):
        yield (*runs, _whole(last))


def _whole(phrase: Phrase) -> Run:
    return Run(phrase, 0, len(phrase.text))
