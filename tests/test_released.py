"""The two promises: what the first release stored still opens, and its interface still works."""

import importlib
import inspect
import json
import operator
import shutil
from pathlib import Path

import jax
import numpy as np
import pytest

import layoutlm_jax
from layoutlm_jax.configs import base, fields
from layoutlm_jax.data_pipelines.generated import docile
from layoutlm_jax.extraction.extractor import Extractor
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.launch import evaluate, toc, train
from layoutlm_jax.training.run_folder import flatten
from tests import small

STORE = Path(__file__).with_name("format1")
THEN = json.loads((STORE / "results.json").read_text())


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORE, tmp_path / "copy"))


def assert_kept(then, now, place=""):
    """`now` may have more keys."""
    if isinstance(then, dict):
        for key in then:
            assert key in now, f"{place}/{key} is gone"
            assert_kept(then[key], now[key], f"{place}/{key}")
    elif isinstance(then, list):
        assert len(then) == len(now), place
        for index, item in enumerate(then):
            assert_kept(item, now[index], f"{place}/{index}")
    else:
        assert now == (pytest.approx(then, abs=2e-3) if isinstance(then, float) else then), place


def extracted(model):
    results = layoutlm_jax.load(model).extract_all(["inputs/inbox", "inputs/pages/test"])
    return {result.file: result.to_json() for result in results}


@pytest.mark.parametrize("name", THEN["extract"])
def test_a_stored_model_gives_its_fields_also_once_saved_again(name):
    assert_kept(THEN["extract"][name], extracted(f"stored/{name}/model"))
    SavedModel.load(f"stored/{name}/model").save("again")
    assert_kept(THEN["extract"][name], extracted("again"))


@pytest.mark.parametrize("name", ["plain", "additions", "overlapping", "from-values", "titles-svm"])
def test_a_stored_run_gives_its_scores(name, capsys):
    then = json.loads(Path("stored", name, "scores.json").read_text())
    evaluate.main([f"--workdir=stored/{name}", "--json"])
    kept = {key: then[key] for key in then.keys() - {"ms_per_page", "data", "feature_importance"}}
    assert_kept(kept, json.loads(capsys.readouterr().out))


@pytest.mark.parametrize("kind", THEN["toc"])
def test_a_stored_title_model_gives_its_outline(kind, capsys):
    toc.main(["inputs/report.pdf", "--format=json", f"--model=stored/titles-{kind}"])
    assert_kept(THEN["toc"][kind], json.loads(capsys.readouterr().out))


def test_a_stored_checkpoint_goes_on_as_it_would_have_and_keeps_its_input_rules():
    train.main([*THEN["resume"]["flags"], "--config.train.epochs=26", "--workdir=stored/plain"])
    losses = {str(line["step"]): line["loss"] for line in small.metrics(Path("stored/plain"))}
    for step, loss in THEN["resume"]["losses"].items():
        assert losses[step] == pytest.approx(loss, rel=0.05)
    assert SavedModel.load("stored/plain/model").pipeline.input_rules == 1


def test_a_stored_masked_lm_starts_a_tagger():
    start = "stored/masked-lm/model"
    flags = small.flags("inputs/pages", model__init=start, train__max_steps=1)
    train.main([*flags, "--config.train.learning_rate=0", "--workdir=new"])
    before, after = (SavedModel.load(x).params["layoutlm"]["layer_0"] for x in (start, "new/model"))
    jax.tree.map(np.testing.assert_array_equal, before, after)


@pytest.mark.parametrize("name", THEN["flags"])
def test_a_command_keeps_its_flags(name, capsys):
    with pytest.raises(SystemExit):
        importlib.import_module(f"layoutlm_jax.launch.{name}").main(["--help"])
    assert {*THEN["flags"][name]} <= {*capsys.readouterr().out.split()}


@pytest.mark.parametrize("name", THEN["configs"])
def test_a_config_keeps_its_fields_and_a_published_recipe_its_values(name):
    config = importlib.import_module(f"layoutlm_jax.configs.{name}").get_config()
    now = flatten(json.loads(config.to_json()))
    assert THEN["configs"][name].keys() <= now.keys()
    assert_kept(
        {key: value for key, value in THEN["configs"][name].items() if value is not True}, now
    )


def test_the_builders_of_configs_stay():
    assert {*THEN["builders"]} <= {*vars(base), *vars(fields)}


@pytest.mark.parametrize("name", THEN["signatures"])
def test_arguments_keep_their_names_and_places(name):
    extractor = Extractor.__new__(Extractor)
    homes = (layoutlm_jax, layoutlm_jax.Page, docile, extractor)
    thing = next(getattr(home, name) for home in homes if hasattr(home, name))
    if name in THEN["weights"]:
        thing = operator.attrgetter("__call__")(thing)
    parameters = inspect.signature(thing).parameters
    for argument, place in THEN["signatures"][name].items():
        assert argument in parameters
        assert place in ("keyword", [*parameters].index(argument))


@pytest.mark.parametrize("name", THEN["weights"])
def test_weights_keep_their_paths(name):
    sizes = {"hidden_size": 8, "intermediate_size": 16, "num_attention_heads": 2}
    config = layoutlm_jax.LayoutLMConfig(50, num_hidden_layers=2, num_labels=3, **sizes)
    inputs = jax.random.key(0), np.zeros((1, 3), int), np.zeros((1, 3, 4), int)
    shapes = jax.eval_shape(getattr(layoutlm_jax, name)(config).init, *inputs)
    found = {jax.tree_util.keystr(path): x.shape for path, x in jax.tree.leaves_with_path(shapes)}
    assert_kept(THEN["weights"][name], found)
