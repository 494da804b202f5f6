"""LayoutLM's own recipe for FUNSD, with BIO tags in place of BIOES."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import base


def get_config() -> ConfigDict:
    config = base.tagging()
    config.data.name = "funsd"
    config.data.dir = base.data_dir("funsd")
    config.data.word_order = "given"
    config.train.epochs = 100
    config.train.schedule = "linear"
    return config
