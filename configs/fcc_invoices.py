"""Five values from the FCC's advertising orders, with the defaults for own documents."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import own_documents
from layoutlm_jax.files import data_dir


def get_config() -> ConfigDict:
    config = own_documents.get_config()
    config.data.dir = data_dir("fcc-invoices")
    config.fields.date_order = "mdy"
    config.fields.checks = ("flight_from <= flight_to",)
    return config
