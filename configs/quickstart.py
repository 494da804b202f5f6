"""A small tagger for generated payslips and invoices. It needs no data and no download."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import base, fields


def get_config() -> ConfigDict:
    config = base.small_on_generated(base.tagging())
    config.fields = fields.payslips()
    config.fields.amounts += ("amount_total_net", "amount_total_tax", "amount_total_gross")
    config.fields.dates += ("date_issue", "date_due")
    config.fields.checks += ("amount_total_net + amount_total_tax = amount_total_gross",)
    config.train.epochs = 2
    return config
