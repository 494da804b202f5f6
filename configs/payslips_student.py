"""One layer that learns from the model of `payslips_best`. Train that first."""

from ml_collections import ConfigDict

from layoutlm_jax.configs import payslips_best

TEACHER = "runs/payslips_best/model"


def get_config() -> ConfigDict:
    config = payslips_best.get_config()
    config.model.teachers = (TEACHER,)
    config.model.init = TEACHER
    config.model.num_layers = 1
    config.model.dropout = 0.0
    return config
