"""`compare` and `report`, on run folders written by hand."""

import json
import xml.etree.ElementTree as ET

import numpy as np
import pytest
import scipy.stats
from etils import epath
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from sklearn.metrics import f1_score

from layoutlm_jax import LayoutLMError
from layoutlm_jax.analysis.report import write_report
from layoutlm_jax.analysis.score_file import read_scores
from layoutlm_jax.analysis.tables import Table
from layoutlm_jax.launch import compare as compare_command
from layoutlm_jax.training.run_folder import RunFolder


def page(name, correct, wrong=0, gold=4, group=""):
    """One-word entities: the first `correct` are found, and `wrong` more are made up."""
    words = gold + wrong + 1
    return {
        "id": name,
        "group": group,
        "words": ["w"] * words,
        "boxes": [[0, 0, 9, 9]] * words,
        "gold": ["B-NET"] * gold + ["O"] * (wrong + 1),
        "predicted": ["B-NET"] * correct + ["O"] * (gold - correct) + ["B-NET"] * wrong + ["O"],
    }


def pages(found):
    return [page(f"page{index}", correct) for index, correct in enumerate(found)]


def write_run(folder, lines=(), steps=(), **scores):
    folder.mkdir(parents=True)
    (folder / "scores.json").write_text(json.dumps(scores))
    for name, content in {"predictions": lines, "metrics": steps}.items():
        if content:
            (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, content)))
    return folder


def write_sweep(folder, f1s, lines=(), **scores):
    for seed, f1 in enumerate(f1s):
        write_run(folder / f"seed-{seed}", lines, f1=f1, **scores)
    return folder


def write_scores(path, scores):
    path.write_text("".join(f"{score}\n" for score in scores))
    return path


@pytest.fixture
def compare(capsys):
    def run(*arguments):
        compare_command.main([*map(str, arguments), "--json"])
        return json.loads(capsys.readouterr().out)

    return run


def test_files_get_the_papers_form_and_five_pairs_a_warning(tmp_path, command):
    a = write_scores(tmp_path / "a.txt", [0.71, 0.72, 0.73, 0.74, 0.75])
    b = write_scores(tmp_path / "b.txt", [0.61, 0.62, 0.63, 0.64, 0.65])
    result = json.loads(command("compare", a, b, "--json").stdout)
    assert (result["method"], result["p_value"]) == ("paper", pytest.approx(2 / 252))
    assert (result["score_a"], result["difference"]) == pytest.approx((0.73, 0.1))
    assert "cannot go below" not in str(result["notes"])
    assert "cannot go below 0.0625" in command("compare", a, b, "--method=paired").stdout


def test_runs_get_the_pooled_form_over_pages_in_any_order(tmp_path, compare):
    a = write_run(tmp_path / "a", pages([4, 4, 3, 4, 4, 3]))
    b = write_run(tmp_path / "b", pages([2, 1, 2, 3, 2, 1])[::-1])
    result = compare(a, b)
    assert (result["method"], result["over"]) == ("pooled", "pages")
    assert (result["score_a"], result["score_b"]) == pytest.approx((44 / 46, 22 / 35))
    assert result["p_value"] == 2 / 64  # A is better on each of six pages.
    assert 0 < result["interval"][0] < result["difference"] < result["interval"][1]
    assert compare(a, b, "--metric=recall")["difference"] == pytest.approx(11 / 24)


@pytest.mark.parametrize("method", ["paper", "paired", "pooled"])
def test_a_run_does_not_differ_from_itself(tmp_path, compare, method):
    run = write_run(tmp_path / "a", pages([4, 0, 3, 1] * 5))
    assert compare(run, run, f"--method={method}")["p_value"] == 1


def test_pages_without_entities_follow_a_stated_rule(tmp_path, compare):
    a = write_run(tmp_path / "a", [page("blank", 0, gold=0), page("full", 2, wrong=2)])
    b = write_run(tmp_path / "b", [page("blank", 0, gold=0), page("full", 0)])
    by_page, pooled = compare(a, b, "--method=paper"), compare(a, b)
    assert (by_page["score_a"], by_page["score_b"]) == (0.75, 0.5)
    assert "no predicted entity score 1" in str(by_page["notes"])
    assert (pooled["score_a"], pooled["score_b"]) == (0.5, 0)
    assert "add nothing" in str(pooled["notes"])


