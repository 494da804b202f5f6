import argparse
from pathlib import Path

import pytest

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.declared_fields import declared_schema
from layoutlm_jax.launch import config_flags
from layoutlm_jax.tasks import config_files, get_task, starting_model
from layoutlm_jax.training.optimizer import Recipe

FILES = sorted(Path(__file__).parents[1].glob("configs/[a-z]*.py"))


@pytest.mark.parametrize("name", [x.stem for x in FILES if x.stem not in ("base", "fields")])
def test_a_shipped_config_loads_and_passes_the_checks_of_training(name):
    config = config_files.load(name)
    assert callable(get_task(config.task).train)
    assert Recipe(**config.train).steps(10) > 0
    if "window" in config.data:
        assert starting_model.pipeline(config, config.task).window == config.data.window
    if "fields" in config and (labels := (*config.fields.amounts, *config.fields.dates)):
        assert declared_schema(config.fields.to_dict(), labels).checks == config.fields.checks


def test_the_recipe_ignores_fields_that_a_user_adds():
    config = config_files.load("payslips")
    with config.unlocked():
        config.train.label_smoothing = 0.1
    assert Recipe.from_config(config.train) == Recipe(**config_files.load("payslips").train)


def parsed(*flags):
    return config_flags.parse(argparse.ArgumentParser(), [*flags, "--config=payslips"])[1]


def test_a_bare_boolean_flag_means_true():
    config = parsed("--config.model.captions", "--config.train.keep_best", "--config.seed", "3")
    assert (config.model.captions, config.train.keep_best, config.seed) == (True, True, 3)


def test_any_other_bare_flag_is_asked_for_its_value():
    with pytest.raises(LayoutLMError, match="seed needs a value"):
        parsed("--config.seed")
