"""The level of each title: which of the sections that are open before it go on, and which end.

Tags, the printed contents, numbering and type each give evidence that a section holds a title.
The sections that stay open are those for which the evidence adds up to the most.
"""

import collections
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from layoutlm_jax.titles import ranks, series, typography, wording
from layoutlm_jax.titles.blocks import Block
from layoutlm_jax.titles.numbering import OUTERMOST
from layoutlm_jax.titles.typography import TOP_OF_PAGE

MAX_LEVEL = 12
DEEPEST_TAG = 6  # Deeper titles get this tag too.
# Kinds whose ranks are nearer than this are peers.
PEERS = 0.15

# In log odds that a section holds a title. `benchmarks.titles_learning` fits them for comparison.
WEIGHTS = {
    "higher_tag": 9.0,
    "same_tag": -6.0,
    "only_one_tagged": 1.5,
    "listed_higher": 5.0,
    "listed_alike": -3.5,
    "only_one_listed": 4.0,
    "extends_number": 20.0,
    "same_scheme": -4.0,
    "within_series": 5.0,
    "interrupts_series": -4.0,
    "outer_division": 8.0,
    "opens_series": 1.0,
    "notes": 5.0,
    "rank": 1.0,
    "higher_rank": 1.0,
    "same_kind": -2.0,
    "front_matter": -7.0,
    "back_matter": -9.0,
    "statements": -6.0,
}


class Heading(NamedTuple):
    order: int
    block: Block
    kind: ranks.Kind
    rank: float
    member: series.Member | None
    stacked: bool  # Whether it follows the title before it without any text.


class Outline:
    """The titles of one document, with what is known of them as a whole."""

    def __init__(self, titles: Sequence[Block], document: Sequence[Block]) -> None:
        self.pages = max((block.page for block in document), default=0)
        members = series.of_titles(titles)
        vocabulary = {word for block in document for word in block.text.split()}
        kinds = ranks.kinds_of(titles, members, vocabulary)
        content = [block for block in document if not block.placed.running]
        before = dict(zip(content[1:], content, strict=False))
        stacked = [
            index > 0
            and before.get(block) is titles[index - 1]
            and before[block].page == block.page
            for index, block in enumerate(titles)
        ]
        rank = ranks.ranked(titles, kinds, members, stacked)
        columns = titles, kinds, map(rank.__getitem__, kinds), members, stacked
        self.headings = [Heading(i, *row) for i, row in enumerate(zip(*columns, strict=True))]
        self._tags = {block.look.tag for block in titles} - {0}
        self._trust = _trust(self.headings)
        self._on_cover = {h.kind for h in self.headings if h.block.page == 1}
        self._count = collections.Counter(kinds)
        self._tagged = collections.Counter(h.kind for h in self.headings if h.block.look.tag)
        self._listed = collections.Counter(h.kind for h in self.headings if h.block.listing)
        self._tables: dict[int, list[Heading]] = collections.defaultdict(list)
        for heading in self.headings:
            if heading.block.listing:
                self._tables[heading.block.listing.table].append(heading)

    def levels(self, weights: Mapping[str, float] = WEIGHTS) -> list[int]:
        """From 1. A title is at most one level below the one before it."""
        path: list[Heading] = []
        levels = []
        for heading in self.headings:
            previous = heading.member.previous if heading.member else None
            depth = next((i for i, section in enumerate(path) if section.order == previous), None)
            if depth is None or _set_and_tagged_apart(path[depth].block, heading.block):
                holds = (
                    sum(weights[name] * value for name, value in self.evidence(section, heading))
                    for section in path[: MAX_LEVEL - 1]
                )
                totals = [0.0, *itertools.accumulate(holds)]
                depth = totals.index(max(totals))
            path = [*path[:depth], heading]
            levels.append(len(path))
        return levels

    def evidence(self, section: Heading, heading: Heading) -> Iterator[tuple[str, float]]:
        """What speaks for the section holding the heading, or against it, by its weight's name."""
        yield from self._by_tags(section, heading)
        yield from self._by_contents(section, heading)
        yield from _by_numbers(section, heading)
        yield from _by_wording(section, heading)
        step = section.rank - heading.rank
        yield "rank", max(-2, min(step, 2))
        yield "higher_rank", 1 if step > PEERS else -1
        yield "same_kind", section.kind == heading.kind
        if heading.block.page > section.block.page:
            yield "front_matter", self._is_front_matter(section, heading)

    def _is_front_matter(self, section: Heading, heading: Heading) -> bool:
        """Whether it heads the contents, or is on a cover: a first page that starts no series."""
        if wording.CONTENTS.fullmatch(section.block.text):
            return True
        opens = section.block.page == 1 and self.pages >= ranks.PAGES_WITH_COVER
        recurs = section.member or self._count[section.kind] > 2 or heading.kind in self._on_cover
        return opens and not recurs

    def _by_tags(self, section: Heading, heading: Heading) -> Iterator[tuple[str, float]]:
        outer, inner = section.block.look.tag, heading.block.look.tag
        if outer and inner and outer != inner:
            yield "higher_tag", self._trust if outer < inner else -self._trust
        elif outer and inner:
            yield "same_tag", self._trust * (len(self._tags) > 1 and outer < DEEPEST_TAG)
        elif outer or inner:
            above, below = (self._share(self._tagged, each) for each in (section, heading))
            yield "only_one_tagged", above - below

    def _by_contents(self, section: Heading, heading: Heading) -> Iterator[tuple[str, float]]:
        outer, inner = section.block.listing, heading.block.listing
        if outer and inner and outer.table == inner.table:
            if outer.level == inner.level:
                yield "listed_alike", 1
            else:
                yield "listed_higher", 1 if outer.level < inner.level else -1
            return
        if section.block.look.tag and heading.block.look.tag and self._trust == 1:
            return
        if self._is_divider(section) or self._is_divider(heading):
            return
        # A title that looks like the listed ones may be one whose entry was not recognised.
        if outer and heading.order < self._tables[outer.table][-1].order:
            yield "only_one_listed", 1 if inner else 1 - self._share(self._listed, heading)
        if inner:
            first, last = self._tables[inner.table][0], self._tables[inner.table][-1]
            is_main = last.block.page - first.block.page > self.pages / 2
            if section.order > first.order or (is_main and not outer):
                yield "only_one_listed", -1 if outer else self._share(self._listed, section) - 1

    def _is_divider(self, heading: Heading) -> bool:
        """An unlisted title that opens a page, in larger type than the main entry that follows."""
        if heading.block.listing or not heading.block.placed.opens_page:
            return False
        return self._count[heading.kind] > 1 and any(
            after.block.listing
            and after.block.listing.level == 1
            and heading.kind.size > 1.2 * after.kind.size
            for after in self.headings[heading.order + 1 : heading.order + 2]
        )

    def _share(self, counts: Mapping[ranks.Kind, int], heading: Heading) -> float:
        return counts[heading.kind] / self._count[heading.kind]


