"""What the labels mean. One of these becomes `config.fields`, and is saved with the model."""

from ml_collections import ConfigDict


def none() -> ConfigDict:
    """Every label is text, and may occur any number of times."""
    fields = ConfigDict()
    fields.amounts = ()
    fields.dates = ()
    fields.once = ()  # Labels with one value a document; the best supported one is kept.
    fields.required = ()  # Labels that every document has; one that lacks them is flagged.
    fields.checks = ()  # Such as "GROSS - TAX = NET" and "START <= END".
    fields.date_order = ""  # "dmy", "mdy" or "ymd", for documents whose own dates do not tell.
    fields.languages = ()  # Of month names and words such as million, beyond ten: ("ru", "hu").
    fields.negative_mark = ""  # "CR" or "DR", whichever makes an amount negative.
    fields.rows = ()  # Labels of line items, besides those that the data has in rows.
    fields.row_checks = ()  # Such as "quantity * price = amount" and "sum(amount) = total".
    return fields


def payslips() -> ConfigDict:
    """The nine labels of PAYSLIPS."""
    gross, taxable, net = "GROSS_PAY_PER_PERIOD", "GROSS_TAXABLE_PER_PERIOD", "NET_PAY_PER_PERIOD"
    withheld = (
        "PAYG_TAX_PER_PERIOD",
        "PRE_TAX_DEDUCTION_PER_PERIOD",
        "POST_TAX_DEDUCTIONS_PER_PERIOD",
    )
    fields = none()
    fields.amounts = (gross, taxable, net, *withheld)
    fields.dates = ("BEGIN_PAY_PERIOD", "END_PAY_PERIOD", "PAY_DATE")
    fields.once = (gross, taxable, net, *fields.dates)
    fields.checks = (
        f"{' - '.join((gross, *withheld))} = {net}",
        "BEGIN_PAY_PERIOD <= END_PAY_PERIOD",
    )
    return fields
