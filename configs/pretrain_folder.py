"""Masked LM on any folder of your own documents. Set `data.dir`.

It starts from random weights; set `model.init` to continue from a checkpoint instead.
"""

from ml_collections import ConfigDict

from layoutlm_jax.configs import base


def get_config() -> ConfigDict:
    config = base.masked_lm()
    config.data.validation_share = 0.05
    config.data.eval_split = "validation"
    config.train.epochs = 5
    return config
