"""The training loop. It names no task and no data set."""

import collections
import contextlib
import logging
import math
import signal
import threading
import time
from collections.abc import Generator, Iterator
from typing import Any

import jax
import numpy as np

from layoutlm_jax import runtime
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.training import parallel
from layoutlm_jax.training.checkpoints import Checkpoints
from layoutlm_jax.training.optimizer import Recipe
from layoutlm_jax.training.progress import Progress
from layoutlm_jax.training.run_folder import RunFolder
from layoutlm_jax.training.task import Feed, Objective, Params, Update, Validation

log = logging.getLogger(__name__)

_NO_MERIT = float(np.finfo(np.float64).min)
_WATCHED_STEPS = range(20, 120)  # Of a start; the first ones compile, and wait for the workers.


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
    if recipe.tracks_best and validate is None:
        raise LayoutLMError(
            "train.keep_best, train.restart_every and train.patience need data.validation_share."
        )
    steps = recipe.steps(feed.steps_per_epoch)
    checkpoints = Checkpoints(run.checkpoints)
    done, saved = checkpoints.restore(
        {"state": parallel.initial_state(params, recipe), "best": _no_best(params, recipe)}
    )
    if done:
        log.info("Continuing %s from step %d of %d.", run.path, done, steps)
    trainer, best = parallel.Trainer(saved["state"], objective, recipe, seed), saved["best"]
    del saved
    if _has_stalled(best, recipe):
        steps = done
    if done < steps and run.is_writer:
        run.scores.unlink(missing_ok=True)  # An extended run is unfinished again.

    def ends_epoch(step: int) -> bool:
        return step % feed.steps_per_epoch == 0

    def is_validated(step: int) -> bool:
        return validate is not None and (ends_epoch(step) or step == steps)

    def requests() -> tuple[int, int]:
        """This host's: the signal to stop on, and whether a checkpoint is overdue."""
        return max(signals, default=0), time.perf_counter() - saved_at >= 60 * checkpoint_minutes

    with (
        contextlib.closing(Progress(run, done, steps, feed.unit)) as progress,
        _caught() as signals,
        contextlib.closing(_watched(feed.from_step(done))) as updates,
    ):
        saved_at = started_at = time.perf_counter()
        queue: collections.deque[tuple[int, int, float, parallel.Running]] = collections.deque()
        for latest in range(done + 1, steps + 1):
            update, rate = next(updates), recipe.rate(latest - 1, steps)
            with _traced(run, trainer) if latest == profile_step else contextlib.nullcontext():
                running = trainer.start(update, latest, rate, requests())
            queue.append((latest, update.examples, rate, running))

            # A step's loss is read while the next one runs, unless its weights are needed.
            stop, saves = 0, latest == steps
            while len(queue) > (0 if saves or is_validated(latest) else runtime.steps_ahead()):
                step, examples, rate, running = queue.popleft()
                values = running.result()
                if not all(map(math.isfinite, values.values())):
                    raise checkpoints.diverged(step)
                epoch = step / feed.steps_per_epoch
                speed = examples / (time.perf_counter() - started_at)
                values |= {"epoch": epoch, "learning_rate": rate, f"{feed.unit}_per_second": speed}

                if validate and is_validated(step):
                    scores = validate(trainer.params())
                    values |= {f"validation_{name}": score for name, score in scores.items()}
                    if recipe.tracks_best:
                        best = _compared(best, _merit(scores), trainer, ends_epoch(step))
                if recipe.restart_every and epoch % recipe.restart_every == 0:
                    trainer.load(trainer.state._replace(params=best["params"]))
                progress.record(step, values)

                is_alone = jax.process_count() == 1
                asked, overdue = requests() if is_alone else running.flags.tolist()
                stop = stop or asked
                saves = bool(saves or stop or overdue or _has_stalled(best, recipe))
                started_at = time.perf_counter()

            if saves:
                progress.flush()
                checkpoints.save(latest, {"state": trainer.state, "best": best})
                saved_at = started_at = time.perf_counter()
            if stop:
                log.warning("\nStopped and saved at step %d. The same command continues.", latest)
                raise SystemExit(128 + stop)
            if _has_stalled(best, recipe):
                log.info("\nEnded early: no better score for %d epochs.", recipe.patience)
                break
    return best["params"] if recipe.keep_best or recipe.patience else _copied(trainer.params())


def _no_best(params: Params, recipe: Recipe) -> dict[str, Any]:
    """Only what the recipe needs, since it is part of the checkpoint."""
    best: dict[str, Any] = {"merit": _NO_MERIT}
    if recipe.tracks_best:
        best["params"] = params
    if recipe.patience:
        best["waited"] = 0
    return best


def _compared(
    best: dict[str, Any], merit: float, trainer: parallel.Trainer, ends_epoch: bool
) -> dict[str, Any]:
    """Of equal scores the later weights are kept, but only a better one renews the patience."""
    if "waited" in best:
        best = best | {"waited": 0 if merit > best["merit"] else best["waited"] + ends_epoch}
    if merit >= best["merit"]:
        best = best | {"merit": merit, "params": _copied(trainer.params())}
    return best


def _has_stalled(best: dict[str, Any], recipe: Recipe) -> bool:
    return 0 < recipe.patience <= best.get("waited", 0)


def _merit(scores: dict[str, float]) -> float:
    name, score = next(iter(scores.items()))
    return float(-score if name == "loss" else score)


def _copied(params: Params) -> Params:
    return jax.tree.map(np.array, params)


def _watched(updates: Iterator[Update]) -> Generator[Update, None, None]:
    """Says once if an accelerator is short of input. Closing it closes `updates`."""
    waited = worked = 0.0
    try:
        for count in range(_WATCHED_STEPS.stop):
            asked = time.perf_counter()
            update = next(updates)
            given = time.perf_counter()
            yield update
            if count in _WATCHED_STEPS:
                waited, worked = waited + given - asked, worked + time.perf_counter() - given
        if waited > worked and jax.default_backend() != "cpu":
            log.warning("\nMost of each step is spent waiting for input. Raise runtime.workers.")
        yield from updates
    finally:
        getattr(updates, "close", lambda: None)()


@contextlib.contextmanager
def _traced(run: RunFolder, trainer: parallel.Trainer) -> Iterator[None]:
    jax.block_until_ready(trainer.state)
    with jax.profiler.trace(str(run.path / "tensorboard")):
        yield
        jax.block_until_ready(trainer.state)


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
