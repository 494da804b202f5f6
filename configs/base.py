"""Every field and its default. An experiment's config starts from one of these functions."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import fields
from layoutlm_jax.files import data_dir

RELEASED_MODEL = "microsoft/layoutlm-base-uncased"


def training(task: str) -> ConfigDict:
    """What every experiment has. `task` names its module in layoutlm_jax/tasks."""
    config = ConfigDict()
    config.task = task
    config.seed = 0

    config.data = data = ConfigDict()
    data.dir = ""
    data.train_split = "train"
    data.eval_split = "test"  # "validation" scores the held-out part; empty scores nothing.
    data.validation_share = 0.0  # Of the training split, held out by whole groups.

    config.model = model = ConfigDict()
    model.init = ""  # A hub name, a folder, or empty for random weights.
    model.num_layers = 12

    config.train = train = ConfigDict()
    train.epochs = 10
    train.max_steps = 0  # If not 0, stop after this many updates at the latest.
    train.batch_size = 16  # Pages per update, over all devices.
    train.learning_rate = 5e-5
    train.schedule = "constant"  # Or "linear" or "cosine", which decay to 0.
    train.warmup_share = 0.0
    train.weight_decay = 0.01  # Not on biases and norms.
    train.clip_norm = 1.0
    train.keep_best = False  # End with the weights of the best epoch on the validation part.
    train.restart_every = 0  # If not 0, go back to the best epoch after this many epochs.
    train.patience = 0  # If not 0, end with the best epoch once this many have not beaten it.

    # These may change when a run resumes.
    config.runtime = runtime = ConfigDict()
    runtime.checkpoint_minutes = 10.0
    runtime.profile_step = 0  # If not 0, write a profiler trace of this step to tensorboard/.
    runtime.cluster = ""  # "slurm", "tpu" or "manual"; see docs/clusters.md.
    return config.lock()


def layoutlm(task: str) -> ConfigDict:
    """LayoutLM base on pages of words."""
    config = training(task)
    with config.unlocked():
        data = config.data
        data.name = "folder"  # A module in data_pipelines/datasets.
        data.window = 512  # Tokens; longer pages are cut into windows.
        data.overlap = 128  # Tokens that neighbouring windows share.
        data.word_order = "reading"  # Or "given", to keep the files' own order.
        data.language = "eng"  # Tesseract's name for the language of scans.
        data.group_pattern = ""  # A regular expression; names with the same match form a group.
        data.validation_groups = ()  # Names of the groups to hold out, in place of a share.
        data.group_balance = 0.0  # From 0, every page as often, to 1, every group as often.
        data.box_jitter = 0.0  # Training stretches and shifts a page by up to this share of it.
        data.number_tokens = False  # Amounts and dates are one token each, and have a rank.
        data.input_rules = 0  # Version of the parsers behind those; 0 for the run's or the latest.

        # Weights from `init` bring their own sizes and vocabulary.
        model = config.model
        model.hidden_size = 768
        model.num_heads = 12
        model.vocabulary = (
            RELEASED_MODEL  # A hub name, a folder, or empty to learn it from the data.
        )
        model.vocabulary_size = 30522  # The most pieces that a learned vocabulary has.
        model.local_start = False  # Start attending to nearby words; small models learn faster.
        model.relative_attention = False  # Attention knows rows, columns and ranks of values.
        model.captions = False  # Each token is told its caption and its column's heading.
        model.dropout = 0.1
        model.dtype = "auto"  # Of the matmuls: "float32", "bfloat16", or what suits the device.

        train = config.train
        train.frozen = ()  # Parts that stay as they are, such as "embeddings" or "layer_[0-5]".
        train.layer_decay = 1.0  # Each layer learns at this share of the rate of the one above.

        runtime = config.runtime
        runtime.attention = "auto"  # The kernel: "pallas", "xla", or what suits the device.
        runtime.rows_per_device = 0  # In one micro-batch; 0 suits the device.
        runtime.rematerialize = False  # Recompute each layer in the backward pass, to save memory.
        runtime.workers = 0  # Processes that prepare and read records; 0 works in this one.
    return config


def tagging() -> ConfigDict:
    """Fine-tuning the released weights to tag words."""
    config = layoutlm("tagging")
    config.model.init = RELEASED_MODEL
    with config.unlocked():
        config.data.outside_label = "other"  # Besides O, the label of words in no field.
        config.data.empty_window_share = 1.0  # Of the windows with no field, the share trained on.
        config.fields = fields.none()
        config.model.overlapping = False  # Whether a word may belong to several fields.
        config.model.decoder = "viterbi"  # docs/training.md has the others.
        config.model.teachers = ()  # Model folders, whose mean answer replaces the labels.
        config.model.linker = "learned"  # Or "lines", for one row a printed line, or "none".
        config.model.linker_steps = 0  # 0 suits the amount of data.
        config.data.unlabelled_dir = ""  # Documents for the teachers to answer too.
        config.data.generated_payslips = 0  # Fresh ones that join each update.
    return config


def with_additions(config: ConfigDict) -> ConfigDict:
    """What we add to LayoutLM, so that a few layouts teach it to read new ones."""
    config.data.number_tokens = True
    config.model.captions = True
    config.model.relative_attention = True
    return config


def with_augmentation(config: ConfigDict) -> ConfigDict:
    """So that neither the largest customers nor exact places are learned by heart."""
    config.data.group_balance = 0.7
    config.data.box_jitter = 0.15
    return config


def masked_lm() -> ConfigDict:
    """Pre-training from random weights."""
    config = layoutlm("masked_lm")
    config.data.overlap = 0
    config.train.schedule = "cosine"
    config.train.warmup_share = 0.05
    with config.unlocked():
        config.data.mask_share = 0.15
    return config


def on_docile(config: ConfigDict) -> ConfigDict:
    with config.unlocked():
        config.data.name = "docile"
        config.data.dir = data_dir("docile")
        config.data.eval_split = "val"
        config.data.word_order = "given"
        config.data.chunks = 0  # How many of the 94 unlabelled chunks to use; 0 for all.
    return config


def small_on_generated(config: ConfigDict) -> ConfigDict:
    with config.unlocked():
        config.data.name = "generated"
        config.data.kinds = ("payslip", "invoice")
        config.data.documents = 5000
    config.data.window = 128
    config.data.overlap = min(config.data.overlap, 16)
    config.model.init = ""
    config.model.vocabulary = ""
    config.model.vocabulary_size = 2000
    config.model.num_layers = 3
    config.model.hidden_size = 64
    config.model.num_heads = 2
    config.model.local_start = True
    config.model.dropout = 0.0
    config.train.batch_size = 8
    config.train.learning_rate = 4e-3
    config.train.schedule = "linear"
    config.train.warmup_share = 0.1
    config.runtime.rows_per_device = 4  # One short row is too little work for a call.
    return config
