"""Our title model, on a table of labelled blocks. The other title configs start from this one."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import base


def on_blocks(kind: str, **model: float) -> ConfigDict:
    """A title model of one kind, with the fields that only it has."""
    config = base.training("titles")
    config.data.dir = base.data_dir("titles/blocks")
    config.model.num_layers = 1
    config.train.batch_size = 256  # Blocks. Only the networks use the `train` section.
    config.train.epochs = 100
    config.train.learning_rate = 1e-3
    with config.unlocked():
        config.data.labels = "table"  # Or "bookmarks", for a folder of PDFs.
        config.data.encoding = ""  # Of the tables, if not UTF-8.
        config.data.eval_encoding = ""  # Of the table to be scored, if it differs.
        config.model.update(kind=kind, **model)
    return config


def get_config() -> ConfigDict:
    return on_blocks("forest", trees=300)
