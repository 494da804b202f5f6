"""Payslips that vary as real ones do, to train beside them.

They have tables with totals, repeated and zero values, and dates and amounts that only resemble
a field. No two share a layout, and there is little text besides, which keeps them cheap.
"""

import datetime
import itertools
import string
from random import Random

from layoutlm_jax.data_pipelines.generated import names
from layoutlm_jax.data_pipelines.generated import payroll_terms as terms
from layoutlm_jax.data_pipelines.generated.house_style import HouseStyle, Pair
from layoutlm_jax.data_pipelines.generated.payslip import (
    BEGIN,
    END,
    GROSS,
    LABELS,
    NET,
    PAY_DATE,
    POST_TAX,
    PRE_TAX,
    TAX,
    TAXABLE,
)
from layoutlm_jax.data_pipelines.generated.sheet import Block, Cell, Sheet, cell
from layoutlm_jax.document import Document

_NO_FIELD = ""
_AMOUNT_FORMS = ((",", ".", "{}"),) * 3 + ((",", ".", "${}"), ("", ".", "{}"), ("", ".", "${}"))
_DEDUCTION_FORMS = ("{}",) * 7 + ("-{}", "{}-", "-{}", "({})")


def generate(seed: int, index: int) -> Document:
    name = f"payroll-{seed}-{index}"
    return Document(name, [_Payslip(Random(name)).sheet().page(LABELS)])


