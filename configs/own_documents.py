"""Training from a folder of documents and a CSV of their values; see docs/own-documents.md."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import base


def get_config() -> ConfigDict:
    config = base.with_additions(base.tagging())
    config.task = "values"

    data = config.data
    with config.unlocked():
        # "ranker" learns from a few documents in seconds. "tagger" fine-tunes LayoutLM, with the
        # settings below; changing one of them makes "auto" choose it.
        config.recipe = "auto"
        config.runtime.suggest_from = 100  # Unlabelled documents, to name those worth checking.
        data.values_csv = ""  # If empty, train.csv or values.csv in data.dir, or its only CSV.
        data.encoding = "utf-8-sig"  # Of the CSV.
    data.name = "values"
    data.validation_share = 0.1
    # A value is known by the words near it, and most of a long document holds none.
    data.window = 128
    data.overlap = 32
    data.empty_window_share = 0.15

    config.model.num_layers = 4
    config.model.dropout = 0.0

    # About the same time for a few dozen documents as for a few hundred.
    train = config.train
    train.epochs = 30
    train.max_steps = 600
    train.batch_size = 3
    train.learning_rate = 1.5e-4
    train.schedule = "linear"
    train.warmup_share = 0.1
    config.runtime.rows_per_device = 4
    return config
