"""The loop and the step, on models of a few weights."""

import errno
import threading

import jax
import numpy as np
import orbax.checkpoint as ocp
import pytest
from etils import epath
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.tasks import config_files
from layoutlm_jax.training import loop, parallel
from layoutlm_jax.training.bucket_events import BucketEventWriter
from layoutlm_jax.training.optimizer import Recipe
from layoutlm_jax.training.progress import Progress
from layoutlm_jax.training.run_folder import RunFolder
from layoutlm_jax.training.task import Feed, Objective, Update, WeightedSum
from tests import small


class Distance(Objective):
    """One weight, pulled towards the batch."""

    def loss(self, params, batch, key):
        return WeightedSum(((params["w"] - batch) ** 2).sum(), np.float32(1))


def pull(workdir, targets, validate=None, **recipe):
    def from_step(step):
        for target in targets[step:]:
            yield Update(parallel.micro_batches(np.float32([target]), 1), 1)

    return loop.train(
        {"w": np.zeros(1, np.float32)},
        Distance(),
        Feed(1, from_step),
        RunFolder(epath.Path(workdir)),
        recipe=Recipe(len(targets), 1, 0.1, **recipe),
        seed=0,
        checkpoint_minutes=0,
        validate=validate,
    )["w"]


def test_each_program_compiles_once_however_many_steps_there_are(tmp_path, caplog):
    counts = []
    for steps in (1, 4):
        parallel._programs.cache_clear()
        caplog.clear()
        with jax.log_compiles():
            pull(tmp_path / str(steps), [9] * steps)
        counts.append(caplog.text.count("Compiling"))
    assert 3 == counts[1] <= counts[0]


def test_a_nan_loss_stops_the_run_and_keeps_the_last_good_checkpoint(tmp_path):
    with pytest.raises(LayoutLMError, match=r"NaN or infinite at step 3.*step 2 is kept"):
        pull(tmp_path, [9, 9, np.nan])
    assert pull(tmp_path, [9, 9, 9]) == pytest.approx(0.3, abs=1e-4)


