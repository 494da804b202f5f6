"""Fine-tuning a small multilingual encoder on your own labelled forms. Set `data.dir`."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import base


def get_config() -> ConfigDict:
    config = base.tagging()
    with config.unlocked():
        config.data.blocks = True  # The lines of a block are read one after another.
        config.data.fold_capitals = True  # RECHNUNG is read as Rechnung.
        config.model.spacing = True  # Each token is told the gaps around its word and its line.
        config.model.blank_layout = True  # A text encoder's new 2D embeddings start at zero.
        config.model.used_words_only = True  # Other words keep their embeddings, at no cost.
    config.data.validation_share = 0.15
    config.data.window = 256
    config.data.overlap = 32
    config.data.number_tokens = True
    config.data.box_jitter = 0.1
    config.model.init = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    config.model.num_layers = 6
    config.model.relative_attention = True
    config.model.decoder = "majority"
    config.train.epochs = 6
    config.train.batch_size = 2
    config.train.learning_rate = 2e-4
    config.train.schedule = "linear"
    config.train.warmup_share = 0.1
    return config
