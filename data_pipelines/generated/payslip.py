"""Payslips, on which gross pay less tax and deductions is exactly the net pay."""

import datetime
from collections.abc import Callable
from random import Random
from typing import NamedTuple

from layoutlm_jax.data_pipelines.generated import names
from layoutlm_jax.data_pipelines.generated.house_style import HouseStyle, Pair
from layoutlm_jax.data_pipelines.generated.sheet import Block, Cell, Sheet, cell

BEGIN, END, PAY_DATE = "BEGIN_PAY_PERIOD", "END_PAY_PERIOD", "PAY_DATE"
GROSS, TAXABLE, NET = "GROSS_PAY_PER_PERIOD", "GROSS_TAXABLE_PER_PERIOD", "NET_PAY_PER_PERIOD"
TAX = "PAYG_TAX_PER_PERIOD"
PRE_TAX, POST_TAX = "PRE_TAX_DEDUCTION_PER_PERIOD", "POST_TAX_DEDUCTIONS_PER_PERIOD"
LABELS = (BEGIN, END, PAY_DATE, GROSS, TAXABLE, NET, TAX, PRE_TAX, POST_TAX)

_WORDINGS = {
    GROSS: "Gross pay|Gross earnings|Total gross|Gross|Total earnings|Gross wages|Gross salary",
    PRE_TAX: "Pre-tax deductions|Salary sacrifice|Before tax deductions|Pre tax|Pre-tax items",
    TAXABLE: "Taxable gross|Taxable income|Taxable earnings|Taxable pay|Taxable wages|Taxable",
    TAX: "PAYG tax|Tax|Income tax|PAYG withholding|Tax withheld|Total tax|PAYG|Less tax",
    POST_TAX: "Post-tax deductions|After tax deductions|Other deductions|Post tax|After-tax items",
    NET: "Net pay|Net payment|Take home pay|Net|Net income|Total net pay|Nett pay|Net wages",
}
_BASE_PAY = "Ordinary hours|Base salary|Normal pay|Regular|Base hourly|Ordinary time|Salary"
_EXTRA_PAY = (
    "Overtime|Overtime x1.5|Double time",
    "Annual leave|Holiday pay|Vacation",
    "Sick leave|Personal leave|Carer's leave",
    "Shift loading|Night shift|Weekend penalty",
    "Public holiday|On call|Training|Travel time",
)
_YEAR_TO_DATE = "YTD|Year to date|YTD amount|Y.T.D.|This year|YTD total"
_THIS_PAY = "This pay|Current|Amount|This period|Period|Value"
_JOBS = "Clerk|Driver|Analyst|Nurse|Site manager|Technician|Sales assistant|Chef|Electrician"
_NOTES = (
    "Please keep this payslip for your tax records.",
    "Questions about your pay? Contact the payroll office.",
    "This statement is private and confidential.",
    "Timesheets are due by noon on the last day of each period.",
    "Leave balances are estimates and may change after approval.",
    "Tell us at once if your bank details or address have changed.",
)


class _Earning(NamedTuple):
    """Hours are in hundredths and the rate in cents."""

    name: Cell
    hours: int
    rate: int

    @property
    def cents(self) -> int:
        return (self.hours * self.rate + 50) // 100