def test_copies_of_a_page_count_once_over_groups(tmp_path, compare):
    a, b = (
        write_run(tmp_path / name, [page(f"p{n}", found, group=f"firm{n % 3}") for n in range(30)])
        for name, found in {"a": 4, "b": 2}.items()
    )
    by_page, by_group = compare(a, b), compare(a, b, "--over=groups")
    assert by_page["p_value"] == 1 / 10_000
    assert "--over=groups" in str(by_page["notes"])
    assert by_group["p_value"] == 2 / 8
    assert by_group["difference"] == pytest.approx(1 - 2 / 3)


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (pages([1, 2]), "only one has page2"),
        ([*pages([1, 2]), page("new", 1)], "only one has new"),
        ([*pages([1, 2]), page("page2", 1, gold=3)], "gold labels of page2"),
    ],
)
def test_runs_and_sweeps_scored_on_different_pages_are_refused(tmp_path, compare, other, cause):
    a = write_sweep(tmp_path / "a", [0.5, 0.6], pages([1, 2, 3]))
    b = write_sweep(tmp_path / "b", [0.5, 0.6], other)
    for pair in ((a, b), (a / "seed-0", b / "seed-0")):
        with pytest.raises(LayoutLMError, match=f"different pages.*{cause}"):
            compare(*pair)


def test_sweeps_are_tested_over_seeds_or_over_pages(tmp_path, compare):
    a = write_sweep(tmp_path / "a", [0.8, 0.9, 0.7, 0.85], pages([4, 4, 4]))
    write_run(tmp_path / "b" / "seed-0", pages([1, 1, 1]), f1=0.4)
    write_run(tmp_path / "b" / "seed-1", pages([3, 3, 3]), f1=0.6)
    (tmp_path / "b" / "seed-2").mkdir()
    over_seeds = compare(a, tmp_path / "b")
    assert (over_seeds["method"], over_seeds["over"]) == ("paper", "seeds")
    assert over_seeds["p_value"] == pytest.approx(1 / 15)
    assert "1 unfinished" in str(over_seeds["notes"])
    over_pages = compare(a, tmp_path / "b", "--method=pooled")
    assert (over_pages["score_b"], over_pages["p_value"]) == pytest.approx((2 / 3, 2 / 8))
    with pytest.raises(LayoutLMError, match="has finished seed 2"):
        compare(a, tmp_path / "b", "--method=paired")


def test_three_systems_get_holms_correction(tmp_path, compare):
    for layers, level in {1: 0.4, 2: 0.6, 12: 0.8}.items():
        write_sweep(tmp_path / f"layers={layers}", level + np.arange(5) / 100)
    result = compare(tmp_path)
    assert [pair["b"].rpartition("=")[2] for pair in result["pairs"]] == ["2", "12", "12"]
    assert [pair["p_value"] for pair in result["pairs"]] == pytest.approx([2 / 252] * 3)
    assert result["p_value"] == result["pairs"][1]["adjusted_p_value"] == pytest.approx(6 / 252)


def test_title_runs_are_tested_on_weighted_f1_over_blocks(tmp_path, compare):
    gold = np.array([1] * 6 + [0] * 14)
    answers = {"a": gold, "b": np.where(np.arange(20) < 5, 0, gold)}
    for name, predicted in answers.items():
        rows = enumerate(zip(gold.tolist(), predicted.tolist(), strict=True))
        write_run(tmp_path / name, [{"id": n, "gold": g, "predicted": p} for n, (g, p) in rows])
    result = compare(tmp_path / "a", tmp_path / "b")
    assert result["score_b"] == pytest.approx(f1_score(gold, answers["b"], average="weighted"))
    assert result["p_value"] == pytest.approx(scipy.stats.binomtest(5, 5).pvalue)  # McNemar's test.


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run"], "from 2 to"),
        (["run", "absent"], "There is no absent"),
        (["run", "empty"], "no finished run"),
        (["run", "run/scores.json"], "Give the run's folder"),
        (["run", "two.txt"], "file of scores"),
        (["run", "run", "--over=seeds"], "one seed"),
        (["run", "run", "--over=groups"], "no groups"),
        (["run", "run", "--metric=auc"], "one of: f1"),
        (["sweep", "sweep", "--metric=auc"], "Its scores: f1"),
        (["sweep", "sweep", "--over=pages"], "no predictions.jsonl"),
        (["two.txt", "three.txt", "--method=paired"], "cannot be paired"),
    ],
)
def test_a_test_that_cannot_be_done_says_why(tmp_path, monkeypatch, compare, arguments, message):
    monkeypatch.chdir(tmp_path)
    write_run(tmp_path / "run", pages([1, 2]))
    write_sweep(tmp_path / "sweep", [0.5, 0.6])
    write_scores(tmp_path / "two.txt", [1, 2])
    write_scores(tmp_path / "three.txt", [1, 2, 3])
    (tmp_path / "empty").mkdir()
    with pytest.raises(LayoutLMError, match=message):
        compare(*arguments)


