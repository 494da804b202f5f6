"""Our recipe for PAYSLIPS on three narrow layers, which train in half the time."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import payslips_best


def get_config() -> ConfigDict:
    config = payslips_best.get_config()
    with config.unlocked():
        config.model.blank_layout = True  # A text encoder's new 2D embeddings start at zero.
    config.model.init = "sentence-transformers/all-MiniLM-L6-v2"
    config.model.num_layers = 3
    config.data.window = 256
    config.data.overlap = 64
    config.train.learning_rate = 3e-4
    return config
