"""The paper's pre-training: masked LM from random weights on DocILE's unlabelled documents."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import base


def get_config() -> ConfigDict:
    config = base.on_docile(base.masked_lm())
    config.data.train_split = "unlabeled"
    config.model.num_layers = 12
    config.train.epochs = 5
    config.train.batch_size = 80
    config.train.learning_rate = 5e-5
    config.train.schedule = "cosine"
    config.train.warmup_share = 0.05
    return config
