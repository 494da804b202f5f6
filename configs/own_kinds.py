"""Telling kinds of document, from a folder with a subfolder for each kind. Set `data.dir`."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import base


def get_config() -> ConfigDict:
    config = base.layoutlm("classification")
    with config.unlocked():
        config.data.first_pages = 2  # Of each document, those that are read; 0 for all.
        config.model.blank_layout = True  # A text encoder's new 2D embeddings start at zero.
    config.data.name = "sorted_folder"
    config.data.validation_share = 0.15
    config.data.window = 256
    config.data.overlap = 0
    config.data.box_jitter = 0.1
    config.model.init = base.RELEASED_MODEL
    config.model.num_layers = 4
    # About the same time for a hundred pages as for thousands.
    config.train.epochs = 20
    config.train.max_steps = 600
    config.train.batch_size = 4
    config.train.learning_rate = 1e-4
    config.train.schedule = "linear"
    config.train.warmup_share = 0.1
    return config
