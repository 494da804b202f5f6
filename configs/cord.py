"""CORD's receipts, from words in no order to entities and menu items."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import base


def get_config() -> ConfigDict:
    config = base.with_additions(base.tagging())
    with config.unlocked():
        config.data.whole_amounts = True  # 75,000 and 75.000 are amounts, as they are in rupiah.
        config.data.crop = True  # The words fill the page's width, wherever they were photographed.
        config.model.spacing = True
        config.model.blank_layout = True
        config.model.used_words_only = True
    config.data.name = "cord"
    config.data.dir = base.data_dir("cord")
    config.data.window = 128
    config.data.overlap = 48
    config.data.box_jitter = 0.2
    config.model.init = "sentence-transformers/all-MiniLM-L6-v2"
    config.model.num_layers = 6
    config.train.epochs = 12
    config.train.batch_size = 8
    config.train.learning_rate = 3e-4
    config.train.schedule = "linear"
    config.train.warmup_share = 0.1
    config.runtime.rows_per_device = 2
    return config
