"""XFUND's German and French forms, trained together, with word boxes and our own order."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import base, own_forms


def get_config() -> ConfigDict:
    config = own_forms.get_config()
    with config.unlocked():
        config.data.languages = ("de", "fr")
    config.data.name = "xfund"
    config.data.dir = base.data_dir("xfund")
    return config
