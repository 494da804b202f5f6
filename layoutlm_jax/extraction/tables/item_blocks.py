"""Items that are no table but a block each, of captions with their values."""

import itertools
from collections.abc import Iterator, Sequence

from layoutlm_jax.extraction.tables import wordings
from layoutlm_jax.extraction.tables.columns import kind_of_role
from layoutlm_jax.extraction.tables.lines import Line, Token, text_of
from layoutlm_jax.extraction.tables.records import Record, is_product
from layoutlm_jax.parsing.normalization import Conventions

_LONGEST_CAPTION = 5
_OPENERS = ("code", "description", "unit_price")


def read_blocks(lines: Sequence[Line], conventions: Conventions) -> list[Record]:
    """A block ends where its first caption comes again. It counts only if its figures multiply."""
    pairs = [(role, value) for line in lines for role, value in _pairs(line)]
    first = next((i for i, (role, _) in enumerate(pairs) if role == "quantity"), len(pairs))
    unseen = {*_OPENERS}
    while first and pairs[first - 1][0] in unseen:
        first -= 1
        unseen.remove(pairs[first][0])
    blocks: list[dict[str, list[list[Token]]]] = []
    for role, value in pairs[first:]:
        if not blocks or (role == pairs[first][0] and "quantity" in blocks[-1]):
            blocks.append({})
        blocks[-1].setdefault(role, [value])
    records = map(Record, blocks)
    return [record for record in records if is_product(record.numbers(conventions))]


def _pairs(line: Line) -> Iterator[tuple[str, list[Token]]]:
    parts: list[list[Token]] = []
    for before, token in zip([None, *line.tokens], line.tokens, strict=False):
        if token.apart or not before or before.text.endswith(":"):
            parts.append([])
        parts[-1].append(token)
    for caption, value in itertools.pairwise(parts):
        if len(caption) > _LONGEST_CAPTION or value[-1].text.endswith(":"):
            continue
        role = wordings.role_of(text_of(caption), wordings.ITEMS)
        kind = kind_of_role(role)
        if kind == value[0].kind == "amount" or (kind == "text" and caption[-1].text.endswith(":")):
            yield role, value
