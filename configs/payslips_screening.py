"""Our recipe scored on held-out training customers, for trying changes."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import payslips_best

# Small customers, so that many layouts count. Those who share most of their wording stay together.
_HELD_OUT = (
    "01 02 03 06 09 12 16 19 26 31 38 39 47 51 52 56 57 58 59 62 64 65 72 75 76 83 86 89 102 103"
)


def get_config() -> ConfigDict:
    config = payslips_best.get_config()
    config.data.validation_groups = tuple(f"Customer_{number}" for number in _HELD_OUT.split())
    config.data.eval_split = "validation"
    return config