class _Payslip(HouseStyle):
    def __init__(self, draw: Random) -> None:
        super().__init__(draw, _AMOUNT_FORMS, _DEDUCTION_FORMS)
        self._places = itertools.count(1)  # Tells apart two fields with one label.
        self._first = datetime.date(2016, 1, 1) + datetime.timedelta(draw.randrange(3600))
        self._last = self._first + datetime.timedelta(draw.choice((6, 13, 13, 30)))
        self._periods = 1 if self.chance(0.15) else draw.randint(2, 24)
        gross = int(10 ** draw.uniform(4.7, 6.4))
        pre, post = (int(gross * draw.uniform(0.005, 0.15)) * self.chance(0.6) for _ in range(2))
        tax = int((gross - pre) * draw.uniform(0.1, 0.4))
        self._cents = {GROSS: gross, PRE_TAX: pre, TAXABLE: gross - pre, TAX: tax, POST_TAX: post}
        self._cents |= {NET: gross - pre - tax - post, _NO_FIELD: gross // draw.randint(5, 20)}

    def pick(self, wordings: str) -> str:
        """Early wordings more often, and now and then with a letter misread."""
        choices = wordings.split("|")
        (text,) = self.design.choices(choices, [1 / (4 + place) for place in range(len(choices))])
        if len(text) > 6 and "{" not in text and self.chance(0.04):
            place = self.design.randrange(len(text))
            return text[:place] + self.design.choice("ilnec ") + text[place + 1 :]
        return text

    def sheet(self) -> Sheet:
        draw = self.design
        tables = [GROSS] * self.chance(0.85)
        if self.chance(0.45):
            tables += [x for x in (PRE_TAX, TAX, POST_TAX) if self._cents[x] and self.chance(0.8)]
        # A total that its table gives is often not given again.
        repeats = self.chance(0.5)
        odds = {GROSS: 0.95, PRE_TAX: 0.6, TAXABLE: 0.65, TAX: 0.95, POST_TAX: 0.6, NET: 0.97}
        summed = [x for x in odds if (repeats or x not in tables) and self.chance(odds[x])]
        body = [self._table(label, label in summed) for label in tables]
        body.insert(draw.choice((0, len(body), len(body))), self._summary(summed or [NET]))
        extras = [self._so_far(), self._leave(), self._bank(), self.pairs(self._other_amounts(2))]
        for block in draw.sample([*extras, self._table(_NO_FIELD, False)], draw.randint(0, 2)):
            body.insert(draw.randint(len(body) - 1, len(body)), block)

        sheet = Sheet(draw, by_block=self.chance(0.6))
        title = self.heading("Pay advice|Payslip|Pay slip|Earnings statement|Pay statement")
        sheet.add(*self.shuffled([Block([[title]], scale=1.3), Block([[cell(names.firm(draw))]])]))
        blocks = [*self.shuffled([self._details(), self._dates()]), *body]
        while blocks:
            narrow = all(len(block.align) <= 3 for block in blocks[:2])
            count = 2 if narrow and self.chance(0.5) else 1
            sheet.add(*blocks[:count])
            del blocks[:count]
        return sheet

    def _total(self, label: str, labelled: bool = True) -> Cell:
        return self._spelled(label, self._cents[label], labelled)

    def _spelled(self, label: str, cents: int, labelled: bool = False) -> Cell:
        spell = self.deduction if cents and label in (PRE_TAX, TAX, POST_TAX) else self.amount
        return spell(cents, *[label] * labelled, item=next(self._places))

    def _code(self) -> Cell:
        """A pay item that only its own firm understands."""
        draw = self.design
        letters = "".join(draw.choices(string.ascii_uppercase, k=draw.randint(2, 6)))
        return cell(letters) + self.term("|Pay|Allow|Adj|Hol|Ded|Salary|Levy")

    def _year(self, cents: int) -> int:
        return int(cents * (1 + (self._periods - 1) * self.design.uniform(0.9, 1.1)))

    def _dates(self) -> Block:
        draw, form = self.design, self.design.random()
        begin, end = self.date(self._first, BEGIN), self.date(self._last, END)
        pairs: list[Pair] = [(self.key(terms.END), end)]
        if form < 0.45:
            pairs = [(self.key(terms.PERIOD), begin + cell(self.pick("to|-|To|TO|")) + end)]
        elif form < 0.82:
            pairs.insert(0, (self.key(terms.BEGIN), begin))
        if self.chance(0.95):
            paid = self.date(self._last + datetime.timedelta(draw.randint(-6, 6)), PAY_DATE)
            pairs.insert(draw.choice((0, len(pairs))), (self.key(terms.PAY_DATE), paid))
        if self.chance(0.25):
            return Block([[part for pair in pairs for part in pair]], "ll" * len(pairs))
        return self.pairs(pairs)

    def _details(self) -> Block:
        draw = self.design
        other = self._last + datetime.timedelta(draw.choice((0, 9, -draw.randrange(30, 9000))))
        pairs = [
            (self.key("Employee|Name|Employee name"), cell(names.person(draw))),
            (self.key(terms.DETAILS), cell(names.digits(draw, draw.randint(1, 9)))),
            (self.key(terms.OTHER_DATES), self.date(other)),
            *self._other_amounts(1),
        ]
        return self.pairs(draw.sample(pairs, draw.randint(1, 3)))

    def _other_amounts(self, count: int) -> list[Pair]:
        shares = [self.design.choice((0, 0.01, 0.1, 0.1, 26)) for _ in range(count)]
        amounts = [self.amount(int(self._cents[GROSS] * share)) for share in shares]
        return [(self.key(terms.OTHER_AMOUNTS), amount) for amount in amounts]

    def _table(self, label: str, is_repeated: bool) -> Block:
        draw, total = self.design, self._cents[label]
        title, lines = terms.SECTIONS.get(label, terms.OTHER_TABLES)
        cuts = sorted(draw.randrange(total) for _ in range(draw.randint(0, 1 + (label == GROSS))))
        parts = [high - low for low, high in itertools.pairwise([0, *cuts, total])]
        has_total = not is_repeated or self.chance(0.6)
        sums = terms.TOTALS[label] if label and self.chance(0.4) else "Total|Totals|Sub total"
        captions = [self._code() if self.chance(0.2) else self.term(lines) for _ in parts]
        columns = [[self.heading("Description|Type|Item"), *captions, self.term(sums)]]
        if self.chance(0.2):
            span = self.date(self._first) + cell(self.pick("to|-|")) + self.date(self._last)
            columns.append([self.heading("Period|Dates|From To"), *[span] * len(parts), []])
        for head in ("Hours|Units|Qty", "Rate") if label == GROSS and self.chance(0.7) else ():
            numbers = [cell(self.number(draw.randint(100, 9000))) for _ in parts]
            columns.append([self.heading(head), *numbers, []])
        own = [self._spelled(label, part) for part in parts]
        last = self._total(label, not is_repeated or self.chance(0.6))
        columns.append([self.heading(terms.THIS_PAY), *own, last])
        if self.chance(0.45):
            years = [self._spelled(label, self._year(part)) for part in (*parts, total)]
            columns.append([self.heading(terms.YEAR_TO_DATE), *years])
        rows = [list(row) for row in zip(*columns, strict=True)][: len(parts) + 1 + has_total]
        if self.chance(0.5):
            rows[0][0] = self.heading(title)
        else:
            rows.insert(0, [self.heading(title), *[[]] * (len(columns) - 1)])
        return Block(rows, "l" + "r" * (len(columns) - 1), draw.choice((None, None, 0.0)))

    def _summary(self, labels: list[str]) -> Block:
        draw, with_year = self.design, self.chance(0.6)
        if self.chance(0.25):
            draw.shuffle(labels)
        rows = [[self.term(terms.TOTALS[label]), self._total(label)] for label in labels]
        for row, label in zip(rows, labels, strict=True):
            row += [self._spelled(label, self._year(self._cents[label]))] * with_year
        for key, amount in self._other_amounts(draw.choice((0, 0, 1, 2))):
            rows.insert(draw.randint(1, len(rows)), [key, amount, amount][: 2 + with_year])
        if self.chance(0.2):
            for part in (self._cents[GROSS], self._cents[_NO_FIELD])[draw.randint(0, 1) :]:
                line = [self._code(), self.amount(part), self.amount(self._year(part))]
                rows.insert(draw.choice((0, 0, len(rows))), line[: 2 + with_year])
        across = len(rows) <= 6 and self.chance(0.2)
        if self.chance(0.9 if with_year else 0.3):
            heads = ("|Summary|Totals|Pay summary|Description", terms.THIS_PAY, terms.YEAR_TO_DATE)
            rows.insert(0, [self.heading(wordings) for wordings in heads[: 2 + with_year]])
        if across:
            return Block(list(zip(*rows, strict=True)), self.pick("l|r") * len(rows), place=None)
        return Block(rows, "lrr"[: 2 + with_year], draw.choice((None, 0.0, 1.0)))

    def _so_far(self) -> Block:
        form = "{}" if (titled := self.chance(0.5)) else self.pick(terms.SO_FAR)
        rows = [
            [
                self.key(form.format(self.pick(terms.TOTALS[label]))),
                self.amount(self._year(self._cents[label])),
            ]
            for label in (GROSS, PRE_TAX, TAXABLE, TAX, POST_TAX, NET)
            if label == TAX or self.chance(0.3 if label in (PRE_TAX, POST_TAX) else 0.7)
        ]
        return Block([[self.heading(terms.YEAR_TO_DATE), []]] * titled + rows, "lr")

    def _leave(self) -> Block:
        rows = [[self.heading("Leave|Entitlements|Leave balances"), self.heading("Balance|Hours")]]
        for wordings in ("Annual leave|Holiday", "Sick leave|Personal leave|Total"):
            rows.append([self.term(wordings), cell(self.number(self.design.randrange(30_000)))])
        return Block(rows, "lr")

    def _bank(self) -> Block:
        heads = ("Bank details|Payment details|Disbursements", "Account|BSB", "Amount")
        account = cell(names.digits(self.design, 8))
        paid = [self.term("Direct deposit|EFT|Bank credit"), account, self._total(NET, False)]
        return Block([[self.heading(wordings) for wordings in heads], paid], "llr", None)
