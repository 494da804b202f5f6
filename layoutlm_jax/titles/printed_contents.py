"""The printed tables of contents: which titles they name, and at what level.

An entry's link or page number says where to look for its title. Printed numbers are turned into
places in the file by the shift that most entries agree on.
"""

import collections
import dataclasses
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from layoutlm_jax.titles import numbering, printed_levels, typography, wording
from layoutlm_jax.titles.blocks import Block, Listing, Look, letters
from layoutlm_jax.titles.pieces import adjoin, joined

MIN_LIKENESS = 0.85
# So many entries must lead to their titles, on as many pages, for a page to count as contents.
MIN_BORNE_OUT = 4
# A text that is on more pages than this says nothing about the shift.
COMMON = 30
_NUMBER = re.compile(r"(?:(?i:page|p\.) ?)?(?:[A-Z] ?[-–] ?)?(\d{1,4})")
_TRAILING = re.compile(rf"[ .…_·]{_NUMBER.pattern}$")
_LEADING = re.compile(r"(\d{1,3}) (?=\D)")


class _Row(NamedTuple):
    """An entry, with the numbers around it that may be its page."""

    position: int  # Among the blocks.
    block: Block
    text: str
    numbers: tuple[int, ...]
    link: int
    edge: float  # Where a number to its right ends, or 0.


class _Shift(NamedTuple):
    spread: int  # Printed pages on a page of the file.
    offset: int

    def page(self, number: int) -> int:
        return number // self.spread + self.offset


def located(blocks: Sequence[Block]) -> list[Block]:
    """The blocks, with a `listing` on those that are named. A title in pieces becomes one block."""
    pages: dict[int, list[int]] = collections.defaultdict(list)
    pages_with = collections.defaultdict(set)
    for index, block in enumerate(blocks):
        pages[block.page].append(index)
        if block.lines <= typography.MAX_LINES and not block.placed.running:
            pages_with[_name(block.text)].add(block.page)
    changed: dict[int, list[Block]] = {}
    tables = [
        (rows, _spans(rows, _shifts(rows, pages_with), blocks, pages, pages_with))
        for rows in _tables(blocks, pages, pages_with)
    ]
    # A title that several tables name belongs to the fullest.
    for rows, spans in sorted(tables, key=lambda table: -len(table[1])):
        for row in rows:
            if row.numbers or row.link or row.position in spans:
                context = row.block.placed._replace(in_contents=True)
                changed[row.position] = [dataclasses.replace(row.block, context=context)]
        found = sorted(
            (row for row in rows if row.position in spans), key=lambda r: spans[r.position][0]
        )
        edges: dict[int, float] = {}
        for row in (row for row in found if row.edge):
            edges[row.block.page] = max(edges.get(row.block.page, 0), row.edge)
        entries = [dataclasses.replace(row.block, text=row.text) for row in found]
        for row, level in zip(found, printed_levels.of_entries(entries, edges), strict=True):
            span = spans[row.position]
            if changed.keys().isdisjoint(span):
                title, *rest = _cut(joined(blocks[span.start : span.stop]), row.text)
                title = dataclasses.replace(title, listing=Listing(rows[0].block.page, level))
                changed |= {index: [] for index in span} | {span.start: [title, *rest]}
    return [new for index, block in enumerate(blocks) for new in changed.get(index, [block])]


def _cut(block: Block, entry: str) -> list[Block]:
    """The title and the text after it, if that was taken for one block."""
    wanted, words = letters(entry), block.text.split()
    if block.lines < 2 or len(block.text) < 1.3 * len(entry) + 10:
        return [block]
    for count, opening in enumerate(itertools.accumulate(map(letters, words[:40])), 1):
        if opening == wanted and count < len(words) and words[count][0].isupper():
            parts = " ".join(words[:count]), " ".join(words[count:])
            return [
                dataclasses.replace(block, text=parts[0], lines=1, bottom=block.top + block.size),
                dataclasses.replace(block, text=parts[1], lead=None, look=Look(), listing=None),
            ]
    return [block]


