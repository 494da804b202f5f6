"""FUNSD's entities and links, from words in no order."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import base, own_forms


def get_config() -> ConfigDict:
    config = own_forms.get_config()
    config.data.name = "funsd"
    config.data.dir = base.data_dir("funsd")
    config.data.validation_share = 0.0
    config.model.init = "sentence-transformers/all-MiniLM-L6-v2"
    return config
