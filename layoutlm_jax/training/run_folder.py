"""A run's folder: who may write to it, and whether a config may continue in it."""

import contextlib
import dataclasses
import importlib.metadata
import json
import platform
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock
from etils import epath

from layoutlm_jax import __version__, files
from layoutlm_jax.errors import LayoutLMError

FORMAT_VERSION = 1
_MAY_GROW = ("train.epochs", "train.max_steps")
_LIBRARIES = ("jax", "jaxlib", "flax", "optax", "orbax-checkpoint", "grain", "tokenizers", "numpy")


@dataclasses.dataclass(frozen=True)
class RunFolder:
    """The paths of one run. On a cluster only one host `is_writer`."""

    path: epath.Path
    is_writer: bool = True

    @property
    def model(self) -> epath.Path:
        return self.path / "model"

    @property
    def checkpoints(self) -> epath.Path:
        return self.path / "checkpoints"

    @property
    def metrics(self) -> epath.Path:
        return self.path / "metrics.jsonl"

    @property
    def predictions(self) -> epath.Path:
        return self.path / "predictions.jsonl"

    @property
    def scores(self) -> epath.Path:
        return self.path / "scores.json"

    def config(self) -> dict[str, Any]:
        if not (self.path / "config.json").exists():
            raise LayoutLMError(f"{self.path} has no config.json. Give a folder made by `train`.")
        config = files.read_json(self.path / "config.json")
        if not isinstance(config, dict) or config.pop("format_version", None) != FORMAT_VERSION:
            raise LayoutLMError(
                f"{self.path} is not a run folder of this version of layoutlm-jax. "
                "Choose another --workdir, or upgrade."
            )
        return config

    @contextlib.contextmanager
    def claim(self, config: Mapping[str, Any], devices: list[str]) -> Iterator[None]:
        """Holds the folder for one run, and records what it runs with."""
        if not self.is_writer:
            self._check_continues(config)
            yield
            return
        self.path.mkdir(parents=True, exist_ok=True)
        with self._lock():
            self._check_continues(config)
            files.write_json(
                self.path / "config.json", {"format_version": FORMAT_VERSION, **config}
            )
            files.write_json(self.path / "environment.json", _environment(devices))
            yield

    def check_data(self, digests: Mapping[str, str]) -> None:
        """Refuses to continue on other data than the run began with."""
        record = self.path / "data.json"
        if not (self._has_progress() and record.exists()):
            if self.is_writer:
                files.write_json(record, digests)
        elif changed := [
            k for k, digest in files.read_json(record).items() if digests[k] != digest
        ]:
            raise LayoutLMError(
                f"{self.path} holds a run on other data: the training {changed[0]} changed. "
                "Choose another --workdir."
            )

    def _lock(self) -> contextlib.AbstractContextManager[Any]:
        if files.is_remote(self.path):
            return contextlib.nullcontext()  # Buckets have no lock that ends with its holder.
        try:
            return filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout as error:
            raise LayoutLMError(
                f"Another run is using {self.path}. Wait for it, or choose another --workdir."
            ) from error

    def _check_continues(self, config: Mapping[str, Any]) -> None:
        if not (self.path / "config.json").exists():
            return
        before, now = flatten(self.config()), flatten(json.loads(json.dumps(config)))
        if not self._has_progress():
            return  # A start that failed, say on a mistyped path, leaves nothing to protect.
        changes = [
            f"\n  {field}: was {before.get(field)!r}, now {now.get(field)!r}"
            for field in sorted(before.keys() | now.keys())
            if before.get(field) != now.get(field)
            and not field.startswith("runtime.")
            and not (field in _MAY_GROW and _extends(before[field], now[field]))
        ]
        if changes:
            raise LayoutLMError(
                f"{self.path} holds a run with another config:{''.join(changes)}\n"
                "Choose another --workdir. Only more epochs or steps extend a run."
            )

    def _has_progress(self) -> bool:
        steps = self.checkpoints.iterdir() if self.checkpoints.exists() else ()
        return self.scores.exists() or self.model.exists() or any(s.name.isdigit() for s in steps)


def flatten(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested sections as one mapping with dotted names."""
    flat: dict[str, Any] = {}
    for name, value in config.items():
        nested = isinstance(value, Mapping)
        flat |= flatten(value, f"{prefix}{name}.") if nested else {prefix + name: value}
    return flat


def _extends(before: int, now: int) -> bool:
    """0 stands for no limit."""
    return now == 0 or 0 < before < now


def _environment(devices: list[str]) -> dict[str, Any]:
    versions = {name: importlib.metadata.version(name) for name in _LIBRARIES}
    return {
        "versions": {"layoutlm-jax": __version__, "python": platform.python_version(), **versions},
        "platform": platform.platform(),
        "devices": devices,
        "commit": _commit(),
    }


def _commit() -> str | None:
    checkout = Path(__file__).parents[2]
    if not (checkout / ".git").exists():
        return None
    describe = ["git", "-C", str(checkout), "describe", "--always", "--dirty", "--abbrev=40"]
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        return subprocess.check_output(describe, text=True, stderr=subprocess.DEVNULL).strip()
    return None
