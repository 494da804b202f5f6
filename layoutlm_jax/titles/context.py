"""How each block stands in its document: its type beside the body's, its gaps, its repeats."""

import collections
import dataclasses
from collections.abc import Iterable, Iterator, Sequence

from layoutlm_jax.titles import non_titles
from layoutlm_jax.titles.blocks import Block, Context, colours_differ, letters
from layoutlm_jax.titles.columns import Row, columns

# A page's own body type, as in an appendix, prevails once it has this many characters.
PAGE_PROSE = 600
# Gaps in lines, and distances in blocks, are counted up to here.
FAR = 8
FAINTEST_SHADE = 8  # Of 255.


def in_context(blocks: Sequence[Block]) -> list[Block]:
    """One document's blocks in reading order, each with its context."""
    if not blocks:
        return []
    pages = collections.defaultdict(list)
    pages_with = collections.defaultdict(set)
    for block in blocks:
        pages[block.page].append(block)
        pages_with[letters(block.text)].add(block.page)
    last_page = {text: max(numbers) for text, numbers in pages_with.items() if text}
    styles = _characters(blocks)
    total = styles.total() or 1
    document_body = _body(blocks) or _usual(blocks)
    # Shows where the middle is on a page that has no full line.
    paragraphs = [block for block in blocks if block.is_prose] or blocks
    wide = sorted(paragraphs, key=lambda block: block.width)[len(paragraphs) * 3 // 4]
    running = non_titles.running(pages, document_body.size)

    placed: list[tuple[Block, Context]] = []
    for _, page in sorted(pages.items()):
        content = [block for block in page if block not in running]
        body = _page_body(content, document_body)
        placed += [(block, Context(running=True)) for block in page if block in running]
        runs = columns(content)
        listed = non_titles.printed_contents([row for rows in runs for row in rows], last_page)
        heads = set(_over_prose(content))
        for rows in runs:
            for block, place in _column(rows, body, set(listed), heads):
                context = _beside_body(block, place, body, document_body)
                centred = context.centred or (
                    abs(block.left + block.right - wide.left - wide.right) < 8
                    and block.width < 0.85 * wide.width
                    and not (context.beside or context.run_in)
                )
                opens_page = block is runs[0][0][0]
                placed.append((block, context._replace(centred=centred, opens_page=opens_page)))

    result, to_prose = [], FAR
    for block, context in reversed(placed):
        context = context._replace(
            style_share=styles[block.style] / total,
            repeats=max(len(pages_with[letters(block.text)]) - 1, 0),
            to_prose=0 if context.over_prose else to_prose,
        )
        result.append(dataclasses.replace(block, context=context))
        if not context.running:
            to_prose = 0 if block.is_prose else min(to_prose + 1, FAR)
    return result[::-1]


def _characters(blocks: Iterable[Block]) -> collections.Counter:
    counts: collections.Counter = collections.Counter()
    for block in blocks:
        counts[block.style] += len(block.text)
    return counts


def _usual(blocks: Sequence[Block]) -> Block:
    style = _characters(blocks).most_common(1)[0][0]
    alike = [block for block in blocks if block.style == style]
    paints: collections.Counter[tuple[int, int]] = collections.Counter()
    for block in alike:
        paints[block.look.colour, block.look.shade] += len(block.text)
    return max(alike, key=lambda block: paints[block.look.colour, block.look.shade])


def _body(blocks: Sequence[Block], at_least: int = 1) -> Block | None:
    """A block in the type of most of the prose."""
    prose = [block for block in blocks if block.is_prose]
    return _usual(prose) if sum(len(block.text) for block in prose) >= at_least else None


def _page_body(blocks: Sequence[Block], document_body: Block) -> Block:
    body = _body(blocks, PAGE_PROSE)
    if body is None or body.bold or body.italic:
        return document_body
    small_print = body.font == document_body.font and body.size < document_body.size
    return document_body if small_print else body


def _column(
    rows: Sequence[Row], body: Block, contents: set[Block], heads: set[Block]
) -> Iterator[tuple[Block, Context]]:
    cells = set(non_titles.table_cells(rows))
    left = min(row[0].left for row in rows)
    width = max(max(block.right for row in rows for block in row) - left, 1)
    line = body.size * 1.2 or 1
    floors = [max(block.bottom for block in row) for row in rows]
    ceilings = [min(block.top for block in row) for row in rows]
    gaps = [(top - floor) / line for floor, top in zip(floors, ceilings[1:], strict=False)]
    gaps = [FAR, *(min(max(gap, 0), FAR) for gap in gaps), FAR]
    for index, row in enumerate(rows):
        for block in row:
            indent, fill = (block.left - left) / width, block.width / width
            place = Context(
                gap_above=gaps[index],
                gap_below=gaps[index + 1],
                indent=indent,
                fill=fill,
                centred=indent > 0.04 and abs(2 * indent + fill - 1) < 0.06,
                in_contents=block in contents,
                in_table=block in cells and not (block in heads and _lacks_figures(row)),
                over_prose=block in heads,
                beside=len(row) > 1,
            )
            if (lead := block.lead) and not (place.in_table or place.in_contents):
                opening = place._replace(gap_below=0, fill=lead.width / width, centred=False)
                yield lead, opening._replace(run_in=True)
                yield dataclasses.replace(block, text=block.text.removeprefix(lead.text)), place
            else:
                yield block, place


def _lacks_figures(row: Row) -> bool:
    return not any(block.is_amount for block in row)


def _over_prose(blocks: Sequence[Block]) -> Iterator[Block]:
    """Short blocks in stronger type than a paragraph that starts right under them.

    That holds of a heading also where a sidebar or a chart beside it confuses the columns.
    """
    prose = collections.defaultdict(list)
    for block in blocks:
        if block.is_prose and block.lines > 1:
            prose[round(block.left / 4)].append(block)
    for block in blocks:
        band = round(block.left / 4)
        if block.lines <= 3 and any(
            -2 < below.top - block.bottom < 1.5 * below.size
            and (block.size, block.bold) > (1.02 * below.size if below.bold else below.size, False)
            and block.face != below.face
            for near in (band - 1, band, band + 1)
            for below in prose.get(near, ())
        ):
            yield block


def _beside_body(block: Block, place: Context, body: Block, document_body: Block) -> Context:
    bodies = body, document_body
    return place._replace(
        size_ratio=block.size / body.size if body.size else 1.0,
        bolder=block.bold and not body.bold,
        more_slanted=block.italic and not body.italic,
        other_font=block.font != body.font,
        other_colour=all(colours_differ(block.look.colour, b.look.colour) for b in bodies),
        shaded=abs(block.look.shade - body.look.shade) > FAINTEST_SHADE,
    )
