"""Each step's numbers: on the terminal, in metrics.jsonl and as TensorBoard events."""

import json
import sys
import time
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.event_file_writer import EventFileWriter
from tqdm import tqdm

from layoutlm_jax import files
from layoutlm_jax.training.bucket_events import BucketEventWriter
from layoutlm_jax.training.run_folder import RunFolder

_BAR = "{percentage:3.0f}%|{bar}| step {n}/{total}{postfix}, {remaining} left"


class Progress:
    """Starts after step `done`, and forgets later steps, which the run is about to repeat."""

    def __init__(self, run: RunFolder, done: int, steps: int, unit: str) -> None:
        self._run, self._unit = run, unit
        if not run.is_writer:
            return
        self._lines = (
            run.metrics.read_text().splitlines(True)[:done] if run.metrics.exists() else []
        )
        self.flush()
        folder = run.path / "tensorboard"
        self._events = (
            BucketEventWriter(folder) if files.is_remote(folder) else EventFileWriter(str(folder))
        )
        # Tells TensorBoard to drop what an earlier start logged from this step on.
        self._events.add_event(
            Event(step=done + 1, session_log=SessionLog(status=SessionLog.START))
        )
        self._bar = tqdm(
            total=steps,
            initial=done,
            bar_format=_BAR,
            mininterval=0.5 if sys.stderr.isatty() else 30,
            miniters=1,
        )

    def record(self, step: int, values: dict[str, Any]) -> None:
        if not self._run.is_writer:
            return
        self._lines.append(json.dumps({"step": step, **values}) + "\n")
        if not files.is_remote(self._run.path):  # An object in a bucket cannot be appended to.
            with self._run.metrics.open("a") as file:
                file.write(self._lines[-1])
        scalars = [Summary.Value(tag=name, simple_value=value) for name, value in values.items()]
        self._events.add_event(
            Event(step=step, wall_time=time.time(), summary=Summary(value=scalars))
        )
        speed = values[f"{self._unit}_per_second"]
        self._bar.set_postfix_str(f"loss {values['loss']:.4f}, {speed:.1f} {self._unit}/s", False)
        self._bar.update()

    def flush(self) -> None:
        """Call before a checkpoint, so that the file always reaches as far as the checkpoint."""
        if self._run.is_writer:
            files.write_file(self._run.metrics, "".join(self._lines))

    def close(self) -> None:
        if self._run.is_writer:
            self._bar.close()
            self._events.close()
