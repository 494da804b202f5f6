"""How the kinds of title rank in one document.

A kind starts with the rank that its type suggests. The document then corrects that: a kind rises
above those that follow right under it, that come after it in their sections, or that its numbered
sections contain. This is a Bradley-Terry model whose prior is the type.
"""

import collections
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from layoutlm_jax.titles.blocks import Block, colours_differ, letters
from layoutlm_jax.titles.numbering import OUTERMOST
from layoutlm_jax.titles.series import Member

# From this length, a document has a cover, whose large type is nobody's parent.
PAGES_WITH_COVER = 8
# Kinds whose ranks by type are nearer than this are compared by which of them comes first.
NEAR = 1.6
COMPARED_KINDS = 24
# How firmly a kind keeps to the rank that its type suggests.
PRIOR = 0.8
STEPS = 200


class Kind(NamedTuple):
    """Titles that look alike and are numbered alike."""

    weight: float  # 0 is regular and 1 is bold.
    size: float
    italic: bool
    underlined: bool
    colour: int
    capitals: bool
    centred: bool
    indented: bool
    run_in: bool
    sentence: bool
    scheme: str


def kinds_of(
    titles: Sequence[Block], members: Sequence[Member | None], vocabulary: set[str]
) -> list[Kind]:
    """`vocabulary` has the document's words as they are spelt."""
    used = collections.Counter(block.look.colour for block in titles)
    colours = [colour for colour, _ in used.most_common(COMPARED_KINDS)]
    kinds = []
    for block, member in zip(titles, members, strict=True):
        name, place = block.text[member.label.end if member else 0 :], block.placed
        # "FEES" shows a style and "ESG" does not: only the first is also written in lower case.
        is_word = len(letters(name)) > 2 and letters(name) in vocabulary
        count = sum(map(str.isalpha, name))
        capitals = sum(map(str.isupper, name)) > 0.85 * count and (count > 5 or is_word)
        kinds.append(
            Kind(
                weight=block.weight,
                size=block.style[1],
                italic=block.italic,
                underlined=block.underlined,
                colour=next((c for c in colours if not colours_differ(c, block.look.colour)), 0),
                capitals=capitals or (not count and block.all_caps),
                centred=place.centred,
                indented=place.indent > 0.025 and not (place.centred or member or place.run_in),
                run_in=place.run_in,
                sentence=block.is_prose and not member and name.endswith("."),
                scheme=member.label.scheme if member else "",
            )
        )
    return _without_accidents(kinds, titles, members)


def _without_accidents(
    kinds: list[Kind], titles: Sequence[Block], members: Sequence[Member | None]
) -> list[Kind]:
    """A title that fills its line, or is slightly resized, joins the kind that it belongs to."""
    counts = collections.Counter(kinds)
    sizes = collections.defaultdict(list)
    for kind, _ in counts.most_common():
        sizes[kind._replace(size=0)].append(kind)
    result: list[Kind] = []
    for kind, block, member in zip(kinds, titles, members, strict=True):
        # A colour marks a kind well enough for its sizes to differ more.
        slack = 0.12 if kind.colour and block.placed.size_ratio < 1.5 else 0.03
        usual = next(
            k for k in sizes[kind._replace(size=0)] if abs(k.size - kind.size) <= slack * kind.size
        )
        rivals = [usual]
        if block.placed.fill > 0.75 or counts[usual] == 1:
            rivals.append(usual._replace(centred=not usual.centred, indented=False))
        if usual.indented and 4 * counts[usual] < counts[usual._replace(indented=False)]:
            rivals.append(usual._replace(indented=False))
        if block.all_caps and not usual.capitals:
            rivals.append(usual._replace(capitals=True))
        counts_on = member and member.previous is not None
        result.append(
            result[member.first] if member and counts_on else max(rivals, key=counts.__getitem__)
        )
    return result


