"""Invoices and bank statements of several pages, in six languages, whose sums hold."""

import csv
import datetime
import io
import itertools
from collections.abc import Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from random import Random
from typing import Any, NamedTuple

from etils import epath

from layoutlm_jax.data_pipelines.synthetic import names
from layoutlm_jax.data_pipelines.synthetic.documents import DOCUMENTS_PER_FIRM
from layoutlm_jax.data_pipelines.synthetic.long_table import LongTable, set_pages
from layoutlm_jax.data_pipelines.synthetic.pdf import write_pdf
from layoutlm_jax.data_pipelines.synthetic.table_style import TableStyle, Value, text
from layoutlm_jax.data_pipelines.synthetic.table_terms import LANGUAGES
from layoutlm_jax.data_pipelines.synthetic.typesetter import Block, Cell, cell
from layoutlm_jax.document import Document, Span
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike, write_file

# The columns of lines.csv. A firm prints only some of them.
COLUMNS = {
    "invoice": "code description quantity unit unit_price tax_rate amount".split(),
    "statement": "transaction_date value_date description debit credit amount balance".split(),
}
_Values = dict[str, Value]


class Itemised(NamedTuple):
    """`values` and `lines` are as a user would type them. `rows` has each line's runs of words,
    with the index of their page; they are among the pages' `gold`, as the values are.
    """

    document: Document
    values: dict[str, str]
    lines: list[dict[str, str]]
    rows: list[list[tuple[int, Span]]]


def generate(
    seed: int, index: int, kind: str, *, language: str = "", items: int = 0, firms: int = 0
) -> Itemised:
    """Neighbouring indices share a firm, and so a layout, unless so many `firms` take turns.

    The `language` and the number of `items` are drawn where they are not given.
    """
    if kind not in COLUMNS or language not in ("", *LANGUAGES):
        raise LayoutLMError(f"Choose a kind of {tuple(COLUMNS)} and a language of {LANGUAGES}.")
    firm = f"itemised-{kind}-{seed}-firm-{index % firms if firms else index // DOCUMENTS_PER_FIRM}"
    style, facts = TableStyle(firm, language), Random(f"itemised-{kind}-{seed}-{index}")
    issuer = text(names.firm(style.design))
    count = items or facts.choice((facts.randint(2, 12), facts.randint(25, 60)))
    details, table, totals = (_invoice if kind == "invoice" else _statement)(style, facts, count)
    issued_by = "seller" if kind == "invoice" else "bank"
    letterhead = [
        [
            Block([[cell(issuer.printed, issued_by, bold=True)]], scale=1.3),
            Block([[cell(style.term(kind), bold=True)]], place=1.0, scale=1.3),
        ],
        [
            Block([[cell(line)] for line in (names.person(facts), *names.address(facts))]),
            _pairs(style, details),
        ],
    ]
    values = {issued_by: issuer} | details | totals
    below = [] if table.closing else [_pairs(style, totals)]
    pages, rows = set_pages(style, letterhead, table, below, {*values, *COLUMNS[kind]})
    return Itemised(
        Document(f"{kind}-{seed}-{index}", pages, group=firm),
        {label: value.typed for label, value in values.items()},
        [{x: item[x].typed for x in COLUMNS[kind] if x in item} for item in table.items],
        rows,
    )


def write_folder(
    folder: PathLike, kind: str, count: int, *, seed: int = 0, **options: Any
) -> list[Itemised]:
    """Writes `count` PDFs, values.csv and lines.csv. The `options` are those of `generate`."""
    made = [generate(seed, index, kind, **options) for index in range(count)]
    files = {f"{each.document.id}.pdf": each for each in made}
    for name, each in files.items():
        write_pdf(each.document, epath.Path(folder) / name)
    values = [{"file": name} | each.values for name, each in files.items()]
    lines = [{"file": name} | line for name, each in files.items() for line in each.lines]
    used = [column for column in COLUMNS[kind] if any(column in line for line in lines)]
    _write_csv(epath.Path(folder) / "values.csv", [*values[0]] if values else ["file"], values)
    _write_csv(epath.Path(folder) / "lines.csv", ["file", *used], lines)
    return made


def _write_csv(path: PathLike, columns: Sequence[str], rows: Sequence[Mapping[str, str]]) -> None:
    content = io.StringIO()
    writer = csv.DictWriter(content, columns)
    writer.writeheader()
    writer.writerows(rows)
    write_file(path, content.getvalue())


def _pairs(style: TableStyle, values: _Values) -> Block:
    rows = [[cell(style.term(label)), cell(x.printed, label)] for label, x in values.items()]
    return Block(rows, "lr", place=1.0)


def _in_table(style: TableStyle, values: _Values) -> list[tuple[str, Cell]]:
    return [(style.term(label), cell(x.printed, label)) for label, x in values.items()]


