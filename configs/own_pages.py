"""Fine-tuning on your own labelled pages, in the JSON form of docs/data.md. Set `data.dir`."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import base


def get_config() -> ConfigDict:
    config = base.with_augmentation(base.with_additions(base.tagging()))
    config.data.validation_share = 0.15
    config.train.batch_size = 8
    config.train.learning_rate = 1e-4
    config.train.schedule = "linear"
    config.train.warmup_share = 0.1
    return config
