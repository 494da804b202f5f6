"""`own_documents` with a few documents: the ranker, its report, and the choice of recipe."""

import csv
import random

import numpy as np
import pytest
from scipy import sparse, stats

import layoutlm_jax
from layoutlm_jax import files
from layoutlm_jax.configs import own_documents
from layoutlm_jax.data_pipelines.synthetic.pdf import write_pdf
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.zero_shot import learning
from layoutlm_jax.tasks import get_task
from layoutlm_jax.tasks.evaluate import score_run
from layoutlm_jax.tasks.own_documents import recipe_of
from layoutlm_jax.tasks.train import run_experiment
from tests.typed_pages import typed

# No heading is a caption on the page, so only the examples can show what is meant.
HEADINGS = ["file", "a", "b", "c", "d", "e", "f"]
NAMES = ["Birch Joinery", "Okafor Marine", "Vega Optics", "Lindqvist Glass", "Tanaka Kites"]


def form(seed):
    draw = random.Random(seed)
    job, berth, fee = draw.randrange(10**4, 10**5), draw.randrange(10**4, 10**5), draw.randrange(99)
    name, day = f"{draw.choice(NAMES)} {'ABCDEFGHIJ'[seed % 10] * 3}", draw.randint(1, 12)
    street, colour = f"{draw.randrange(1, 99)} Quay Road", draw.choice(["teal", "plum", "ochre"])
    voucher = f"V{draw.randrange(10**4, 10**5)}" * (seed % 2)
    text = f"""
        Harbour slip {job}         Berth {berth}
        Moored 0{day % 9 + 1}/11/2024          Inspected 01/12/2024
        {"Voucher " * bool(voucher)}{voucher}

        Charterer   {name}
                    {street}
                    40150 Northam

        The hull was painted {colour} before it left the yard.
        Dues {fee + 100}.50       Bond 900.00
    """
    address = f"{street}, 40150 Northam"
    return typed(text), [job, f"2024-11-0{day % 9 + 1}", f"{fee + 100}.5", address, voucher, colour]


