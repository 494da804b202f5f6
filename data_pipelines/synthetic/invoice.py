"""Invoices, on which the items sum to the net total, and net and tax to the gross total."""

import datetime
from random import Random

from layoutlm_jax.data_pipelines.synthetic import names
from layoutlm_jax.data_pipelines.synthetic.house_style import HouseStyle
from layoutlm_jax.data_pipelines.synthetic.typesetter import Block, Typesetter, cell

# The key fields, under DocILE's names. The generator marks more, some of which overlap or take
# several lines; only DocILE's format can hold those.
LABELS = (
    "vendor_name",
    "customer_billing_name",
    "document_id",
    "date_issue",
    "date_due",
    "amount_total_net",
    "amount_total_tax",
    "amount_total_gross",
)

_QUALITIES = "Standard Premium Monthly Large Compact Custom Spare Annual Express Recycled".split()
_GOODS = (
    "copy paper|toner cartridge|steel bracket|site inspection|software licence|pallet delivery|"
    "office chair|radio spot|cleaning service|safety gloves|network cable|design work|oil filter|"
    "support plan|storage box|window repair|training day|label roll|desk lamp|equipment hire"
).split("|")
_NOTES = (
    "Thank you for your business.",
    "Please quote the invoice number with your payment.",
    "Goods remain our property until they are paid for in full.",
    "Interest may be charged on overdue accounts.",
    "Report any damage or shortage within seven days of delivery.",
    "For questions about this invoice, contact our accounts team.",
)


def compose(house: HouseStyle, facts: Random) -> Typesetter:
    """`house` decides all that a firm's invoices share, and `facts` what is this one's own."""
    design = house.design
    typesetter = Typesetter(design)
    vendor = cell(names.firm(design), "vendor_name", bold=True)
    title = house.heading("Invoice|Invoice|Tax invoice|Sales invoice|Commercial invoice|Bill")
    letterhead = [
        Block([[vendor]], scale=design.uniform(1.1, 1.7)),
        Block([[title]], place=design.random(), scale=1.6),
    ]
    typesetter.add(*house.shuffled(letterhead))
    lines = [cell(line, "vendor_address") for line in names.address(design)]
    lines.append(house.key("VAT no.|Tax ID|ABN") + cell(names.digits(design, 9), "vendor_tax_id"))
    typesetter.add(Block([[line] for line in lines], place=design.choice((0.0, 0.0, 1.0))))
    typesetter.add(*house.shuffled([_customer(house, facts), _details(house, facts)]))

    table, net = _items(house, facts)
    typesetter.add(table)
    totals, bank = _totals(house, net), _bank(house)
    for band in [[bank, totals]] if house.chance(0.4) else [[totals], [bank]]:
        typesetter.add(*band)
    notes = design.sample(_NOTES, design.randint(1, 3))
    typesetter.add(Block([[cell(note)] for note in notes], place=design.random(), scale=0.9))
    return typesetter


def _customer(house: HouseStyle, facts: Random) -> Block:
    lines = [
        house.key("Bill to|Invoice to|Sold to|Customer|Billed to|Client"),
        # As in DocILE, the address takes in the name.
        cell(names.firm(facts), "customer_billing_name", "customer_billing_address"),
        *(cell(line, "customer_billing_address") for line in names.address(facts)),
    ]
    return Block([[line] for line in lines])


def _details(house: HouseStyle, facts: Random) -> Block:
    issued = datetime.date(2016, 1, 1) + datetime.timedelta(facts.randrange(3600))
    days = facts.choice((7, 14, 30, 45, 60))
    number = house.pick("{}|INV-{}|INV{}|#{}|A-{}|SI/{}").format(names.digits(facts, 5))
    pairs = [
        (
            house.key("Invoice no.|Invoice number|Invoice #|Number|Invoice ID|Document no."),
            cell(number, "document_id", "payment_reference"),
        ),
        (
            house.key("Invoice date|Date|Date of issue|Issued|Issue date|Billing date"),
            house.date(issued, "date_issue"),
        ),
    ]
    if house.chance(0.85):
        key = house.key("Due date|Payment due|Due|Pay by|Due on|Payable by")
        pairs.append((key, house.date(issued + datetime.timedelta(days), "date_due")))
    terms = house.pick("Net {}|{} days|Within {} days").format(days)
    delivered = issued - datetime.timedelta(facts.randint(1, 9))
    optional = [
        (house.key("Order no.|PO number|Your order"), cell(names.digits(facts, 6), "order_id")),
        (house.key("Customer no.|Client ID"), cell(names.digits(facts, 4), "customer_id")),
        (house.key("Terms|Payment terms"), cell(terms, "payment_terms")),
        (house.key("Delivered|Ship date|Delivery date"), house.date(delivered)),
    ]
    return house.pairs(pairs + house.design.sample(optional, house.design.randint(0, 3)))


def _items(house: HouseStyle, facts: Random) -> tuple[Block, int]:
    """The table, and the sum of its amounts in cents."""
    heads = (
        "Code|SKU|Item no.",
        "Description|Item|Details|Product|Goods and services",
        "Qty|Quantity|Units",
        "Unit price|Price|Rate",
        "Amount|Line total|Value|Extended",
    )
    rows = [[house.heading(wordings) for wordings in heads]]
    net = 0
    for item in range(1, facts.randint(2, 10) + 1):
        quantity, price = facts.randint(1, 24), int(10 ** facts.uniform(2.3, 4.8))
        goods = f"{facts.choice(_QUALITIES)} {facts.choice(_GOODS)}"
        rows.append(
            [
                cell(names.digits(facts, 5), "line_item_code", item=item),
                cell(goods, "line_item_description", item=item),
                cell(str(quantity), "line_item_quantity", item=item),
                house.amount(price, "line_item_unit_price_net", item=item),
                house.amount(quantity * price, "line_item_amount_net", item=item),
            ]
        )
        net += quantity * price
    order = house.design.choice(((0, 1, 2, 3, 4), (1, 2, 3, 4), (2, 1, 3, 4), (1, 3, 2, 4)))
    align = "".join("llrrr"[column] for column in order)
    return Block([[row[column] for column in order] for row in rows], align, place=None), net


def _totals(house: HouseStyle, net: int) -> Block:
    percent = house.design.choice((5, 8, 10, 15, 19, 20, 21))
    tax = (net * percent + 50) // 100
    pairs = [
        (
            house.key("Subtotal|Net total|Total before tax|Net amount|Sub total|Total excl. tax"),
            house.amount(net, "amount_total_net"),
        ),
        (
            house.key(f"Tax|VAT|GST|Sales tax|VAT {percent}%|Tax ({percent}%)|Total tax"),
            house.amount(tax, "amount_total_tax"),
        ),
        (
            house.key("Total|Total due|Grand total|Invoice total|Amount due|Total incl. tax"),
            house.amount(net + tax, "amount_total_gross", "amount_due"),
        ),
    ]
    return house.pairs(pairs) if house.chance(0.3) else Block(pairs, house.pick("lr|rr"), 1.0)


def _bank(house: HouseStyle) -> Block:
    bank, account = names.digits(house.design, 6), names.digits(house.design, 8)
    pairs = [
        (house.key("Payment method|Payment"), house.term("Bank transfer|Direct debit|Wire")),
        (house.key("Bank code|Sort code|Routing no."), cell(bank, "bank_num")),
        (house.key("Account|Account no.|Bank account"), cell(account, "account_num")),
    ]
    return house.pairs(pairs)
