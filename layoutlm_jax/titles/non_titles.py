"""What looks like a title and is none: running headers, the printed contents, and table cells."""

import collections
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence

from layoutlm_jax.titles import numbering, wording
from layoutlm_jax.titles.blocks import LEADER, Block, letters
from layoutlm_jax.titles.columns import Row

MARGIN_BLOCKS = 6  # The most that a running header or footer has.
LONG_REACH = 8  # Pages back, for a header that is frequent but that some pages lack.
SAME_PLACE = 4.0  # Points.
MIN_CONTENTS_ENTRIES = 3
LABEL_ROWS = 3  # The farthest that a label of a table is from its cells.
_WORD = re.compile(r"[^\W\d_]{3}")
_PAGE_REFERENCE = re.compile(r"(?:^|[ .…_])(?:[A-Z]-)?(\d{1,3})$")


def running(pages: Mapping[int, Sequence[Block]], body_size: float) -> set[Block]:
    """Blocks that recur in one place on nearby pages, with nothing else nearer the edge."""
    margins = [
        sorted(blocks, key=lambda block: side * block.top)[:MARGIN_BLOCKS]
        for blocks in pages.values()
        for side in (1, -1)
    ]
    places = collections.defaultdict(list)
    for block in {block for margin in margins for block in margin}:
        places[_wording(block, body_size), block.page].append(block.top)
    totals = collections.Counter(key for key, _ in places)

    found = set()
    for margin in margins:
        stop = None
        for block in margin:
            if stop is not None and abs(block.top - stop) > SAME_PLACE:
                break
            key = _wording(block, body_size)
            frequent = totals[key] > 4 and block.size <= 1.15 * body_size
            steps = [
                step
                for step in range(-LONG_REACH if frequent else -2, 3)
                if step
                for top in places.get((key, block.page + step), ())
                if abs(top - block.top) <= SAME_PLACE
            ]
            # A statement that runs over two pages repeats its title, and the first one counts.
            opens = min(steps, default=0) > 0 and totals[key] < len(pages) / 2
            if steps and not (opens and block.size >= body_size):
                found.add(block)
            elif not steps and stop is None:
                stop = block.top
    return found


def _wording(block: Block, body_size: float) -> tuple[str, int]:
    """Page numbers are left out, but "Chapter 2" and "2.1 Fees" count on, as does large type."""
    label, text = numbering.parse(block.text), letters(block.text)
    counts_on = (label and (label.word or len(label.position) > 1)) or block.size > 1.15 * body_size
    return text if counts_on else re.sub(r"\d+", "", text), round(block.size)


def printed_contents(rows: Sequence[Row], last_page: Mapping[str, int]) -> list[Block]:
    """The entries of a page that lists rising page numbers beside texts which come later.

    `last_page` tells where each text of the document, in `letters`, occurs last.
    """

    def comes_later(text: str) -> bool:
        return bool(_WORD.search(text)) and last_page.get(letters(text), 0) > rows[0][0].page

    numbers, entries, borne_out = [], [], 0
    for index, row in enumerate(rows):
        text = " ".join(block.text for block in row)
        references = [found for block in row for found in _PAGE_REFERENCE.findall(block.text)]
        figures = [block for block in row[1:] if block.is_amount and not block.text.isdigit()]
        if _PAGE_REFERENCE.search(row[-1].text) and _WORD.search(text) and not figures:
            titles = [_PAGE_REFERENCE.sub("", text), *(block.text for block in row[:-1])]
            numbers.append(int(references[-1]))
            entries.append(index)
            borne_out += bool(LEADER.search(text)) or any(map(comes_later, titles))
    rising = sum(first <= second for first, second in itertools.pairwise(numbers))
    headed = any(wording.CONTENTS.fullmatch(row[0].text) for row in rows[: min(entries, default=0)])
    plain = headed or borne_out >= max(MIN_CONTENTS_ENTRIES, len(entries) / 3)
    if not (entries and plain and rising >= 0.7 * (len(numbers) - 1)):
        return []
    # Lines such as "Part I" have no page number of their own.
    first, last = entries[0], entries[-1]
    while first and comes_later(rows[first - 1][0].text):
        first -= 1
    listed = [block for row in rows[first : last + 1] for block in row]
    if any(block.is_prose and block.lines > 3 for block in listed):
        return []  # Tables with text between them.
    return [block for block in listed if not wording.CONTENTS.fullmatch(block.text)]


def table_cells(rows: Sequence[Row]) -> Iterator[Block]:
    """Blocks that share a row, and the labels that stand alone among or above such rows."""
    tabular = [_is_tabular(row) for row in rows]

    def next_cells(index: int, step: int) -> Row | None:
        for other in range(index + step, index + step * (LABEL_ROWS + 1), step):
            if not 0 <= other < len(rows) or tabular[other] or rows[other][0].is_prose:
                return rows[other] if 0 <= other < len(rows) and tabular[other] else None
        return None

    for index, row in enumerate(rows):
        if tabular[index]:
            yield from row
        elif cells := next_cells(index, 1):
            block = row[0]
            gap_below = (min(cell.top for cell in rows[index + 1]) - block.bottom) / (
                block.size or 1
            )
            if block.size > max(cell.size for cell in cells) * 1.05:
                continue
            if next_cells(index, -1):
                gap_above = block.top - max(cell.bottom for cell in rows[index - 1])
                amounts = any(cell.is_amount for cell in cells[1:])
                if gap_above < block.size / 2 or (
                    amounts and gap_below < 1 and cells[0].left < block.right
                ):
                    yield block
            over_columns = (
                block.left > cells[0].right
                and block.left + block.right > cells[0].left + cells[-1].right + 4 * block.size
            )
            if (gap_below < 1 and over_columns) or (
                gap_below < 0.15 and block.style == cells[0].style
            ):
                yield block


def _is_tabular(row: Row) -> bool:
    # A heading in the margin is larger than the paragraph beside it.
    margin_heading = all(block.is_prose and block.size < row[0].size for block in row[1:])
    return not margin_heading or bool(LEADER.search(row[0].text))