def write_table(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([HEADINGS, *rows])


def config_for(folder):
    config = own_documents.get_config()
    config.data.dir = str(folder)
    return config


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slips")
    for seed in range(10):
        write_pdf(form(seed)[0], folder / f"{seed}.pdf")
    write_pdf(typed("Minutes of the sailing club\nNothing was decided."), folder / "odd.pdf")
    rows = [[f"{seed}.pdf", *form(seed)[1]] for seed in range(7)]
    rows[6][3] = "7.77"
    write_table(folder / "values.csv", [*rows, ["lost.pdf", 1, "", "", "", "", ""]])
    return folder


@pytest.fixture(scope="module")
def run(folder, tmp_path_factory):
    workdir = tmp_path_factory.mktemp("run")
    run_experiment(config_for(folder), workdir)
    return workdir


@pytest.mark.parametrize("seed", [20, 21, 22, 23])
def test_seven_examples_teach_fields_whose_names_say_nothing(run, seed):
    document, (job, day, fee, address, voucher, colour) = form(seed)
    ((result,),) = layoutlm_jax.load(run / "model").extract_documents([document])
    expected = {"a": str(job), "b": day, "c": f"{fee}0", "d": address.replace(",", ""), "f": colour}
    assert {x.label: x.value for x in result.fields} == expected | (
        {"e": voucher} if voucher else {}
    )
    assert len(next(x for x in result.fields if x.label == "d").parts) == 2


def test_the_run_says_how_far_its_confidences_can_be_trusted(run):
    scores = files.read_json(run / "scores.json")
    trust = scores["trust"]
    assert trust["untrained_accuracy"] < 0.3 < 0.9 < trust["accuracy"] < 1
    bound = stats.binomtest(trust["sure_and_right"], trust["sure"], alternative="greater")
    assert trust["at_least"] == pytest.approx(bound.proportion_ci().low)
    assert f"count on at least {trust['at_least']:.0%}" in get_task("values").format_scores(scores)


def test_what_was_not_found_is_reported_with_its_line(run):
    assert (run / "not_found.csv").read_text().splitlines()[1:] == [
        "8,6.pdf,c,7.77,not on the pages",
        "9,lost.pdf,,,no such file",
    ]


def test_the_strangest_unlabelled_document_is_the_first_to_check(run):
    with (run / "check_next.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert rows[0]["file"] == "odd.pdf"
    assert {row["file"]: row["a"] for row in rows[1:]} == {
        f"{seed}.pdf": str(form(seed)[1][0]) for seed in (7, 8, 9)
    }


def test_evaluate_gives_the_runs_scores_and_scores_another_table(run, folder):
    assert (
        score_run(run, None, None)[0]["accuracy"]
        == files.read_json(run / "scores.json")["accuracy"]
    )
    write_table(folder / "later.csv", [["8.pdf", *form(7)[1][:1], *form(8)[1][1:]]])
    per_label = score_run(run, "later", None)[0]["per_label"]
    assert (per_label["a"]["accuracy"], per_label["b"]["accuracy"]) == (0, 1)


def test_one_example_is_enough_to_train(folder, tmp_path):
    write_table(tmp_path / "one.csv", [["1.pdf", *form(1)[1]]])
    config = config_for(folder)
    config.data.values_csv, config.runtime.suggest_from = str(tmp_path / "one.csv"), 0
    run_experiment(config, tmp_path / "run")
    result = layoutlm_jax.load(tmp_path / "run").extract(folder / "3.pdf")
    assert {field.label: field.value for field in result.fields}["a"] == str(form(3)[1][0])


def test_the_recipe_follows_the_data_and_the_settings(folder, tmp_path):
    config = config_for(folder)
    assert recipe_of(config) == "ranker"
    config.train.max_steps = 5
    assert recipe_of(config) == "tagger"
    config.recipe = "forest"
    with pytest.raises(LayoutLMError, match="auto, ranker, tagger"):
        recipe_of(config)

    for count, recipe in ((49, "ranker"), (50, "tagger")):
        for index in range(count):
            (tmp_path / f"{index}.pdf").touch()
        write_table(
            tmp_path / "values.csv", [[f"{i}.pdf", "1 | 2", *"x" * 5] for i in range(count)]
        )
        assert recipe_of(config_for(tmp_path)) == recipe


def test_a_damaged_model_is_named(run, tmp_path):
    content = files.read_json(run / "model" / "ranker.json")
    files.write_json(tmp_path / "ranker.json", content | {"queries": [{}]})
    with pytest.raises(LayoutLMError, match=r"ranker\.json is damaged"):
        layoutlm_jax.load(tmp_path)


def test_fitting_finds_the_mode_of_the_posterior():
    # One candidate with one feature, which is right: the mode solves w - prior = s² · sigmoid(-w).
    problem = learning.Problem(sparse.csr_array(np.ones((1, 1), np.float32)), [0])
    (weight,) = learning.fit([problem], np.array([-1.0]), np.array([2.0]))
    assert weight + 1 == pytest.approx(4 / (1 + np.exp(weight)), abs=1e-2)


def test_a_ranker_that_is_named_as_a_teacher_gets_its_runs_tagger(folder, tmp_path):
    config = config_for(folder)
    config.data.update(window=32, overlap=8, validation_share=0.0)
    config.model.update(init="", vocabulary="", num_layers=1, hidden_size=8, num_heads=1)
    config.train.max_steps, config.runtime.suggest_from, config.recipe = 1, 0, "ranker"
    run_experiment(config, tmp_path / "teacher")
    ranker = str(tmp_path / "teacher" / "model")
    config.recipe, config.model.init, config.model.teachers = "auto", ranker, (ranker,)
    run_experiment(config, tmp_path / "student")
    used = files.read_json(tmp_path / "student" / "config.json")["model"]
    assert used["teachers"] == [used["init"]] == [str(tmp_path / "teacher" / "tagger" / "model")]
    assert (tmp_path / "student" / "model" / "model.safetensors").exists()


def test_typed_dates_that_are_all_ambiguous_are_scored_as_the_pages_have_them(tmp_path):
    for day in (1, 2):
        write_pdf(typed(f"Date:  {day} July 2023"), tmp_path / f"{day}.pdf")
    (tmp_path / "values.csv").write_text("file,date,notes\n1.pdf,01-07-2023,\n2.pdf,02-07-2023,\n")
    scores = run_experiment(config_for(tmp_path), tmp_path / "run")
    assert (scores["accuracy"], list(scores["per_label"])) == (1, ["date"])