def test_a_full_disk_stops_the_run_and_keeps_the_last_good_checkpoint(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    pull(tmp_path, [9])
    with (
        monkeypatch.context() as patch,
        pytest.raises(LayoutLMError, match=r"space.*\n.*1 is kept"),
    ):
        patch.setattr(ocp.CheckpointManager, "save", full)
        pull(tmp_path, [9, 9])
    assert pull(tmp_path, [9, 9]) == pytest.approx(0.2, abs=1e-4)
    assert [line["step"] for line in small.metrics(tmp_path)] == [1, 2]


def test_the_best_epoch_is_kept_and_restarted_from(tmp_path):
    seen = []

    def validate(params):
        seen.append(float(params["w"][0]))
        return {"loss": abs(seen[-1] - 0.2)}

    assert pull(tmp_path, [9] * 5, validate, keep_best=True, restart_every=4) == pytest.approx(
        0.2, abs=1e-4
    )
    assert seen == pytest.approx([0.1, 0.2, 0.3, 0.4, 0.3], abs=1e-4)


def test_patience_ends_a_run_at_its_best_epoch_also_across_a_resume(tmp_path):
    seen = []

    def validate(params):
        seen.append(float(params["w"][0]))
        return {"loss": abs(seen[-1] - 0.2)}

    for epochs in (3, 9, 20):
        assert pull(tmp_path, [9] * epochs, validate, patience=2) == pytest.approx(0.2, abs=1e-4)
    assert seen == pytest.approx([0.1, 0.2, 0.3, 0.4], abs=1e-4)
    assert [line["step"] for line in small.metrics(tmp_path)] == [1, 2, 3, 4]


def test_an_equal_score_does_not_renew_the_patience(tmp_path):
    pull(tmp_path, [9] * 9, lambda _: {"f1": 1.0}, patience=2)
    assert len(small.metrics(tmp_path)) == 3


class Total(Objective):
    """Every weight has a gradient of 1, so Adam's first step moves it by its own rate."""

    def loss(self, params, batch, key):
        return WeightedSum(sum(w.sum() for w in jax.tree.leaves(params)), np.float32(1))


def first_step(**recipe):
    weight = {"kernel": np.ones((1, 1), np.float32)}
    encoder = {"embeddings": weight, "layer_0": weight, "layer_1": weight, "captions": weight}
    params, recipe = {"layoutlm": encoder, "head": weight}, Recipe(1, 1, 0.1, **recipe)
    trainer = parallel.Trainer(parallel.initial_state(params, recipe), Total(), recipe, 0)
    measures = trainer.step(Update([np.zeros(1)], 1), 1, 0.1)
    after = trainer.params()["layoutlm"] | {"head": trainer.params()["head"]}
    return {name: 1 - part["kernel"].item() for name, part in after.items()}, measures


def test_lower_layers_learn_more_slowly_and_new_parts_at_the_full_rate():
    moved, _ = first_step(layer_decay=0.5, weight_decay=0)
    rates = {"head": 0.1, "captions": 0.1, "layer_1": 0.05, "layer_0": 0.025, "embeddings": 0.0125}
    assert moved == pytest.approx(rates, abs=1e-5)


def test_frozen_parts_neither_learn_nor_decay_nor_count_in_clipping():
    moved, measures = first_step(frozen=("embeddings", "layer_[01]"), weight_decay=0.5)
    assert {name for name, distance in moved.items() if distance} == {"head", "captions"}
    assert measures["gradient_norm"] == pytest.approx(2**0.5)


@pytest.mark.parametrize(
    ("frozen", "message"),
    [(("layer",), "no part.*embeddings, layer_0"), (("*",), "every weight"), ("head", "tuple")],
)
def test_a_mistake_in_the_frozen_parts_is_named(frozen, message):
    with pytest.raises(LayoutLMError, match=message):
        first_step(frozen=frozen)


def test_reading_the_loss_a_step_late_changes_nothing(tmp_path, monkeypatch):
    order, start, result = [], parallel.Trainer.start, parallel.Running.result

    def run(folder):
        updates = [Update([np.float32([[target]])], 1) for target in range(6)]
        loop.train(
            {"w": np.zeros(1, np.float32)},
            Distance(),
            Feed(3, lambda step: iter(updates[step:])),
            RunFolder(epath.Path(folder)),
            recipe=Recipe(2, 1, 0.1),
            seed=0,
            checkpoint_minutes=60,
            validate=lambda params: {"loss": float(params["w"][0])},
        )
        return [(line["loss"], line.get("validation_loss")) for line in small.metrics(folder)]

    expected = run(tmp_path / "waiting")
    monkeypatch.setattr("layoutlm_jax.runtime.steps_ahead", lambda: 1)
    monkeypatch.setattr(parallel.Trainer, "start", lambda *a: order.append("s") or start(*a))
    monkeypatch.setattr(parallel.Running, "result", lambda *a: order.append("r") or result(*a))
    assert run(tmp_path / "ahead") == expected
    assert "".join(order) == "ssrsrr" * 2


def test_events_for_a_bucket_are_each_written_once_and_never_waited_for(tmp_path, monkeypatch):
    run, reachable, names = RunFolder(epath.Path(tmp_path)), threading.Event(), []
    (tmp_path / "tensorboard").mkdir()
    monkeypatch.setattr("layoutlm_jax.files.is_remote", lambda _: True)
    monkeypatch.setattr(BucketEventWriter.__init__, "__defaults__", (0.001,))
    write = type(run.path).write_bytes

    def upload(path, content):
        if "tfevents" in path.name:
            assert reachable.wait(30)
            names.append(path.name)
        return write(path, content)

    monkeypatch.setattr(type(run.path), "write_bytes", upload)
    for done in (0, 3):  # The second start repeats two steps.
        progress = Progress(run, done, 8, "pages")
        for step in range(done + 1, done + 6):
            progress.record(step, {"loss": done + step, "pages_per_second": 1})
        assert done or not names
        reachable.set()
        progress.close()
    assert len({*names}) == len(names)
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("loss")
    assert [event.value for event in events] == [1, 2, 3, 7, 8, 9, 10, 11]


def test_the_papers_schedule_warms_up_then_follows_a_cosine():
    recipe = Recipe(**config_files.load("docile").train)
    rates = [recipe.rate(done, 1000) / 5e-5 for done in (0, 24, 49, 50, 525, 999)]
    assert rates == pytest.approx([0.02, 0.5, 1, 1, 0.5, 0], abs=1e-5)
