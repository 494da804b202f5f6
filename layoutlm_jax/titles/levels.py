"""The level of each title: which of the sections that are open before it go on, and which end.

Tags, the printed contents, numbering and type each give evidence that a section holds a title.
The sections that stay open are those for which the evidence adds up to the most.
"""

import collections
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from layoutlm_jax.titles import ranks, series
from layoutlm_jax.titles.blocks import Block
from layoutlm_jax.titles.non_titles import CONTENTS_HEADING
from layoutlm_jax.titles.numbering import OUTERMOST

# From this length, a document has a cover, whose large type is nobody's parent.
PAGES_WITH_COVER = 8
MAX_LEVEL = 12
DEEPEST_TAG = 6  # Deeper titles get this tag too.
# Kinds whose ranks are nearer than this are peers.
PEERS = 0.15
_BACK_MATTER = re.compile(r"signatures?|exhibit index|index to exhibits", re.IGNORECASE)
_NOTES = re.compile(r"notes? (to|aux)\b", re.IGNORECASE)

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
    "opens_series": 0.5,
    "notes": 5.0,
    "rank": 1.0,
    "higher_rank": 1.0,
    "same_kind": -2.0,
    "front_matter": -7.0,
    "back_matter": -9.0,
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
            before.get(block) is above and above.page == block.page
            for above, block in zip([None, *titles], titles, strict=False)
            if above
        ]
        stacked = [False, *stacked][: len(titles)]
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
            if depth is None or self._tags_differ(path[depth], heading):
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
        step = section.rank - heading.rank
        yield "rank", max(-2, min(step, 2))
        yield "higher_rank", 1 if step > PEERS else -1
        yield "same_kind", section.kind == heading.kind
        on_cover = section.block.page == 1 and self.pages >= PAGES_WITH_COVER and not section.member
        if (
            on_cover and self._count[section.kind] < 3 and heading.kind not in self._on_cover
        ) or CONTENTS_HEADING.fullmatch(section.block.text):
            yield "front_matter", heading.block.page > section.block.page
        if section.member and section.member.label.word and not section.member.next:
            yield "back_matter", bool(_BACK_MATTER.fullmatch(heading.block.text))

    def _tags_differ(self, first: Heading, second: Heading) -> bool:
        return (
            0 < first.block.look.tag != second.block.look.tag > 0
            and first.block.face != second.block.face
        )

    def _by_tags(self, section: Heading, heading: Heading) -> Iterator[tuple[str, float]]:
        outer, inner = section.block.look.tag, heading.block.look.tag
        if outer and inner and outer != inner:
            yield "higher_tag", self._trust if outer < inner else -self._trust
        elif outer and inner:
            yield "same_tag", self._trust * (len(self._tags) > 1 and outer < DEEPEST_TAG)
        elif outer or inner:
            yield (
                "only_one_tagged",
                self._share(self._tagged, section) - self._share(self._tagged, heading),
            )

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
        # A title that looks like the listed ones may be one whose entry was not recognised.
        if outer and heading.order < self._tables[outer.table][-1].order:
            yield "only_one_listed", 1 if inner else 1 - self._share(self._listed, heading)
        if inner:
            first, last = self._tables[inner.table][0], self._tables[inner.table][-1]
            is_main = last.block.page - first.block.page > self.pages / 2
            if section.order > first.order or (is_main and not outer):
                yield "only_one_listed", -1 if outer else self._share(self._listed, section) - 1

    def _share(self, counts: Mapping[ranks.Kind, int], heading: Heading) -> float:
        return counts[heading.kind] / self._count[heading.kind]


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
    if outer and outer.next is not None and outer.next > heading.order:
        yield "within_series", not inner or inner.first > outer.first
    if inner and inner.previous is not None and inner.previous < section.order:
        # Bare numbers may count on through several larger sections.
        larger = section.kind.size > 1.1 * heading.kind.size and not inner.label.word
        yield "interrupts_series", not (larger or (outer and outer.first < inner.first))
    elif inner and inner.previous is None:
        follows = section.order == heading.order - 1
        yield (
            "opens_series",
            (follows and inner.label.position[-1] == 1) * (2 + 2 * heading.stacked),
        )
        yield "notes", bool(_NOTES.match(section.block.text)) and inner.label.word in ("", "note")


def nest(titles: Sequence[Block], document: Sequence[Block]) -> list[int]:
    return Outline(titles, document).levels()
