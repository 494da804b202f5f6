"""Items in a list with no columns, in which 2 x 1.50 may stand on any side of a name."""

import itertools
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from layoutlm_jax.extraction.tables import wordings
from layoutlm_jax.extraction.tables.body import is_sum
from layoutlm_jax.extraction.tables.lines import Line
from layoutlm_jax.extraction.tables.records import Record, is_product, number_in
from layoutlm_jax.extraction.tables.till_lines import Entry, entry_of, last_amount
from layoutlm_jax.parsing.normalization import Conventions

_DEDUCTIONS = (("deduction", wordings.DEDUCTIONS),)
_CENTS = re.compile(r"\d[.,]\d\d(?![\d.,])")


def read_list(lines: Sequence[Line], conventions: Conventions) -> list[Record]:
    """From the first line with an amount at the right to the first sum."""
    numbers = [x.text for line in lines for x in line.tokens[-2:] if x.is_money]
    has_cents = 2 * sum(bool(_CENTS.search(text)) for text in numbers) > len(numbers)
    ends = [token.right for line in lines if (token := last_amount(line, has_cents))]
    if not ends:
        return []
    left = min(line.tokens[0].left for line in lines)
    edge = sorted(ends)[len(ends) * 3 // 4]
    margin = edge - 0.22 * (edge - left)
    entries = [entry_of(line, has_cents, margin, conventions) for line in lines]
    items = _before_the_sum(_join_figures(entries, conventions), conventions)
    return [*_records(items, conventions)]


def read_summed_lists(lines: Sequence[Line], kind: str, conventions: Conventions) -> list[Record]:
    """A list anywhere in a letter, if the amount below it is its sum. A payslip has several."""
    priced = [(x, token) for x in lines if (token := last_amount(x, True)) and token.apart]
    numbers = [number_in([token], conventions) or Decimal() for _, token in priced]
    totals = [*itertools.accumulate(numbers, initial=Decimal())]
    starts: dict[Decimal, int] = {}
    found: list[Record] = []
    for end, (line, _) in enumerate(priced):
        start = starts.get(totals[end] - numbers[end], end)
        if is_sum(line, ""):
            starts.clear()
        else:
            starts[totals[end]] = end
        if numbers[end] and end - start > (not is_sum(line, "")):
            records = read_list([x for x, _ in priced[start:end]], conventions)
            if kind == "payslip" and wordings.role_of(line.caption, _DEDUCTIONS):
                for record in records:
                    record.cells["deduction"] = record.cells.pop("amount")
            found += records
            starts.clear()
            if found and kind != "payslip":
                break
    return found


def _before_the_sum(entries: Sequence[Entry], conventions: Conventions) -> list[Entry]:
    total, count = Decimal(), 0
    amounts = [number_in(entry.cells.get("amount", ()), conventions) for entry in entries]
    printed = {*amounts}
    for index, (entry, amount) in enumerate(zip(entries, amounts, strict=True)):
        counted = "quantity" in entry.cells
        if (count or amount) and not (counted and "unit_price" in entry.cells):
            # Some products have Total in their name.
            is_product_name = amount is not None and counted and 2 * amount < total
            is_payment = wordings.PAYMENT.search(entry.line.caption)
            if is_payment or (is_sum(entry.line, "receipt") and not is_product_name):
                return [*entries[:index]]
            # In any language, a sum is what the lines above add up to, unless it is added in turn.
            repeats = amount == total != 0 and 2 * total not in printed
            if (
                repeats
                and not counted
                and entry.name
                and (count > 1 or not _goes_on(amounts[index:]))
            ):
                return [*entries[:index]]
        if amount is not None:
            total, count = total + amount, count + 1
    return [*entries]


def _goes_on(amounts: Sequence[Decimal | None]) -> bool:
    """Whether, after two equal amounts, a later one is the sum of them and of those between."""
    known = [amount for amount in amounts[:50] if amount]
    sums = itertools.accumulate(known, initial=known[0])
    return any(amount == total for amount, total in [*zip(known, sums, strict=False)][1:])


def _join_figures(entries: Sequence[Entry], conventions: Conventions) -> list[Entry]:
    """A line such as 2 x 1.50 goes to the neighbour whose amount it explains."""

    def explains(figures: Entry, item: Entry) -> bool:
        numbers = {role: number_in(x, conventions) for role, x in figures.cells.items()}
        numbers.setdefault("unit_price", numbers.get("amount"))
        amount = number_in(item.cells.get("amount", ()), conventions)
        is_own_item = "amount" in figures.cells and numbers.get("quantity", 1) == 1
        if (
            "unit_price" in item.cells
            or is_own_item
            or figures.cells.keys() >= {"unit_price", "amount"}
        ):
            return False
        return is_product({"quantity": Decimal(1)} | numbers | {"amount": amount})

    options = {
        index: [
            i
            for i in (index - 1, index + 1)
            if 0 <= i < len(entries) and explains(entry, entries[i])
        ]
        for index, entry in enumerate(entries)
        if entry.cells and not entry.name
    }
    sides = [near[0] - index for index, near in options.items() if len(near) == 1]
    side = -1 if sum(sides) > 0 else 0
    for index, near in options.items():
        if near:
            cells = entries[index].cells
            if "amount" in cells:
                cells["unit_price"] = cells.pop("amount")
            entries[near[side]].cells = cells | entries[near[side]].cells
    return [entry for index, entry in enumerate(entries) if not options.get(index)]


def _records(entries: Sequence[Entry], conventions: Conventions) -> Iterator[Record]:
    priced = [index for index, entry in enumerate(entries) if "amount" in entry.cells]
    bare = [index for index in priced if not entries[index].name]
    free = {i for i, x in enumerate(entries) if x.name and not _is_header(x.line)} - {*priced}

    def take(start: int, step: int, most: int) -> list[Entry]:
        near = [*itertools.takewhile(free.__contains__, range(start, start + step * most, step))]
        free.difference_update(near)
        return [entries[index] for index in sorted(near)]

    # Most tills print a name above its figures, and some below.
    below = sum(i + 1 in free for i in bare) > sum(i - 1 in free for i in bare)
    names = {
        # What stands further above the first item is the shop's address.
        index: take(index + 1, 1, 2)
        if below
        else take(index - 1, -1, 1 + (index != priced[0] or index < 3))
        for index in bare
    }
    edge = max(
        (entry.name[-1].right for entry in entries if entry.name and "amount" in entry.cells),
        default=0,
    )
    last: Record | None = None
    for index in priced:
        entry = entries[index]
        cells = {role: [tokens] for role, tokens in entry.cells.items()}
        amount = number_in(entry.cells["amount"], conventions) or Decimal()
        is_discount = amount < 0 or wordings.DISCOUNT.search(entry.line.caption)
        if last and is_discount and "discount" not in last.cells:
            last.cells["discount"] = cells["amount"]
            continue
        if index in names:
            if not names[index]:
                continue
            cells = {role: [x] for role, x in names[index][0].cells.items()} | cells
            cells["description"] = [each.name for each in names[index]]
        for more in take(index + 1, 1, 3):
            upper, lower = cells["description"][-1], more.name
            in_line = abs(lower[0].left - upper[0].left) < 0.6 * more.line.height
            had_room = upper[-1].right + lower[0].right - lower[0].left < edge
            is_note = "details" in cells or "%" in more.line.text or index in names
            wraps = in_line and not had_room and not is_note
            cells.setdefault("description" if wraps else "details", []).append(lower)
        yield (last := Record(cells, frozenset(cells)))


def _is_header(line: Line) -> bool:
    roles = {wordings.role_of(token.text, wordings.ITEMS) for token in line.tokens}
    return len(roles & {"description", "quantity", "unit_price", "amount"}) > 1
