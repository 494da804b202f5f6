"""The recipe: how long to train, at what rate, and the optimizer."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import jax
import optax

from layoutlm_jax.errors import LayoutLMError

_DECAYS = {
    "constant": lambda progress: 1.0,
    "linear": lambda progress: 1 - progress,
    "cosine": lambda progress: (1 + math.cos(math.pi * progress)) / 2,
}


@dataclasses.dataclass(frozen=True)
class Recipe:
    """A config's `train` section; configs/base.py explains the fields."""

    epochs: int
    batch_size: int
    learning_rate: float
    max_steps: int = 0
    schedule: str = "constant"
    warmup_share: float = 0.0
    weight_decay: float = 0.01
    clip_norm: float = 1.0
    keep_best: bool = False
    restart_every: int = 0
    patience: int = 0
    frozen: Sequence[str] = ()
    layer_decay: float = 1.0

    @classmethod
    def from_config(cls, section: Mapping[str, Any]) -> Self:
        """Leaves out the fields that a user's config adds for its own code."""
        names = (field.name for field in dataclasses.fields(cls))
        return cls(**{name: section[name] for name in names if name in section})

    def __post_init__(self) -> None:
        if self.schedule not in _DECAYS:
            raise LayoutLMError(f"train.schedule must be one of: {', '.join(_DECAYS)}.")
        for name in ("epochs", "batch_size", "clip_norm"):
            if not getattr(self, name) > 0:
                raise LayoutLMError(f"train.{name} is {getattr(self, name)}; it must be above 0.")
        for name in ("learning_rate", "max_steps", "weight_decay", "restart_every", "patience"):
            if not getattr(self, name) >= 0:
                raise LayoutLMError(f"train.{name} is {getattr(self, name)}; it must be 0 or more.")
        if not 0 <= self.warmup_share < 1:
            raise LayoutLMError("train.warmup_share must be at least 0 and less than 1.")
        if not 0 < self.layer_decay <= 1:
            raise LayoutLMError("train.layer_decay must be above 0 and at most 1.")
        if isinstance(self.frozen, str):
            raise LayoutLMError(f"train.frozen is a tuple of names, such as ({self.frozen!r},).")

    @property
    def tracks_best(self) -> bool:
        return bool(self.keep_best or self.restart_every or self.patience)

    def steps(self, steps_per_epoch: int) -> int:
        planned = self.epochs * steps_per_epoch
        return min(planned, self.max_steps or planned)

    def rate(self, done: int, steps: int) -> float:
        """The learning rate of the update that follows `done` of the run's `steps`."""
        warmup = round(self.warmup_share * steps)
        if done < warmup:
            return self.learning_rate * (done + 1) / warmup
        return self.learning_rate * _DECAYS[self.schedule]((done - warmup) / (steps - warmup))


def adamw(weight_decay: float) -> optax.GradientTransformation:
    """AdamW at a rate of 1. The step scales its result, so one program serves every schedule."""
    return optax.adamw(
        learning_rate=1.0,
        weight_decay=weight_decay,
        mask=lambda params: jax.tree.map(lambda weight: weight.ndim > 1, params),
    )
