"""A run's folder: its paths, who may write to it, and what it was started with."""

import contextlib
import dataclasses
import importlib.metadata
import json
import logging
import platform
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import filelock
from etils import epath

from layoutlm_jax import __version__, files
from layoutlm_jax.errors import LayoutLMError

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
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
    def claim(self) -> Iterator[None]:
        """Holds the folder for one run."""
        if self.is_writer:
            self.path.mkdir(parents=True, exist_ok=True)
        with self._lock() if self.is_writer else contextlib.nullcontext():
            yield

    def record(self, config: Mapping[str, Any], devices: list[str]) -> None:
        if self.is_writer:
            content = {"format_version": FORMAT_VERSION, **config}
            files.write_json(self.path / "config.json", content)
            files.write_json(self.path / "environment.json", _environment(devices))

    def has_progress(self) -> bool:
        """A start that failed, say on a mistyped path, leaves nothing to protect."""
        steps = self.checkpoints.iterdir() if self.checkpoints.exists() else ()
        return self.scores.exists() or self.model.exists() or any(s.name.isdigit() for s in steps)

    def check_data(self, digests: Mapping[str, str], code: str = "") -> None:
        """Refuses to continue on other data than the run began with.

        `code` is a digest of what read the files. After an upgrade the same files may give other
        pages, so those then only get a warning.
        """
        record = self.path / "data.json"
        before = files.read_json(record) if self.has_progress() and record.exists() else {}
        for name, digest in digests.items():
            if before.get(name, digest) == digest:
                continue
            if not name.endswith("pages") or before.get("code", "") == code:
                raise LayoutLMError(
                    f"{self.path} holds a run on other data: the training {name} changed. "
                    "Choose another --workdir."
                )
            log.warning(
                "The training %s differ from those that the run began with. Either the files "
                "changed, or this version of layoutlm-jax reads them differently.",
                name,
            )
        if self.is_writer:
            files.write_json(record, {**digests, "code": code})

    def _lock(self) -> contextlib.AbstractContextManager[Any]:
        if files.is_remote(self.path):
            return contextlib.nullcontext()  # Buckets have no lock that ends with its holder.
        try:
            return filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout as error:
            raise LayoutLMError(
                f"Another run is using {self.path}. Wait for it, or choose another --workdir."
            ) from error


def config_changes(before: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    """Each field that differs and bears on the result, with both of its values."""
    before, now = (flatten(json.loads(json.dumps(config))) for config in (before, now))
    return {
        field: (before.get(field), now.get(field))
        for field in sorted(before.keys() | now.keys())
        if before.get(field) != now.get(field) and not field.startswith("runtime.")
    }


def format_changes(changes: Mapping[str, tuple[Any, Any]]) -> str:
    return "".join(
        f"\n  {field}: was {old!r}, now {new!r}" for field, (old, new) in changes.items()
    )


def flatten(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested sections as one mapping with dotted names."""
    flat: dict[str, Any] = {}
    for name, value in config.items():
        nested = isinstance(value, Mapping)
        flat |= flatten(value, f"{prefix}{name}.") if nested else {prefix + name: value}
    return flat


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
