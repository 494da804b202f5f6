"""The training loop. It names no task and no data set."""

import contextlib
import logging
import math
import signal
import threading
import time
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.training import cluster, parallel
from layoutlm_jax.training.checkpoints import Checkpoints
from layoutlm_jax.training.optimizer import Recipe
from layoutlm_jax.training.progress import Progress
from layoutlm_jax.training.run_folder import RunFolder
from layoutlm_jax.training.task import Feed, Objective, Params, Validation

log = logging.getLogger(__name__)

_NO_MERIT = float(np.finfo(np.float64).min)


def train(
    params: Params,
    objective: Objective,
    feed: Feed,
    run: RunFolder,
    *,
    recipe: Recipe,
    seed: int,
    checkpoint_minutes: float,
    profile_step: int = 0,
    validate: Validation | None = None,
) -> Params:
    """Trains from the run's checkpoint, or else from `params`, and returns the final weights.

    On SIGTERM or Ctrl-C it finishes the step, saves, and exits with the signal's usual status.
    """
    tracks_best = recipe.keep_best or recipe.restart_every > 0
    if tracks_best and validate is None:
        raise LayoutLMError("train.keep_best and train.restart_every need data.validation_share.")
    steps = recipe.steps(feed.steps_per_epoch)
    checkpoints = Checkpoints(run.checkpoints)
    best: dict[str, Any] = {"merit": _NO_MERIT} | ({"params": params} if tracks_best else {})
    done, saved = checkpoints.restore(
        {"state": parallel.initial_state(params, recipe), "best": best}
    )
    if done:
        log.info("Continuing %s from step %d of %d.", run.path, done, steps)
    trainer, best = parallel.Trainer(saved["state"], objective, recipe, seed), saved["best"]
    del saved
    if done < steps and run.is_writer:
        run.scores.unlink(missing_ok=True)  # An extended run is unfinished again.

    with (
        contextlib.closing(Progress(run, done, steps, feed.unit)) as progress,
        _caught() as signals,
    ):
        saved_at = started_at = time.perf_counter()
        updates = feed.from_step(done)
        for step in range(done + 1, steps + 1):
            update, rate = next(updates), recipe.rate(step - 1, steps)
            with _traced(run) if step == profile_step else contextlib.nullcontext():
                values = trainer.step(update, step, rate)
            if not all(map(math.isfinite, values.values())):
                raise checkpoints.diverged(step)
            epoch = step / feed.steps_per_epoch
            speed = update.examples / (time.perf_counter() - started_at)
            values |= {"epoch": epoch, "learning_rate": rate, f"{feed.unit}_per_second": speed}

            if validate and (epoch.is_integer() or step == steps):
                scores = validate(trainer.params())
                values |= {f"validation_{name}": score for name, score in scores.items()}
                if tracks_best and _merit(scores) >= best["merit"]:
                    best = {"merit": _merit(scores), "params": _copied(trainer.params())}
            if recipe.restart_every and epoch % recipe.restart_every == 0:
                trainer.load(trainer.state._replace(params=best["params"]))
            progress.record(step, values)

            overdue = time.perf_counter() - saved_at >= 60 * checkpoint_minutes
            stop, overdue = np.max(cluster.gather([max(signals, default=0), overdue]), axis=0)
            if stop or overdue or step == steps:
                progress.flush()
                checkpoints.save(step, {"state": trainer.state, "best": best})
                saved_at = time.perf_counter()
            if stop:
                log.warning("\nStopped and saved at step %d. The same command continues.", step)
                raise SystemExit(128 + int(stop))
            started_at = time.perf_counter()
    return best["params"] if recipe.keep_best else _copied(trainer.params())


def _traced(run: RunFolder) -> contextlib.AbstractContextManager[Any]:
    return jax.profiler.trace(str(run.path / "tensorboard"))


def _merit(scores: dict[str, float]) -> float:
    name, score = next(iter(scores.items()))
    return float(-score if name == "loss" else score)


def _copied(params: Params) -> Params:
    return jax.tree.map(np.array, params)


@contextlib.contextmanager
def _caught() -> Iterator[list[int]]:
    """Collects requests to stop. A second Ctrl-C is not held back."""
    received: list[int] = []

    def note(number: int, _frame: object) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)

    may_catch = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGTERM, signal.SIGINT) if may_catch else ()
    previous = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler or signal.SIG_DFL)
