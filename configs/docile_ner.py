"""The paper's fine-tuning on DocILE's 55 field types, which may overlap."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import base


def get_config() -> ConfigDict:
    config = base.on_docile(base.tagging())
    config.model.overlapping = True
    config.train.epochs = 10
    config.train.batch_size = 16
    config.train.learning_rate = 5e-5
    config.train.schedule = "constant"
    return config