def _name(text: str) -> str:
    label = numbering.parse(text)
    return letters(text[label.end :] if label else text) or letters(text)


def _tables(
    blocks: Sequence[Block], pages: Mapping[int, list[int]], pages_with: Mapping[str, set[int]]
) -> list[list[_Row]]:
    tables: list[list[_Row]] = []
    for page, indices in pages.items():
        rows = list(_rows(blocks, indices))
        if any(row.block.placed.in_contents for row in rows):
            rows = [row for row in rows if row.block.placed.in_contents]
        elif not _is_borne_out(rows, pages_with):
            continue
        margins = printed_levels.margins([row.block.left for row in rows])
        rows = [row for _, row in sorted(zip(margins, rows, strict=True), key=lambda pair: pair[0])]
        if tables and tables[-1][-1].block.page == page - 1:
            tables[-1] += rows
        else:
            tables.append(rows)
    return tables


def _rows(blocks: Sequence[Block], indices: Sequence[int]) -> Iterator[_Row]:
    content = [index for index in indices if not blocks[index].placed.running]
    figures = collections.defaultdict(list)
    for block in (blocks[index] for index in content):
        if alone := _NUMBER.fullmatch(block.text.lstrip(" .…_·")):
            figures[int(block.top + block.bottom) // 20].append((block, int(alone[1])))
    for index in content:
        block = blocks[index]
        trailing = _TRAILING.search(block.text[-16:]) if block.lines <= 4 else None
        label = numbering.parse(block.text)
        if label and label.end >= len(block.text):
            trailing = None  # "Part 2".
        text = block.text.removesuffix(trailing[0] if trailing else "").rstrip(" .…_·")
        if block.lines > typography.MAX_LINES or sum(map(str.isalpha, text[:40])) < 3:
            continue
        numbers = [int(found[1]) for found in (trailing, _LEADING.match(text)) if found]
        level = [
            (figure, number)
            for band in range(int(block.top) // 10, int(block.bottom) // 10 + 1)
            for figure, number in figures.get(band, ())
            if block.top < (figure.top + figure.bottom) / 2 < block.bottom
        ]
        after = [pair for pair in level if pair[0].left >= block.right]
        before = [pair for pair in level if 0 <= block.left - pair[0].right < 4 * block.size]
        link, edge = block.look.link, block.right if trailing else 0
        for side in filter(None, (before, after)):
            figure, number = min(side, key=lambda pair: abs(pair[0].left - block.left))
            numbers.append(number)
            link, edge = link or figure.look.link, figure.right if side is after else edge
        yield _Row(index, block, text, tuple(numbers), link if link != block.page else 0, edge)


def _targets(row: _Row, pages_with: Mapping[str, set[int]]) -> list[int]:
    """The later pages that have the entry's very words."""
    names = {_name(row.text), letters(_LEADING.sub("", row.text, 1))}
    found = [pages for name in names if len(pages := pages_with.get(name, ())) <= COMMON]
    return sorted({page for pages in found for page in pages if page > row.block.page})


def _shifts(rows: Sequence[_Row], pages_with: Mapping[str, set[int]]) -> dict[_Shift, int]:
    """Each shift that several pages bear out, with their count, the best first."""
    votes = collections.defaultdict(set)
    for row in rows:
        for page, number in itertools.product(_targets(row, pages_with), row.numbers):
            for spread in (1, 2):
                votes[_Shift(spread, page - number // spread)].add(page)
    ranked = sorted(votes, key=lambda shift: (-len(votes[shift]), shift.spread, abs(shift.offset)))
    return {
        shift: len(votes[shift])
        for shift in ranked[:4]
        if shift.spread == ranked[0].spread
        and len(votes[shift]) >= (2 if shift == ranked[0] else 4)
    }


def _is_borne_out(rows: Sequence[_Row], pages_with: Mapping[str, set[int]]) -> bool:
    """For contents in any layout: with numbers on the left, in columns, or with links alone."""
    pointing = [row for row in rows if row.numbers or row.link]
    if len(pointing) < max(MIN_BORNE_OUT, len(rows) / 3):
        return False
    linked = {row.link for row in pointing if row.link in _targets(row, pages_with)}
    best = max([len(linked), *_shifts(pointing, pages_with).values()])
    return best >= max(MIN_BORNE_OUT, len(pointing) / 3)


def _spans(
    rows: Sequence[_Row],
    shifts: Mapping[_Shift, int],
    blocks: Sequence[Block],
    pages: Mapping[int, list[int]],
    pages_with: Mapping[str, set[int]],
) -> dict[int, range]:
    """The blocks of each entry's title, by the entry's index."""
    spans: dict[int, range] = {}
    taken = {row.position for row in rows}
    rows = [row for row in rows if not wording.CAPTION.match(row.text)]

    def place(row: _Row, numbers: Sequence[int], sure: bool) -> None:
        for page in dict.fromkeys(numbers):
            free = [index for index in pages.get(page, ()) if index not in taken]
            if row.position not in spans and (span := _best_span(row, blocks, free, sure)):
                spans[row.position] = span
                taken.update(span)

    for row in rows:
        stated = [row.link, *(shift.page(number) for shift in shifts for number in row.numbers)]
        stated = [page for page in stated if page >= row.block.page]
        place(row, stated, sure=True)
        place(row, [page + step for page in stated[:1] for step in (1, -1)], sure=False)
    # The others lie between their neighbours. One without a number heads the next, so is near it.
    following, ceilings = max(pages), []
    for row in reversed(rows):
        ceilings.append(following)
        following = blocks[spans[row.position][0]].page if row.position in spans else following
    floor = 0
    for row, ceiling in zip(rows, reversed(ceilings), strict=True):
        between = [page for page in _targets(row, pages_with) if floor <= page <= ceiling]
        heads = not row.numbers and ceiling < max(pages)
        place(row, between[::-1] if heads else between, sure=False)
        floor = blocks[spans[row.position][0]].page if row.position in spans else floor
    return spans


def _best_span(row: _Row, blocks: Sequence[Block], free: Sequence[int], sure: bool) -> range | None:
    """Where the page is not `sure`, the block must also look like a title."""
    whole, name = letters(row.text), _name(row.text)
    choices, is_free = [], set(free)
    for start in free:
        if sure and len(whole) > 12 and len(_cut(blocks[start], row.text)) > 1:
            choices.append((MIN_LIKENESS - 0.1, -start, range(start, start + 1)))
        for stop in range(start + 1, start + 4):
            last = blocks[stop - 1] if stop - 1 in is_free else None
            if not last or len(last.text) > 2 * len(row.text) + 20 or last.placed.in_contents:
                break
            pieces = blocks[start:stop]
            if len(pieces) > 1 and not adjoin(*pieces[-2:]):
                break
            text = " ".join(piece.text for piece in pieces)
            likeness = max(
                Indel.normalized_similarity(whole, letters(text)),
                Indel.normalized_similarity(name, _name(text)) - 0.03,
            )
            if sure and len(text) > 20 and whole.startswith(letters(text)):
                likeness = max(likeness, MIN_LIKENESS)  # The entry adds a period or an author.
            if likeness >= MIN_LIKENESS:
                looks_right = any(map(typography.is_title, pieces))
                aside = last.placed.running or last.placed.beside or last.placed.size_ratio < 0.9
                if looks_right or sure:
                    merit = (
                        likeness + 0.1 * looks_right - 0.2 * aside + 0.02 * last.placed.size_ratio
                    )
                    choices.append((merit, -start, range(start, stop)))
    return max(choices, key=lambda choice: choice[:2])[2] if choices else None
