"""Payslips, with tables, totals for the year, and dates and amounts that only resemble a field.

A tidy payslip states each field once, and its sums hold. A messy one varies as real ones do, to
train beside them: it repeats totals or leaves them out, prints zeros, and has OCR's errors.
"""

import datetime
import itertools
import string
from random import Random

from layoutlm_jax.data_pipelines.synthetic import names, ocr_errors
from layoutlm_jax.data_pipelines.synthetic import payslip_terms as terms
from layoutlm_jax.data_pipelines.synthetic.house_style import HouseStyle, Pair
from layoutlm_jax.data_pipelines.synthetic.payslip_terms import (
    BEGIN,
    END,
    GROSS,
    NET,
    PAY_DATE,
    POST_TAX,
    PRE_TAX,
    TAX,
    TAXABLE,
)
from layoutlm_jax.data_pipelines.synthetic.typesetter import Block, Cell, Typesetter, cell
from layoutlm_jax.document import Document

LABELS = (BEGIN, END, PAY_DATE, GROSS, TAXABLE, NET, TAX, PRE_TAX, POST_TAX)

_NO_FIELD = ""
# The share of messy payslips whose summary has each total.
_IN_SUMMARY = {GROSS: 0.95, PRE_TAX: 0.6, TAXABLE: 0.65, TAX: 0.95, POST_TAX: 0.6, NET: 0.97}
_DOLLAR_FORMS = ((",", ".", "{}"),) * 3 + ((",", ".", "${}"), ("", ".", "{}"), ("", ".", "${}"))
_DEDUCTION_FORMS = ("{}",) * 7 + ("-{}", "{}-", "-{}", "({})")


def compose(house: HouseStyle, facts: Random) -> Typesetter:
    """A tidy one. `house` decides what a firm's payslips share, and `facts` the rest."""
    return _Payslip(house, facts, messy=False).typeset()


def generate_messy(seed: int, index: int) -> Document:
    """No two share a layout, and they have little text but their fields, which keeps them cheap."""
    name = f"payroll-{seed}-{index}"
    draw = Random(name)
    house = HouseStyle(draw, _DOLLAR_FORMS, _DEDUCTION_FORMS, rare_wordings=True)
    page = _Payslip(house, draw, messy=True).typeset().page(LABELS)
    return Document(name, [ocr_errors.misread(page, draw)])


