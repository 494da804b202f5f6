"""The usual fields of invoices, receipts, payslips and statements."""

from collections.abc import Mapping
from typing import NamedTuple

from layoutlm_jax.extraction.zero_shot.candidates import Shape


class Known(NamedTuple):
    """`wordings` map how surely a caption means the field to such captions, in English.

    The glossary gives the other languages. `weights` are added to those of the shape.
    """

    shape: Shape
    wordings: Mapping[float, str]
    weights: Mapping[str, float] = {}


class Preset(NamedTuple):
    labels: str
    required: str
    checks: tuple[str, ...] = ()
    row_checks: tuple[str, ...] = ()


ROWS_ADD_UP = "sum(amount) = subtotal"

_NAME = {"digits": -4, "has address": -4, "has contact": -4, "has greeting": -4, "lower case": -1.5}
# Whoever issues a document is named at its top, with no caption.
_ISSUER = _NAME | {
    "any": 4.5,
    "caption": -4,
    "has legal form": 3.5,
    "has trade": 1.5,
    "top row": 3.5,
    "heads address": 2.5,
    "in domain": 2.5,
    "size": 1,
    "depth": -2,
    "places": 0.3,
    "has person": -3,
    "other caption": -0.5,
    "other party": -3,
    "under address": -1,
}
_ADDRESSEE = _NAME | {
    "any": 3,
    "caption": -2,
    "heads address": 4.5,
    "has person": 3,
    "has legal form": 1,
    "in domain": -3,
    "top row": -3,
    "depth": -3,
    "under legal form": -1,
    "other caption": -0.5,
    "other party": -3,
}
_OWN_DATE = {
    "any": 7,
    "caption": -5,
    "first": 1.5,
    "only": 3,
    "after place": 2,
    "with time": 2,
    "repeated": 0.5,
    "other caption": -3.5,
    "in prose": -1.5,
    "in column": -4,
    "starts period": -4,
    "ends period": -2,
}
_TOTAL = {
    "any": 2,
    "caption": -2,
    "largest": 1.2,
    "share of largest": 2,
    "sum": 1.5,
    "cash less change": 2,
    "rounded": 6,
    "before rounding": -6,
    "smaller part": -1.5,
    "zero": -3,
    "repeated": 0.5,
}

