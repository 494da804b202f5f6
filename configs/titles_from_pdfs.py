"""Our title model, on any folder of PDFs that have bookmarks. It needs no labels."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import base, titles


def get_config() -> ConfigDict:
    config = titles.get_config()
    config.data.dir = base.data_dir("titles/bookmarked")
    config.data.labels = "bookmarks"
    config.model.trees = 100
    return config
