"""The paper's fine-tuning of the released LayoutLM on PAYSLIPS."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import base, fields


def get_config() -> ConfigDict:
    config = base.tagging()
    config.data.name = "payslips"
    config.data.dir = base.data_dir("payslips")
    config.data.word_order = "given"
    config.data.group_pattern = r"Customer_\d+"
    config.model.decoder = "argmax"
    config.fields = fields.payslips()
    config.train.epochs = 10
    config.train.batch_size = 16
    config.train.learning_rate = 5e-5
    config.train.schedule = "constant"
    return config
