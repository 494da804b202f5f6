import json
import pickle

import pytest

from layoutlm_jax import LayoutLMError
from layoutlm_jax.configs import base
from layoutlm_jax.data_pipelines.datasets import folder
from layoutlm_jax.data_pipelines.statistics import measure
from layoutlm_jax.document import Span
from layoutlm_jax.inference.pipeline import PipelineConfig
from layoutlm_jax.readers.formats import find_files
from tests import small
from tests.pdf_files import text, write_pdf

PAGE = {
    "words": ["12.50", "Net"],
    "boxes": [[500, 10, 560, 20], [10, 10, 50, 20]],
    "labels": ["B-NET", "rest"],
}


@pytest.fixture
def data_with(tmp_path):
    def write(*names, config=base.tagging):
        for path in (tmp_path / name for name in names):
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.suffix == ".pdf":
                write_pdf(path, text("Net"))
            else:
                path.write_text(json.dumps(PAGE))
        data = config().data
        data.dir = str(tmp_path)
        return data

    return write


def documents(data, split="train"):
    return [document for chunk in folder.chunks(data, split) for document in chunk.read()]


def ids(data, split="train"):
    return [document.id for document in documents(data, split)]


def test_splits_are_subfolders_searched_to_any_depth(data_with):
    data = data_with("train/annotations/a.json", "train/b.pdf", "Test/c.JSON", "beside.json")
    assert (ids(data), ids(data, "test"), ids(data, "dev")) == (
        ["annotations/a", "b.pdf"],
        ["c"],
        [],
    )


def test_folder_without_a_training_subfolder_is_all_training_data(data_with):
    data = data_with("a.json", "2024/b.json")
    assert (ids(data), ids(data, "test")) == (["2024/b", "a"], [])


@pytest.mark.parametrize(("training", "split"), [("training", "train"), ("train", "trian")])
def test_a_misnamed_training_split_does_not_take_in_the_test_pages(data_with, training, split):
    data = data_with(f"{training}/a.json", "test/b.json")
    data.train_split = split
    with pytest.raises(LayoutLMError, match=f"no folder {split} to train on"):
        ids(data, split)
    data.train_split = training
    assert ids(data, training) == ["a"]


def test_an_unread_validation_folder_and_an_idle_pattern_are_reported_once(data_with, caplog):
    data = data_with("train/a.json", "validation/b.json")
    data.validation_share, data.group_pattern = 0.1, "Customer"
    assert ids(data) == ids(data) == ["a"]
    assert caplog.text.count("validation is not read") == 1
    assert caplog.text.count("matches no file name") == 1


def test_files_of_one_name_in_two_splits_share_no_group(data_with):
    data = data_with("train/1.json", "train/acme/2.json", "test/1.json", "test/acme/3.json")
    splits = {split: documents(data, split) for split in ("train", "test")}
    test = measure(splits, small.tokenizer(), PipelineConfig("tagging", 128))["test"]
    assert (test.groups, test.shared_groups) == (2, 1)


def test_options_reach_the_reader_and_the_fingerprint(data_with):
    data = data_with("a.json")
    before = folder.chunks(data, "train")[0].fingerprint
    data.outside_label = "rest"
    assert documents(data)[0].pages[0].gold == [Span("NET", 1, 2)]
    assert folder.chunks(data, "train")[0].fingerprint != before
    data.word_order = "given"
    assert documents(data)[0].pages[0].gold == [Span("NET", 0, 1)]


def test_sideways_page_is_trained_on_upright(data_with, tmp_path):
    write_pdf(tmp_path / "a.pdf", text("Net", x=60), page="/MediaBox [0 0 600 800] /Rotate 90")
    (page,) = documents(data_with())[0].pages
    assert (page.width, page.boxes[0, 0]) == (600, pytest.approx(100, abs=1))


def test_ids_stay_unique_when_names_differ_only_by_json(data_with):
    data = data_with("a.pdf", "a.pdf.json", "b.json", config=base.masked_lm)
    assert ids(data) == ["a.pdf", "a.pdf.json", "b"]


def test_scan_beside_its_labelled_page_is_not_trained_on_as_unlabelled(data_with):
    assert ids(data_with("labels/a.json", "scans/a.pdf", "scans/b.pdf")) == [
        "labels/a",
        "scans/b.pdf",
    ]


@pytest.mark.parametrize(
    ("names", "pattern", "groups"),
    [
        (["all/a.json", "all/b.json"], "", ["all/a", "all/b"]),
        (["all/x/1/a.json", "all/x/2/b.json", "all/y/c.json"], "", ["all/x", "all/x", "all/y"]),
        (["a.json", "x/b.json"], "", ["a", "x"]),
        (["firm7_a.json", "firm7_b.json", "other.json"], r"firm\d+", ["firm7", "firm7", "other"]),
    ],
)
def test_group_is_the_match_or_the_subfolder_or_the_file(data_with, names, pattern, groups):
    data = data_with(*names)
    data.group_pattern = pattern
    assert [document.group for document in documents(data)] == groups


def test_stray_files_are_passed_over(data_with, tmp_path, caplog):
    data = data_with("a.json", "._a.json", ".DS_Store", "values.csv", ".git/b.json")
    (tmp_path / "label_list.json").write_text('{"0": "O"}')
    (tmp_path / "circle").symlink_to(tmp_path)
    assert ids(data) == ["a"]
    assert "label_list.json" in caplog.text


def test_bad_file_stops_tagging_and_is_skipped_in_pretraining(data_with, tmp_path, caplog):
    (tmp_path / "bad.pdf").write_text("%PDF")
    (tmp_path / "gone.pdf").symlink_to(tmp_path / "nowhere")
    with pytest.raises(LayoutLMError, match=r"bad\.pdf"):
        ids(data_with("good.json"))
    assert ids(data_with(config=base.masked_lm)) == ["good"]
    assert "bad.pdf" in caplog.text and "gone.pdf" in caplog.text


def test_missing_tesseract_stops_pretraining_too(data_with, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    write_pdf(tmp_path / "scan.pdf", "0 0 50 50 re f")
    with pytest.raises(LayoutLMError, match="Tesseract"):
        ids(data_with(config=base.masked_lm))


def test_mistakes_in_the_config_are_named(data_with, tmp_path):
    data = data_with("notes.txt")
    with pytest.raises(LayoutLMError, match="holds no documents"):
        ids(data)
    data = data_with("a.json")
    data.group_pattern = "("
    with pytest.raises(LayoutLMError, match="group_pattern"):
        ids(data)
    data.dir = str(tmp_path / "missing")
    with pytest.raises(LayoutLMError, match="not a folder"):
        ids(data)


def test_chunks_are_bounded_and_one_more_file_changes_one_of_them(data_with):
    before = folder.chunks(data_with(*(f"{number}.json" for number in range(600))), "train")
    after = folder.chunks(data_with("0-new.json"), "train")
    sizes = [len(list(pickle.loads(pickle.dumps(chunk)).read())) for chunk in before]
    assert sum(sizes) == 600 and max(sizes) <= folder.MAX_CHUNK_FILES
    assert (
        len({chunk.fingerprint for chunk in after} - {chunk.fingerprint for chunk in before}) == 1
    )


def test_named_files_are_kept_whatever_they_are_and_listed_once(data_with, tmp_path):
    data_with("b.json", "a.json")
    found = find_files([tmp_path / "b.json", tmp_path, tmp_path / "missing.txt"])
    assert [path.name for path in found] == ["b.json", "a.json", "missing.txt"]
