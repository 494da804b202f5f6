"""The FinTOC paper's BiLSTM with attention. Its second run had model.units=64."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import titles


def get_config() -> ConfigDict:
    config = titles.on_blocks(
        "bilstm",
        length=24,  # Words and marks that are read, from a block's two ends.
        min_count=10,  # A rarer word is known by its shape alone.
        embedding_size=64,
        units=32,
        dropout=0.5,
    )
    config.data.validation_share = 0.1
    config.train.keep_best = True
    return config