def compose(house: HouseStyle, facts: Random) -> Sheet:
    """`house` decides all that a firm's payslips share, and `facts` what is this one's own."""
    design = house.design
    sheet = Sheet(design)
    days = design.choice((7, 14, 14, 28))
    periods = facts.randint(2, 360 // days)
    earnings = _earnings(house, facts, days)
    amounts = _amounts(house, facts, sum(earning.cents for earning in earnings))
    year_to_date = _year_to_date(amounts, facts, periods) if house.chance(0.7) else None

    employer = Block([[cell(names.firm(design), bold=True)]], scale=design.uniform(1.1, 1.7))
    title = house.heading("Payslip|Pay slip|Pay advice|Earnings statement|Pay statement|Pay stub")
    sheet.add(*house.shuffled([employer, Block([[title]], place=design.random(), scale=1.4)]))
    lines = [*names.address(design), f"{house.pick('ABN|Tax ID|Reg.')} {names.digits(design, 9)}"]
    sheet.add(Block([[cell(line)] for line in lines], place=design.choice((0.0, 0.0, 0.5, 1.0))))
    details = house.shuffled([_employee(house, facts), _dates(house, facts, days)])
    _add_beside_or_below(sheet, details, house.chance(0.75))

    table = _earnings_table(house, earnings, periods if year_to_date else 0)
    summary = _summary(house, amounts, year_to_date)
    for block in (summary, table) if house.chance(0.25) else (table, summary):
        sheet.add(block)
    extras = [_leave(house, facts), _fund(house, facts, amounts[GROSS]), _bank(house, facts)]
    _add_beside_or_below(sheet, house.shuffled(extras)[: design.randint(1, 2)], house.chance(0.6))
    notes = design.sample(_NOTES, design.randint(1, 2))
    sheet.add(Block([[cell(note)] for note in notes], place=design.random(), scale=0.9))
    return sheet


def _add_beside_or_below(sheet: Sheet, blocks: list[Block], beside: bool) -> None:
    for band in [blocks] if beside else [[block] for block in blocks]:
        sheet.add(*band)


def _earnings(house: HouseStyle, facts: Random, days: int) -> list[_Earning]:
    rate = facts.randint(1800, 9000)
    earnings = [_Earning(house.term(_BASE_PAY), facts.randint(80, 160) * 25 * days // 7, rate)]
    for wordings in house.design.sample(_EXTRA_PAY, house.design.randint(1, 4)):
        loading = facts.choice((2, 2, 3, 4))
        earnings.append(
            _Earning(house.term(wordings), facts.randint(2, 48) * 25, rate * loading // 2)
        )
    return earnings


def _amounts(house: HouseStyle, facts: Random, gross: int) -> dict[str, int]:
    """Cents for each label that the payslip shows. A deduction that it does not show is nil."""
    pre_tax = int(gross * facts.uniform(0.01, 0.1)) if house.chance(0.7) else 0
    post_tax = int(gross * facts.uniform(0.005, 0.06)) if house.chance(0.7) else 0
    tax = int((gross - pre_tax) * facts.uniform(0.1, 0.34))
    amounts = {
        GROSS: gross,
        PRE_TAX: pre_tax,
        TAXABLE: gross - pre_tax if house.chance(0.85 if pre_tax else 0.3) else 0,
        TAX: tax,
        POST_TAX: post_tax,
        NET: gross - pre_tax - tax - post_tax,
    }
    return {label: cents for label, cents in amounts.items() if cents}


def _year_to_date(amounts: dict[str, int], facts: Random, periods: int) -> dict[str, int]:
    totals = {
        label: int(amounts.get(label, 0) * (periods + facts.uniform(-0.2, 0.2)))
        for label in (PRE_TAX, TAX, POST_TAX)
    }
    totals[GROSS] = amounts[GROSS] * periods
    totals[TAXABLE] = totals[GROSS] - totals[PRE_TAX]
    totals[NET] = totals[TAXABLE] - totals[TAX] - totals[POST_TAX]
    return totals


def _employee(house: HouseStyle, facts: Random) -> Block:
    hired = datetime.date(2001, 1, 1) + datetime.timedelta(facts.randrange(5000))
    optional = [
        (house.key("Employee no.|Staff ID|Payroll number"), cell(names.digits(facts, 5))),
        (house.key("Position|Job title|Classification"), cell(facts.choice(_JOBS.split("|")))),
        (house.key("Hire date|Employed since|Date joined"), house.date(hired)),
        (house.key("Status|Employment type"), cell(facts.choice(("Full time", "Casual")))),
        (house.key("Annual salary|Annual rate"), house.amount(facts.randint(400, 1600) * 10_000)),
        (house.key("Address|Home address"), cell(names.address(facts)[0])),
    ]
    name = (house.key("Employee|Name|Employee name|Paid to"), cell(names.person(facts)))
    return house.pairs([name, *house.design.sample(optional, house.design.randint(2, 4))])


def _dates(house: HouseStyle, facts: Random, days: int) -> Block:
    first = datetime.date(2016, 1, 1) + datetime.timedelta(facts.randrange(3600))
    last = first + datetime.timedelta(days - 1)
    begin, end = house.date(first, BEGIN), house.date(last, END)
    end_key = house.key("Period end|Period ending|Pay period end|Pay to|End date|Period to")
    form = house.design.random()
    pairs: list[Pair]
    if form < 0.45:
        key = house.key("Pay period|Period|For the period|Period covered|Pay cycle")
        pairs = [(key, begin + cell(house.pick("-|to|to|through")) + end)]
    elif form < 0.9:
        key = house.key("Period start|Period beginning|Pay period start|Pay from|Period from")
        pairs = [(key, begin), (end_key, end)]
    else:
        pairs = [(end_key, end)]
    paid = (
        house.key("Pay date|Payment date|Date paid|Paid on|Date of payment|Check date|Pay day"),
        house.date(last + datetime.timedelta(facts.randint(0, 6)), PAY_DATE),
    )
    pairs.insert(house.design.choice((0, len(pairs))), paid)
    if house.chance(0.4):
        frequency = {7: "Weekly", 14: "Fortnightly", 28: "Four-weekly"}[days]
        pairs.append((house.key("Pay frequency|Frequency"), cell(frequency)))
    return house.pairs(pairs)


def _earnings_table(house: HouseStyle, earnings: list[_Earning], periods: int) -> Block:
    heads = ["Earnings|Description|Pay item|Payments", "Hours|Units|Qty", "Rate|Hourly rate"]
    rows = [[house.heading(wordings) for wordings in (*heads, _THIS_PAY, _YEAR_TO_DATE)]]
    for earning in earnings:
        money = (earning.rate, earning.cents, earning.cents * periods)
        rows.append([earning.name, cell(house.number(earning.hours)), *map(house.amount, money)])
    columns = 5 if periods else 4
    return Block([row[:columns] for row in rows], "lrrrr"[:columns], place=None)


def _summary(
    house: HouseStyle, amounts: dict[str, int], year_to_date: dict[str, int] | None
) -> Block:
    def spell(label: str) -> Callable[..., Cell]:
        return house.deduction if label in (PRE_TAX, TAX, POST_TAX) else house.amount

    across = house.chance(0.25)
    name = house.heading if across else house.term if year_to_date else house.key
    rows = [
        [name(_WORDINGS[label]), spell(label)(cents, label)] for label, cents in amounts.items()
    ]
    if year_to_date:
        for row, label in zip(rows, amounts, strict=True):
            row.append(spell(label)(year_to_date[label]))
        heads = ("Summary|Totals|Pay summary|", _THIS_PAY, _YEAR_TO_DATE)
        rows.insert(0, [house.heading(wordings) for wordings in heads])
    if across:
        return Block(list(zip(*rows, strict=True)), house.pick("l|r") * len(rows), place=None)
    return Block(rows, "lrr"[: len(rows[0])], house.design.choice((None, 0.0, 1.0, 1.0)))


def _leave(house: HouseStyle, facts: Random) -> Block:
    rows = [[house.heading(text) for text in ("Leave|Entitlements", "Accrued|Earned", "Balance")]]
    for wordings in ("Annual leave|Vacation", "Sick leave|Personal leave|Long service"):
        hours = (facts.randint(100, 1200), facts.randint(1200, 30_000))
        rows.append([house.term(wordings), *(cell(house.number(value)) for value in hours)])
    return Block(rows, "lrr")


def _fund(house: HouseStyle, facts: Random, gross: int) -> Block:
    pairs = [
        (house.key("Super fund|Pension plan|Retirement fund"), cell(names.firm(facts))),
        (house.key("Member no.|Membership"), cell(names.digits(facts, 8))),
        (house.key("Employer contribution|Super guarantee"), house.amount(gross * 11 // 100)),
    ]
    return house.pairs(pairs)


def _bank(house: HouseStyle, facts: Random) -> Block:
    pairs = [
        (house.key("Payment method|Paid by"), house.term("Direct deposit|EFT|Bank transfer")),
        (house.key("BSB|Sort code|Routing no."), cell(names.digits(facts, 6))),
        (house.key("Account|Account number"), cell(f"****{names.digits(facts, 4)}")),
    ]
    return house.pairs(pairs)