def ranked(
    titles: Sequence[Block],
    kinds: Sequence[Kind],
    members: Sequence[Member | None],
    stacked: Sequence[bool],
) -> dict[Kind, float]:
    """A higher rank holds a lower. `stacked` tells the titles that follow another without text."""
    examples = collections.defaultdict(list)
    for block, kind in zip(titles, kinds, strict=True):
        examples[kind].append(block)
    prior = {kind: _by_type(kind, blocks) for kind, blocks in examples.items()}
    wins: collections.Counter[tuple[Kind, Kind]] = collections.Counter()
    for index in range(1, len(titles)):
        # Small type above large is a kicker or the end of a list, and a cover proves nothing.
        smaller = kinds[index - 1].size < kinds[index].size / 1.15
        on_cover = titles[index].page == 1 and titles[-1].page >= PAGES_WITH_COVER
        if stacked[index] and not (smaller or on_cover):
            wins[kinds[index - 1], kinds[index]] += 2
    wins.update(_first_comers(kinds, prior))
    for index, member in enumerate(members):
        if member and member.next:
            outer = kinds[index]
            inside = set(kinds[index + 1 : member.next])
            wins.update(
                (outer, kind) for kind in inside if kind.size <= outer.size and not _is_outer(kind)
            )
    return _fitted(prior, {pair: count for pair, count in wins.items() if pair[0] != pair[1]})


def _is_outer(kind: Kind) -> bool:
    return kind.scheme.partition(" ")[0] in OUTERMOST


def _by_type(kind: Kind, blocks: Sequence[Block]) -> float:
    shade = np.mean([b.placed.shaded * (1 if b.look.shade < 225 else 0.3) for b in blocks])
    ruled = np.mean([block.look.ruled for block in blocks])
    opens_pages = sum(block.placed.opens_page for block in blocks) / (len(blocks) + 1)
    return float(
        12 * math.log(max(kind.size, 1))
        + 1.2 * kind.weight
        + (-0.5 if kind.weight else 0.3) * kind.italic
        + 0.45 * kind.underlined
        + 0.2 * blocks[0].placed.other_colour
        + 0.7 * kind.capitals
        + 0.8 * kind.centred
        - 0.3 * kind.indented
        - 3.0 * kind.run_in
        + 1.2 * shade
        + 0.3 * ruled
        + 0.5 * (opens_pages > 0.6)
        - 1.2 * kind.sentence
    )


def _first_comers(kinds: Sequence[Kind], prior: dict[Kind, float]) -> Iterator[tuple[Kind, Kind]]:
    """Of two kinds that look much alike, the one that comes first in each section that has both."""
    counts = collections.Counter(kinds).most_common(COMPARED_KINDS)
    common = [kind for kind, count in counts if count > 1]
    for pair in itertools.combinations(common, 2):
        low, high = sorted(map(prior.__getitem__, pair))
        if high - low > NEAR:
            continue
        seen: list[Kind] = []
        for kind in kinds:
            if kind in pair:
                if kind not in seen:
                    seen.append(kind)
                    if len(seen) == 2:
                        yield seen[0], seen[1]
            elif prior[kind] > high or kind.scheme:
                seen = []


def _fitted(prior: dict[Kind, float], wins: dict[tuple[Kind, Kind], int]) -> dict[Kind, float]:
    place = {kind: index for index, kind in enumerate(prior)}
    start = np.array(list(prior.values()))
    above, below = np.array([[place[kind] for kind in pair] for pair in wins], int).reshape(-1, 2).T
    # A habit that recurs a hundred times is not a hundred proofs.
    weights = np.sqrt(np.array(list(wins.values()), float))
    stiffness = PRIOR + np.bincount(np.r_[above, below], np.r_[weights, weights], len(start))
    ranks = start.copy()
    for _ in range(STEPS):
        surprise = weights * (1 - np.tanh(ranks[above] - ranks[below])) / 2
        pull = np.bincount(above, surprise, len(start)) - np.bincount(below, surprise, len(start))
        ranks += (pull - PRIOR * (ranks - start)) / stiffness
    return dict(zip(prior, ranks.tolist(), strict=True))
