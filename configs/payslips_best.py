"""Our recipe for PAYSLIPS. docs/results.md has its score."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import base, payslips


def get_config() -> ConfigDict:
    config = base.with_augmentation(base.with_additions(payslips.get_config()))
    config.data.generated_payslips = 8
    config.model.num_layers = 2
    config.model.decoder = "one_value"
    config.train.epochs = 2
    config.train.batch_size = 4
    config.train.learning_rate = 1.5e-4
    config.train.schedule = "linear"
    config.train.warmup_share = 0.1
    return config