class _Payslip:
    def __init__(self, house: HouseStyle, facts: Random, messy: bool) -> None:
        self._house, self._design, self._facts, self._messy = house, house.design, facts, messy
        self._places = itertools.count(1)  # Tells apart two fields with one label.
        self._first = datetime.date(2016, 1, 1) + datetime.timedelta(facts.randrange(3600))
        self._last = self._first + datetime.timedelta(self._design.choice((6, 13, 13, 27)))
        self._periods = 1 if self._if_messy(0.15) else facts.randint(2, 24)
        gross = int(10 ** facts.uniform(4.7, 6.4))
        pre, post = (int(gross * facts.uniform(0.005, 0.15)) * house.chance(0.6) for _ in range(2))
        tax = int((gross - pre) * facts.uniform(0.1, 0.4))
        self._cents = {GROSS: gross, PRE_TAX: pre, TAXABLE: gross - pre, TAX: tax, POST_TAX: post}
        self._cents |= {NET: gross - pre - tax - post, _NO_FIELD: gross // facts.randint(5, 20)}

    def typeset(self) -> Typesetter:
        house, design = self._house, self._design
        typesetter = Typesetter(design, by_block=self._if_messy(0.6))
        title = house.heading("Pay advice|Payslip|Pay slip|Earnings statement|Pay statement")
        firm = cell(names.firm(design))
        typesetter.add(*house.shuffled([Block([[title]], scale=1.3), Block([[firm]])]))
        if not self._messy:
            typesetter.add(Block([[cell(line)] for line in names.address(design)]))
        blocks = [*house.shuffled([self._details(), self._dates()]), *self._body()]
        while blocks:
            narrow = all(len(block.align) <= 3 for block in blocks[:2])
            count = 2 if narrow and house.chance(0.5) else 1
            typesetter.add(*blocks[:count])
            del blocks[:count]
        if not self._messy:
            typesetter.add(Block([[cell(house.pick(terms.NOTES))]], scale=0.9))
        return typesetter

    def _if_messy(self, share: float) -> bool:
        return self._messy and self._house.chance(share)

    def _body(self) -> list[Block]:
        house, design = self._house, self._design
        tables = [GROSS] * (not self._if_messy(0.15))
        if self._if_messy(0.45):
            tables += [x for x in (PRE_TAX, TAX, POST_TAX) if self._cents[x] and house.chance(0.8)]
        if self._messy:
            repeats = house.chance(0.5)  # Whether totals that a table gives are given again.
            possible = [label for label in _IN_SUMMARY if repeats or label not in tables]
            totals = [label for label in possible if house.chance(_IN_SUMMARY[label])] or [NET]
        else:
            totals = [label for label in _IN_SUMMARY if self._cents[label]]
        body = [self._table(label, label in totals) for label in tables]
        body.insert(design.choice((0, len(body), len(body))), self._summary(totals))
        extras = [self._leave(), self._bank(), house.pairs(self._other_amounts(2))]
        if self._messy:
            extras += [self._year_to_date(), self._table(_NO_FIELD, False)]
        for block in design.sample(extras, design.randint(not self._messy, 2)):
            body.insert(design.randint(len(body) - 1, len(body)), block)
        return body

    def _total(self, label: str, labelled: bool = True) -> Cell:
        return self._amount(label, self._cents[label], labelled)

    def _amount(self, label: str, cents: int, labelled: bool = False) -> Cell:
        is_deduction = cents and label in (PRE_TAX, TAX, POST_TAX)
        spell = self._house.deduction if is_deduction else self._house.amount
        return spell(cents, *[label] * labelled, item=next(self._places))

    def _code(self) -> Cell:
        """A pay item that only its own firm understands."""
        design = self._design
        letters = "".join(design.choices(string.ascii_uppercase, k=design.randint(2, 6)))
        return cell(letters) + self._house.term("|Pay|Allow|Adj|Hol|Ded|Salary|Levy")

    def _for_year(self, cents: int) -> int:
        return int(cents * (1 + (self._periods - 1) * self._facts.uniform(0.9, 1.1)))

    def _dates(self) -> Block:
        house, form = self._house, self._design.random()
        begin, end = house.date(self._first, BEGIN), house.date(self._last, END)
        pairs: list[Pair] = [(house.key(terms.LAST_DAY), end)]
        if form < 0.45:
            pairs = [(house.key(terms.PERIOD), begin + cell(house.pick("to|-|To|TO|")) + end)]
        elif form < 0.82:
            pairs.insert(0, (house.key(terms.FIRST_DAY), begin))
        if not self._if_messy(0.05):
            delay = self._facts.randint(-6 if self._messy else 0, 6)
            paid = house.date(self._last + datetime.timedelta(delay), PAY_DATE)
            pairs.insert(self._design.choice((0, len(pairs))), (house.key(terms.PAY_DAY), paid))
        if house.chance(0.25):
            return Block([[part for pair in pairs for part in pair]], "ll" * len(pairs))
        return house.pairs(pairs)

    def _details(self) -> Block:
        house, design, facts = self._house, self._design, self._facts
        other = self._last + datetime.timedelta(facts.choice((0, 9, -facts.randrange(30, 9000))))
        pairs = [
            (house.key("Employee|Name|Employee name"), cell(names.person(facts))),
            (house.key(terms.DETAILS), cell(names.digits(facts, design.randint(1, 9)))),
            *self._other_amounts(1),
            *[(house.key(terms.OTHER_DATES), house.date(other))] * self._messy,
        ]
        return house.pairs(design.sample(pairs, design.randint(1 if self._messy else 2, 3)))

    def _other_amounts(self, count: int) -> list[Pair]:
        shares = [self._design.choice((0, 0.01, 0.1, 0.1, 26)) for _ in range(count)]
        amounts = [self._house.amount(int(self._cents[GROSS] * share)) for share in shares]
        return [(self._house.key(terms.OTHER_AMOUNTS), amount) for amount in amounts]

    def _table(self, label: str, is_in_summary: bool) -> Block:
        house, design, total = self._house, self._design, self._cents[label]
        title, lines = terms.SECTIONS.get(label, terms.OTHER_TABLES)
        count = design.randint(0, 1 + (label == GROSS)) if self._messy else design.randint(1, 3)
        cuts = sorted(self._facts.randrange(total) for _ in range(count))
        parts = [high - low for low, high in itertools.pairwise([0, *cuts, total])]
        sums = terms.TOTALS[label] if label and house.chance(0.4) else "Total|Totals|Sub total"
        captions = [self._code() if self._if_messy(0.2) else house.term(lines) for _ in parts]
        columns = [[house.heading("Description|Type|Item"), *captions, house.term(sums)]]
        if self._if_messy(0.2):
            span = house.date(self._first) + cell(house.pick("to|-|")) + house.date(self._last)
            columns.append([house.heading("Period|From To"), *[span] * len(parts), []])
        for head in ("Hours|Units|Qty", "Rate") if label == GROSS and house.chance(0.7) else ():
            numbers = [cell(house.number(self._facts.randint(100, 9000))) for _ in parts]
            columns.append([house.heading(head), *numbers, []])
        last = self._total(label, not is_in_summary or house.chance(0.6))
        columns.append(
            [house.heading(terms.THIS_PAY), *(self._amount(label, x) for x in parts), last]
        )
        if house.chance(0.45):
            years = [self._amount(label, self._for_year(part)) for part in (*parts, total)]
            columns.append([house.heading(terms.YEAR_TO_DATE), *years])
        has_total = not is_in_summary or self._if_messy(0.6)
        rows = [list(row) for row in zip(*columns, strict=True)][: len(parts) + 1 + has_total]
        if house.chance(0.5):
            rows[0][0] = house.heading(title)
        else:
            rows.insert(0, [house.heading(title), *[[]] * (len(columns) - 1)])
        return Block(rows, "l" + "r" * (len(columns) - 1), design.choice((None, None, 0.0)))

    def _summary(self, labels: list[str]) -> Block:
        house, design, with_year = self._house, self._design, self._house.chance(0.6)
        if self._if_messy(0.25):
            design.shuffle(labels)
        rows = [[house.term(terms.TOTALS[label]), self._total(label)] for label in labels]
        for row, label in zip(rows, labels, strict=True):
            row += [self._amount(label, self._for_year(self._cents[label]))] * with_year
        for key, amount in self._other_amounts(design.choice((0, 0, 1, 2)) * self._messy):
            rows.insert(design.randint(1, len(rows)), [key, amount, amount][: 2 + with_year])
        if self._if_messy(0.2):
            for part in (self._cents[GROSS], self._cents[_NO_FIELD])[design.randint(0, 1) :]:
                line = [self._code(), house.amount(part), house.amount(self._for_year(part))]
                rows.insert(design.choice((0, 0, len(rows))), line[: 2 + with_year])
        across = len(rows) <= 6 and self._if_messy(0.2)
        if house.chance(0.9 if with_year else 0.3):
            heads = ("|Summary|Totals|Pay summary|Description", terms.THIS_PAY, terms.YEAR_TO_DATE)
            rows.insert(0, [house.heading(wordings) for wordings in heads[: 2 + with_year]])
        if across:
            return Block(list(zip(*rows, strict=True)), house.pick("l|r") * len(rows), place=None)
        return Block(rows, "lrr"[: 2 + with_year], design.choice((None, 0.0, 1.0)))

    def _year_to_date(self) -> Block:
        house = self._house
        form = "{}" if (titled := house.chance(0.5)) else house.pick(terms.SO_FAR)
        rows = [
            [
                house.key(form.format(house.pick(terms.TOTALS[label]))),
                house.amount(self._for_year(self._cents[label])),
            ]
            for label in _IN_SUMMARY
            if label == TAX or house.chance(0.3 if label in (PRE_TAX, POST_TAX) else 0.7)
        ]
        return Block([[house.heading(terms.YEAR_TO_DATE), []]] * titled + rows, "lr")

    def _leave(self) -> Block:
        house = self._house
        rows = [
            [house.heading("Leave|Entitlements|Leave balances"), house.heading("Balance|Hours")]
        ]
        for wordings in ("Annual leave|Holiday", "Sick leave|Personal leave|Total"):
            rows.append([house.term(wordings), cell(house.number(self._facts.randrange(30_000)))])
        return Block(rows, "lr")

    def _bank(self) -> Block:
        house, account = self._house, cell(names.digits(self._facts, 8))
        heads = ("Bank details|Payment details|Disbursements", "Account|BSB", "Amount")
        paid = [house.term("Direct deposit|EFT|Bank credit"), account, self._total(NET, False)]
        return Block([[house.heading(wordings) for wordings in heads], paid], "llr", None)
