"""The FinTOC paper's support vector machine."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import titles


def get_config() -> ConfigDict:
    return titles.on_blocks(
        "svm",
        penalty=3.0,  # scikit-learn's C.
        cnn_answer=False,  # Adds the CNN's yes or no. Six CNNs are trained, for train.epochs each.
    )
