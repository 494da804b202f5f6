"""The four title models, from a config to a saved model."""

import csv
import json

import jax
import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from layoutlm_jax import files
from layoutlm_jax.data_pipelines.synthetic import reports
from layoutlm_jax.data_pipelines.titles.feed import block_feed
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.launch import toc
from layoutlm_jax.tasks import config_files, title_detection, title_fitting
from layoutlm_jax.tasks.train import run_experiment
from layoutlm_jax.titles import bookmarks, features, forest, svm
from layoutlm_jax.titles.bilstm import BiLSTM
from layoutlm_jax.titles.blocks import Block
from layoutlm_jax.titles.char_cnn import convolve
from layoutlm_jax.titles.saved import TitleModel
from layoutlm_jax.training.run_folder import RunFolder

QUICK_NETWORK = {
    "train.epochs": "25",
    "train.learning_rate": "0.01",
    "model.embedding_size": "8",
    "model.length": "12",
    "model.dropout": "0",
}


def configured(name, folder, changes=None):
    config = config_files.load(name)
    config_files.override(config, {"data.dir": str(folder), **(changes or {})})
    return config


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blocks")
    for seed, split in enumerate(("train", "test", "unlabelled")):
        with (folder / f"{split}.csv").open("w", newline="") as file:
            rows = [(b.text, b.bold, b.size, b.is_title) for b in reports.blocks(200, seed)]
            rows = [("text", "bold", "font size", "label"), *rows]
            csv.writer(file).writerows(row[: 3 if split == "unlabelled" else 4] for row in rows)
    return folder


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("titles", {"model.trees": "20"}),
        ("titles_svm", {}),
        ("titles_bilstm", QUICK_NETWORK),
        ("titles_cnn", QUICK_NETWORK),
    ],
)
def test_model_learns_and_scores_the_same_once_saved(tmp_path, data, name, changes):
    config, run = configured(name, data, changes), RunFolder(files.absolute(tmp_path))
    scores = run_experiment(config, tmp_path)
    assert scores["weighted_f1"] > 0.9 > scores["never_a_title_weighted_f1"]
    assert title_detection.evaluate(config, run, "test").items() <= scores.items()
    lines = list(files.read_json_lines(run.predictions))
    assert [line["gold"] for line in lines] == [b.is_title for b in reports.blocks(200, 1)]
    assert sorted(path.name for path in run.model.iterdir()) == ["model.safetensors", "titles.json"]

    submission = title_detection.evaluate(config, run, "unlabelled")["submission"]
    assert files.absolute(submission).read_text().count("\nunlabelled__") == 200


def test_svm_arrays_give_scikit_learns_margins():
    training, test = reports.blocks(300, 0, wrong_labels=0.1), reports.blocks(50, 1)
    inputs = [features.matrix(features.paper, blocks).astype(float) for blocks in (training, test)]
    theirs = make_pipeline(StandardScaler(), SVC(C=3)).fit(
        inputs[0], [b.is_title for b in training]
    )
    ours = svm.fit(training, penalty=3).confidence(test)
    np.testing.assert_allclose(
        np.log(ours / (1 - ours)), theirs.decision_function(inputs[1]), atol=1e-6
    )


def test_importance_names_the_feature_that_decides():
    blocks = [
        Block.of("Fees" * (1 + n % 3), italic=n % 2 == 0, is_title=n % 2 == 0) for n in range(60)
    ]
    falls = svm.importance(svm.fit(blocks, penalty=3), blocks, seed=0)
    assert [name for name, fall in falls.items() if fall] == ["is_italic"]


def test_paper_features_match_a_count_by_hand():
    counted = features.paper(Block.of("1.2 Net Fees due."))
    expected = {
        "dots": 2,
        "ends_with_dot": 1,
        "capitals": 2,
        "characters": 17,
        "words": 4,
        "digits": 2,
    }
    expected |= {"capitalised_words": 2, "mean_word_length": 14 / 4, "mean_token_length": 14 / 7}
    assert expected.items() <= counted.items()


def test_svm_gets_cnn_answers_from_networks_that_never_saw_the_block(tmp_path, monkeypatch):
    class Memoriser(TitleModel):
        def confidence(self, blocks):
            return np.array([float(block.id in self.settings["seen"]) for block in blocks])

    def memorise(config, training, validation, run):
        return Memoriser("cnn", {"seen": [block.id for block in (*training, *validation)]}, {})

    monkeypatch.setattr(title_fitting, "_fit_network", memorise)
    config, blocks = (
        configured("titles_svm", "", {"model.cnn_answer": "true"}),
        reports.blocks(99),
    )
    model = title_fitting.fit(config, blocks, RunFolder(files.absolute(tmp_path)))
    assert model.settings["features"][-1] == "cnn_answer"
    assert model.arrays["mean"][-1] == 0
    assert all(model.parts["cnn"].detect(blocks))


def test_tree_arrays_give_scikit_learns_votes():
    rng = np.random.default_rng(0)
    inputs, gold = rng.normal(size=(300, 5)), rng.random(200) < 0.3
    theirs = ExtraTreesClassifier(7, min_samples_leaf=3, random_state=0).fit(inputs[:200], gold)
    ours = forest.vote(forest.tree_arrays(theirs), inputs)
    np.testing.assert_allclose(ours, theirs.predict_proba(inputs)[:, 1], atol=1e-6)


