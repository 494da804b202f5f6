"""A short pre-training on generated documents. Its model/ can be quickstart's `model.init`."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import base


def get_config() -> ConfigDict:
    config = base.small_on_generated(base.masked_lm())
    config.train.max_steps = 200
    return config