FIELDS = {
    "invoice_number": Known(
        "identifier",
        {
            1: "invoice number",
            0.88: "credit note number, invoice credit note number, document number",
            0.75: "receipt number",
            0.68: "number",
        },
    ),
    "receipt_number": Known(
        "identifier",
        {
            1: "receipt number, invoice number",
            0.85: "document number, transaction number, check number",
            0.7: "order number, number",
        },
    ),
    "number": Known(
        "identifier",
        {
            1: "invoice number, receipt number",
            0.88: "document number, credit note number",
            0.75: "number",
        },
    ),
    "order_number": Known("identifier", {1: "order number", 0.9: "customer order number"}),
    "customer_number": Known("identifier", {1: "customer number", 0.8: "customer account number"}),
    "account_number": Known(
        "identifier", {1: "account number", 0.85: "iban, card number, bank account number"}
    ),
    "iban": Known(
        "identifier", {1: "iban", 0.6: "account number"}, {"iban": 10, "caption": -3, "long": 2}
    ),
    "seller_tax_id": Known(
        "identifier",
        {1: "seller tax number", 0.9: "tax number"},
        {"any": -2, "vat number": 4, "short": -3, "depth": 1.5, "later page": 0.5},
    ),
    "date": Known(
        "date",
        {
            1: "invoice date, issue date, invoice issue date, receipt date, statement date",
            0.9: "document date, credit note date, invoice number date",
            0.8: "date, transaction date, billing date, sales date",
        },
        _OWN_DATE,
    ),
    "due_date": Known(
        "date",
        {
            1: "due date, payment due date",
            0.9: "due until, invoice due date, payment until",
            0.75: "net until",
        },
    ),
    "pay_date": Known(
        "date",
        {
            1: "pay date, payment date, paid date, payout date, check date, pay day",
            0.68: "date",
        },
    ),
    "period_start": Known(
        "date",
        {
            1: "period start, pay period start, statement period start, billing period start",
            0.9: "start date, pay start date, payslip period start, statement start",
            0.85: "paid from",
        },
    ),
    "period_end": Known(
        "date",
        {
            1: "period end, pay period end, statement period end, billing period end",
            0.9: "end date, pay end date, payslip period end, statement end",
            0.85: "paid to",
        },
    ),
    "total": Known(
        "amount",
        {
            1: "grand total, gross total, gross amount, invoice total, invoice amount, "
            "gross invoice total, rounded total, total due, grand total gross",
            0.9: "total, total amount, grand, document total, receipt total, order total",
            0.85: "amount due, net due, total paid",
            0.7: "balance due, net total",
            0.6: "amount, amount paid, total price, card, payment",
        },
        _TOTAL,
    ),
    "amount_due": Known(
        "amount", {1: "amount due, balance due, total due, net due", 0.75: "balance"}
    ),
    "subtotal": Known(
        "amount",
        {
            1: "net total, net amount, net invoice total, total taxable, net subtotal",
            0.88: "subtotal, taxable amount",
        },
        {"any": -1, "larger part": 2, "share of largest": 1, "zero": -2},
    ),
    "tax": Known(
        "amount",
        {1: "total tax", 0.92: "tax amount, income tax, tax deductions"},
        {"smaller part": 2, "largest": -4, "share of largest": -3, "any": 0.5},
    ),
    "gross_pay": Known(
        "amount",
        {
            1: "gross pay, total gross, total gross pay",
            0.9: "gross, total pay, total payment, gross income, gross payment",
        },
        {"zero": -2},
    ),
    "net_pay": Known(
        "amount",
        {
            1: "net pay, total net pay, net due, payout amount",
            0.9: "net, total net, net payout, net payment, net income, net paid",
        },
        {"zero": -2},
    ),
    "total_deductions": Known("amount", {1: "total deductions", 0.8: "deductions"}),
    "opening_balance": Known(
        "amount", {1: "opening balance, opening statement balance", 0.8: "opening"}
    ),
    "closing_balance": Known(
        "amount",
        {1: "closing balance, closing statement balance", 0.85: "current balance", 0.7: "balance"},
    ),
    "seller": Known("text", {1: "seller name", 0.8: "from, company name"}, _ISSUER),
    "company": Known("text", {1: "company name, seller name, store name"}, _ISSUER),
    "employer": Known("text", {1: "employer name, company name"}, _ISSUER),
    "buyer": Known(
        "text",
        {
            1: "buyer name, customer name",
            0.9: "billing address, invoice address, buyer address",
            0.75: "to, recipient",
        },
        _ADDRESSEE,
    ),
    "employee": Known("text", {1: "employee name", 0.75: "name"}, _ADDRESSEE),
    "account_holder": Known(
        "text", {1: "account holder, account name, holder name", 0.8: "customer name"}, _ADDRESSEE
    ),
    "address": Known("block", {1: "address"}, {"any": 4, "caption": -9, "depth": -4}),
    "seller_address": Known(
        "block",
        {1: "seller address, company address"},
        {"any": 4, "caption": -7, "depth": -3, "other party": -4, "under legal form": 1},
    ),
    "buyer_address": Known(
        "block",
        {1: "buyer address, billing address, invoice address", 0.75: "to, recipient"},
        {"any": -3, "other party": -4},
    ),
}

PRESETS = {
    "invoice": Preset(
        "invoice_number date due_date order_number seller seller_tax_id buyer iban subtotal tax "
        "total amount_due",
        "invoice_number date total",
        ("subtotal + tax = total", "date <= due_date"),
        (ROWS_ADD_UP,),
    ),
    "receipt": Preset("company address date receipt_number subtotal tax total", "date total"),
    "payslip": Preset(
        "employer employee period_start period_end pay_date gross_pay tax total_deductions net_pay",
        "gross_pay net_pay",
        ("period_start <= period_end", "net_pay <= gross_pay"),
    ),
    "statement": Preset(
        "account_holder account_number date period_start period_end opening_balance "
        "closing_balance",
        "closing_balance",
        ("period_start <= period_end",),
        ("opening_balance + sum(credit) - sum(debit) + sum(amount) = closing_balance",),
    ),
}