def test_boosted_arrays_give_scikit_learns_probabilities():
    rng = np.random.default_rng(0)
    inputs, gold = rng.normal(size=(300, 5)), rng.random(200) < 0.3
    theirs = HistGradientBoostingClassifier(max_iter=7).fit(inputs[:200], gold)
    ours = forest.boosted_vote(forest.boosted_arrays(theirs), inputs)
    np.testing.assert_allclose(ours, theirs.predict_proba(inputs)[:, 1], atol=1e-9)


def test_looked_up_convolution_is_the_2d_convolution():
    rng = np.random.default_rng(0)
    ids, embedding, kernel = (
        rng.integers(9, size=(2, 11)),
        rng.normal(size=(9, 6)),
        rng.normal(size=(3, 6, 4)),
    )
    direct = jax.lax.conv(
        embedding[ids][:, None], kernel.transpose(2, 0, 1)[:, None], (1, 1), "VALID"
    )
    np.testing.assert_allclose(
        convolve(ids, embedding, kernel), direct[..., 0].transpose(0, 2, 1), atol=1e-4
    )


def test_bilstm_does_not_read_padding():
    network, ids = BiLSTM(9, embedding_size=4, units=3), np.array([[3, 1, 4, 0, 0]])
    rng = np.random.default_rng(0)
    shapes = jax.eval_shape(network.init, jax.random.key(0), ids)
    variables = jax.tree.map(lambda leaf: rng.normal(size=leaf.shape).astype(np.float32), shapes)
    apply = jax.jit(network.apply)
    np.testing.assert_allclose(apply(variables, ids), apply(variables, ids[:, :3]), rtol=1e-5)


def test_an_epoch_counts_every_block_once_from_any_start():
    feed = block_feed(np.arange(10)[:, None], np.zeros(10), batch_size=4, seed=3)

    def seen(first, last):
        batches = [
            u.micro_batches[0]
            for _, u in zip(range(first, last), feed.from_step(first), strict=False)
        ]
        return [int(row) for batch in batches for row in batch.ids[batch.weights > 0, 0]]

    assert sorted(seen(0, 3)) == sorted(seen(3, 6)) == list(range(10))
    assert seen(0, 3) != seen(3, 6)
    assert seen(4, 6) == seen(0, 6)[14:]


def test_model_from_bookmarked_pdfs_finds_the_subheadings_that_most_of_them_omit(tmp_path, capsys):
    for seed, depth in enumerate((3, 1, 1)):
        outline = reports.write_report(tmp_path / "bare.pdf", seed=seed)
        kept = [entry for entry in outline if entry.level <= depth]
        bookmarks.write(tmp_path / "bare.pdf", kept, tmp_path / "pdfs" / f"{seed}.pdf")
    config = configured("titles_from_pdfs", tmp_path / "pdfs", {"model.trees": "20"})
    assert run_experiment(config, tmp_path / "run")["split"] == "folds"
    expected = reports.write_report(tmp_path / "new.pdf", seed=9)
    toc.main([f"{tmp_path}/new.pdf", f"--model={tmp_path}/run", "--format=json"])
    assert [tuple(row.values()) for row in json.loads(capsys.readouterr().out)] == [
        e[:3] for e in expected
    ]


@pytest.mark.parametrize(
    ("table", "message"),
    [("text\nFees\n", "has no labels"), ("text,label\nFees,0\nTax,0\n", "0 of 2 training blocks")],
)
def test_table_that_cannot_teach_is_refused(tmp_path, table, message):
    (tmp_path / "train.csv").write_text(table)
    with pytest.raises(LayoutLMError, match=message):
        run_experiment(configured("titles", tmp_path), tmp_path / "run")


def test_model_that_is_missing_newer_or_damaged_is_refused(tmp_path):
    with pytest.raises(LayoutLMError, match="holds no title model"):
        TitleModel.load(tmp_path)
    TitleModel("svm", {}, {"bias": np.zeros(1)}).save(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(LayoutLMError, match="damaged"):
        TitleModel.load(tmp_path)
    files.write_json(tmp_path / "titles.json", {"format_version": 2})
    with pytest.raises(LayoutLMError, match="another version"):
        TitleModel.load(tmp_path)


def test_kind_of_another_config_is_refused(tmp_path, data):
    with pytest.raises(LayoutLMError, match=r"model.kind is 'svm'.*titles_svm"):
        run_experiment(configured("titles", data, {"model.kind": "svm"}), tmp_path)


def test_folder_of_pdfs_is_pointed_to_its_config(tmp_path):
    reports.write_report(tmp_path / "report.pdf", pages=1)
    with pytest.raises(LayoutLMError, match="--config=titles_from_pdfs"):
        title_detection.describe(configured("titles", tmp_path))


def test_scored_table_without_the_training_columns_is_warned_of(tmp_path, data, caplog):
    (tmp_path / "train.csv").write_bytes((data / "train.csv").read_bytes())
    (tmp_path / "test.csv").write_text("text,label\nFees,1\nThe fund pays fees.,0\n")
    config = configured("titles", tmp_path, {"model.trees": "2"})
    run_experiment(config, tmp_path / "run")
    assert "The split test has no values for bold, size" in caplog.text
