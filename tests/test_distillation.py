"""Training a tagger on other models' answers, and on pages besides the training split."""

import json
import shutil

import jax
import numpy as np
import pytest

from layoutlm_jax.data_pipelines.distillation import SoftLabelledPages
from layoutlm_jax.data_pipelines.synthetic.documents import generate
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.inference.saved_model import SavedModel
from layoutlm_jax.tasks.train import run_experiment
from tests import small


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    """Labelled pages, a teacher that has learned them, and the same pages with wrong labels."""
    root = tmp_path_factory.mktemp("school")
    for name in ("data/train", "data/test", "wrong/train", "wrong/test", "unlabelled"):
        small.write_pages(root / name, 6)
    for name, change in (("wrong/train", lambda tags: tags[::-1]), ("unlabelled", lambda _: None)):
        for path in (root / name).iterdir():
            page = json.loads(path.read_text())
            page["labels"] = change(page["labels"])
            path.write_text(json.dumps({k: v for k, v in page.items() if v}))
    scores = run_experiment(small.config(root / "data", train__epochs=60), root / "teacher")
    assert scores["f1"] > 0.8
    return root


def test_a_student_learns_from_its_teacher_and_not_from_the_labels(school, tmp_path):
    config = small.config(
        school / "wrong",
        model__teachers=school / "teacher/model",
        data__unlabelled_dir=school / "unlabelled",
        data__generated_payslips=1,
        train__epochs=60,
    )
    assert run_experiment(config, tmp_path)["f1"] > 0.7


def test_answers_are_the_mean_of_the_teachers_softened_probabilities(school):
    teacher, document = SavedModel.load(school / "teacher/model"), generate(0, 0, "payslip")
    blank = SavedModel(**vars(teacher) | {"params": jax.tree.map(np.zeros_like, teacher.params)})
    ((scores,),) = teacher.tagger().log_probabilities([document])
    softened = np.sqrt(np.exp(scores))
    expected = (softened / softened.sum(axis=1, keepdims=True) + 1 / scores.shape[1]) / 2
    (page,) = SoftLabelledPages([document], [teacher, blank])[0].pages
    np.testing.assert_allclose(page.answers[:, 0], expected, atol=1e-3)


def test_an_extended_student_ends_as_one_that_never_stopped(school, tmp_path):
    changes = {
        "model__teachers": school / "teacher/model",
        "data__unlabelled_dir": school / "unlabelled",
        "data__generated_payslips": 1,
        "data__group_balance": 0.5,
        "data__box_jitter": 0.1,
    }
    for name, epochs in (("whole", 2), ("extended", 1), ("extended", 2)):
        run_experiment(
            small.config(school / "data", train__epochs=epochs, **changes), tmp_path / name
        )
    whole, extended = (
        tmp_path / name / "model/model.safetensors" for name in ("whole", "extended")
    )
    assert whole.read_bytes() == extended.read_bytes()


def test_a_student_does_not_resume_under_a_changed_teacher(school, tmp_path):
    folder = shutil.copytree(school / "teacher/model", tmp_path / "teacher")
    config = small.config(school / "data", model__teachers=folder)
    run_experiment(config, tmp_path / "run")
    shutil.copytree(tmp_path / "run/model", folder, dirs_exist_ok=True)
    with pytest.raises(LayoutLMError, match="teachers changed"):
        run_experiment(config, tmp_path / "run")


@pytest.mark.parametrize(
    ("taught", "changes", "message"),
    [
        (True, {"model__overlapping": True}, "differs from this run in its model.overlapping"),
        (True, {"data__unlabelled_dir": "nowhere"}, "no folder of readable documents"),
        (False, {"data__unlabelled_dir": "nowhere"}, "--config.model.teachers"),
        (False, {"data__generated_payslips": -1}, "0 or more"),
        (False, {"model__captions": True}, "needs data.number_tokens"),
        (False, {"data__validation_groups": "page_000,nobody"}, "names nobody, which"),
    ],
)
def test_a_mistake_names_its_cause(school, tmp_path, taught, changes, message):
    teachers = {"model__teachers": school / "teacher/model"} if taught else {}
    with pytest.raises(LayoutLMError, match=message):
        run_experiment(small.config(school / "data", **teachers, **changes), tmp_path)


def test_generated_payslips_are_refused_beside_other_labels(tmp_path):
    page = {"words": ["a", "b"], "boxes": [[1, 1, 9, 9]] * 2, "labels": ["O", "B-POLICY"]}
    (tmp_path / "data").mkdir()
    (tmp_path / "data/a.json").write_text(json.dumps(page))
    with pytest.raises(LayoutLMError, match="so not POLICY"):
        run_experiment(
            small.config(tmp_path / "data", data__generated_payslips=1), tmp_path / "run"
        )


def test_named_groups_are_held_out_and_a_step_is_traced(school, tmp_path):
    changes = {"data__validation_groups": "page_001,page_004", "data__eval_split": "validation"}
    scores = run_experiment(
        small.config(school / "data", runtime__profile_step=2, **changes), tmp_path
    )
    lines = (tmp_path / "predictions.jsonl").read_text().splitlines()
    assert [json.loads(line)["id"] for line in lines] == ["page_001", "page_004"]
    assert scores["data"]["train"]["pages"] == 4
    assert len(list(tmp_path.glob("tensorboard/plugins/profile/*/*.xplane.pb"))) == 1