def _set_and_tagged_apart(first: Block, second: Block) -> bool:
    return 0 < first.look.tag != second.look.tag > 0 and first.face != second.face


def _trust(headings: Sequence[Heading]) -> float:
    """From 0 to 1: tags are worth little if titles of one kind have them at random."""
    tags: dict[ranks.Kind, collections.Counter] = collections.defaultdict(collections.Counter)
    for heading in headings:
        if heading.block.look.tag:
            tags[heading.kind][heading.block.look.tag] += 1
    usual = sum(max(counts.values()) for counts in tags.values())
    agreement = usual / max(sum(counts.total() for counts in tags.values()), 1)
    return min(max((agreement - 0.5) / 0.2, 0), 1)


def _by_numbers(section: Heading, heading: Heading) -> Iterator[tuple[str, float]]:
    outer, inner = section.member, heading.member
    outermost = inner is not None and inner.label.word in OUTERMOST
    if outer and inner:
        if outer.label.scheme == inner.label.scheme:
            yield "same_scheme", section.kind.size <= heading.kind.size
        elif inner.label.position[:-1] == outer.label.position and not outermost:
            yield "extends_number", 1
        elif outer.label.word in OUTERMOST and inner.label.word and not outermost:
            yield "outer_division", 1
            return
    if outermost and not (outer and outer.label.word in OUTERMOST):
        yield "outer_division", -1 if outer else -0.5
        return
    if outer and outer.reach > heading.order:
        peers = section.block.listing and section.block.listing == heading.block.listing
        yield "within_series", inner.first > outer.first if inner else not peers
    if inner and inner.previous is not None and inner.previous < section.order:
        # Bare numbers may count on through several larger sections.
        larger = section.kind.size > 1.1 * heading.kind.size and not inner.label.word
        yield "interrupts_series", not (larger or (outer and outer.first < inner.first))
    elif inner and inner.previous is None:
        follows = section.order == heading.order - 1
        if follows and inner.label.position[-1] == 1:
            yield "opens_series", 1 + heading.stacked
        if wording.NOTES.match(section.block.text):
            yield "notes", inner.label.word in ("", "note")


def _by_wording(section: Heading, heading: Heading) -> Iterator[tuple[str, float]]:
    """What the parts of a filing are to each other, whatever their type."""
    outer, inner = section.block, heading.block
    if section.member and section.member.label.word and not section.member.next:
        yield "back_matter", bool(wording.BACK_MATTER.fullmatch(inner.text))
    if wording.BACK_MATTER.fullmatch(outer.text):
        yield "back_matter", inner.page > outer.page and not inner.look.tag
    if _opens_statement(inner) and not (section.member or outer.look.tag):
        minor = outer.top > TOP_OF_PAGE and not outer.listing
        yield "statements", 1 if _opens_statement(outer) else 0.6 * minor


def _opens_statement(block: Block) -> bool:
    named = typography.names_statement(block) or wording.NOTES.match(block.text)
    return bool(named) and block.top < TOP_OF_PAGE


def nest(titles: Sequence[Block], document: Sequence[Block]) -> list[int]:
    return Outline(titles, document).levels()