@pytest.mark.parametrize(
    "text",
    [
        "0.625\n0.5",
        "\ufeffF1 of 2024\r\n\r\nf1;\r\n0,625;\r\n;\r\n0,5;\r\n",
        '# seeds\n"62.5 %"\r 50%\n',
        "Saved on 01.02.2024\nF1, test\n0,625\n0,5",
        "6.25E-01\t\n.5\n",
    ],
)
def test_score_files_are_read_however_they_were_saved(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    assert read_scores(epath.Path(tmp_path / "a.txt")) == [0.625, 0.5]


@pytest.mark.parametrize(
    "line",
    ["NaN", "#DIV/0!", "1,234", "0.5 0.6", "0.5,0.6", "1e999", "seed 0: 0.61", "O.61", "ca 61%"],
)
def test_a_line_that_is_no_clear_score_is_named_and_not_skipped(tmp_path, line):
    with pytest.raises(LayoutLMError, match=r"a\.txt, line 2"):
        read_scores(epath.Path(write_scores(tmp_path / "a.txt", ["f1", line, 0.5])))


def test_a_column_of_seeds_is_not_read_as_a_decimal_comma(tmp_path):
    with pytest.raises(LayoutLMError, match="line 2: '0,61' has several columns"):
        read_scores(epath.Path(write_scores(tmp_path / "a.csv", ["seed,f1", "0,61", "1,62"])))


def test_a_sweeps_report_has_the_papers_tables_and_three_plots(tmp_path):
    steps = [{"step": n, "loss": 1 / n, "validation_f1": n / 10} for n in range(1, 6)]
    data = {"train": {"pages": 1485, "entities": {"NET": 7}}, "test": {"pages": 9, "entities": {}}}
    for name, f1s, latency in [("$six$", [0.5, 0.6, 0.7], 6.0), ("_two", [0.2, 0.3, 0.4], 2.5)]:
        per_label = {"NET_PAY": {"f1": 0.25}}
        scores = {"ms_per_page": latency, "per_label": per_label, "data": data}
        write_sweep(tmp_path / name, f1s, steps=steps, **scores)
    (tmp_path / "failed" / "seed-0").mkdir(parents=True)

    scores, significance, labels, statistics = write_report(tmp_path)
    assert scores.rows[0] == ["$six$", "3", "60.00 ± 10.00", "6.00 ± 0.00"]
    assert scores.rows[2] == ["failed", "0", "", ""]
    assert (significance.rows[0][4], significance.rows[0][6]) == ("+30.00", "0.1000")
    assert labels.rows == [["NET_PAY", "25.00 ± 0.00", "25.00 ± 0.00"]]
    assert statistics.rows == [["Pages", "1,485", "9"], ["Entities: NET", "7", "0"]]
    latex = (tmp_path / "report" / "tables.tex").read_text()
    assert r"\$six\$ & 3 & 60.00 $\pm$ 10.00" in latex
    assert r"NET\_PAY" in latex
    for plot in ("learning_curves", "spread_over_seeds", "quality_against_latency"):
        assert f"({plot}.svg)" in (tmp_path / "report" / "report.md").read_text()
        assert {"$six$", "_two"} <= set(
            ET.parse(tmp_path / "report" / f"{plot}.svg").getroot().itertext()
        )


def test_a_pretraining_run_gets_its_own_scores_and_a_learning_curve(tmp_path):
    steps = [{"step": n, "loss": 9 / n} for n in range(1, 1000)]
    run = write_run(tmp_path / "run", steps=steps, loss=2.0, perplexity=7.389, accuracy=0.4)
    write_report(RunFolder(epath.Path(run)).path)
    assert r"run & 1 & 40.00 & 2.00 & 7.39 \\" in (run / "report" / "tables.tex").read_text()
    assert [plot.name for plot in run.glob("report/*.svg")] == ["learning_curves.svg"]


@given(st.text("a1_*|\\<>[]()`~&;!# ", min_size=1).map(lambda text: " ".join(text.split())))
def test_any_name_stays_text_in_markdown(name):
    grid = Table("", ["Name", "F1"], [[name, "1"]]).grid()
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(grid)
    *_, cell, score = (token.children for token in tokens if token.type == "inline")
    assert all(part.type == "text" for part in cell)
    assert ["".join(part.content for part in each) for each in (cell, score)] == [name, "1"]
