"""The FinTOC paper's character CNN, which goes back to its best epoch after every ten."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import titles


def get_config() -> ConfigDict:
    config = titles.on_blocks(
        "cnn",
        length=80,  # Characters that are read, from a block's two ends.
        min_count=1,
        embedding_size=175,
        num_layers=4,
        filters=32,
        dropout=0.5,
    )
    config.data.validation_share = 0.1
    config.train.learning_rate = 4e-3
    config.train.keep_best = True
    config.train.restart_every = 10
    return config
