"""A minute of pre-training on generated documents. It needs no data and no download."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import base


def get_config() -> ConfigDict:
    config = base.small_on_generated(base.masked_lm())
    config.train.max_steps = 200
    return config