def _day(facts: Random) -> datetime.date:
    return datetime.date(2018, 1, 1) + datetime.timedelta(facts.randrange(2800))


def _rounded(cents: Decimal) -> int:
    return int(cents.to_integral_value(ROUND_HALF_UP))


def _invoice(style: TableStyle, facts: Random, count: int) -> tuple[_Values, LongTable, _Values]:
    order = style.design.choice(
        ["position code description quantity unit unit_price tax_rate amount"] * 3
        + [
            "position quantity unit code description unit_price tax_rate amount",
            "position code description tax_rate unit_price quantity unit amount",
        ]
    )
    optional = ("position", "code", "unit", "tax_rate")
    columns = [name for name in order.split() if name not in optional or style.chance(0.45)]
    percent, quantity_step = style.design.choice((7, 10, 19, 20, 21, 22)), style.design.random()
    items, amounts = [], []
    for position in range(1, count + 1):
        quantity = Decimal(facts.randint(1, 24))
        if quantity_step < 0.3:
            quantity = (quantity * facts.choice((100, 100, 50, 25))).scaleb(-2)
        price = int(10 ** facts.uniform(2.3, 5.2))
        amounts.append(_rounded(quantity * price))
        more = facts.sample(style.wordings("details"), facts.choice((0, 0, 0, 1, 1, 2, 3)))
        item = {
            "position": text(str(position)),
            "code": text(facts.choice("ABKT") + "-" + names.digits(facts, 4)),
            "description": text(", ".join([facts.choice(style.wordings("goods")), *more])),
            "quantity": style.number(quantity),
            "unit": text(facts.choice(style.wordings("units"))),
            "unit_price": style.money(price),
            "tax_rate": Value(f"{percent}%", str(percent)),
            "amount": style.money(amounts[-1]),
        }
        items.append({name: item[name] for name in columns})
    net, tax = sum(amounts), _rounded(Decimal(sum(amounts) * percent) / 100)
    number = style.design.choice(("{}", "INV-{}", "F{}", "R/{}")).format(names.digits(facts, 6))
    totals = {"subtotal": net, "tax": tax, "total": net + tax}
    sums = {label: style.money(cents) for label, cents in totals.items()}
    table = LongTable(
        {name: style.term(name) for name in columns},
        items,
        [*map(style.money, itertools.accumulate(amounts))],
        closing=_in_table(style, sums) if style.chance(0.4) else (),
    )
    return {"invoice_number": text(number), "date": style.date(_day(facts))}, table, sums


def _statement(style: TableStyle, facts: Random, count: int) -> tuple[_Values, LongTable, _Values]:
    money = style.design.choice((["debit", "credit"], ["credit", "debit"], ["amount"]))
    dates = ["transaction_date"] + ["value_date"] * style.chance(0.35)
    columns = [*dates, "description", *money, "balance"]
    date_once, balance_once = style.chance(0.2), style.chance(0.2)  # A day.
    steps = [facts.choice((0, 0, 1, 1, 2)) for _ in range(count)]
    first = _day(facts)
    days = [first + datetime.timedelta(passed) for passed in itertools.accumulate(steps)]
    balances, items = [facts.randrange(50_000, 2_000_000)], []
    for place, day in enumerate(days):
        cents = int(10 ** facts.uniform(2.5, 5.3)) * facts.choice((-1, -1, 1))
        balances.append(balances[-1] + cents)
        words = [facts.choice(style.wordings("paid" if cents < 0 else "received"))]
        words += [names.firm(facts), *[f"REF {names.digits(facts, 9)}"] * (facts.random() < 0.3)]
        item = {
            "transaction_date": style.date(day),
            "value_date": style.date(day + datetime.timedelta(facts.choice((0, 0, 1)))),
            "description": text(" ".join(words)),
            "debit" if cents < 0 else "credit": style.money(abs(cents)),
            "amount": style.money(cents),
        }
        if date_once and place and day == days[place - 1]:
            item["transaction_date"] = Value("", day.isoformat())
        if not (balance_once and day in days[place + 1 : place + 2]):
            item["balance"] = style.money(balances[-1])
        items.append({name: item[name] for name in columns if name in item})
    opening = {"opening_balance": style.money(balances[0])}
    closing = {"closing_balance": style.money(balances[-1])}
    inside = style.chance(0.6)
    table = LongTable(
        {name: style.term("sum" if name == "amount" else name) for name in columns},
        items,
        [*map(style.money, balances[1:])],
        *([_in_table(style, opening), _in_table(style, closing)] if inside else []),
    )
    account = text(names.digits(facts, 10))
    details = {"account_number": account, "statement_date": style.date(days[-1])}
    return details, table, opening | closing
