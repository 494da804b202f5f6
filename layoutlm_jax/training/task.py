"""What the training loop needs to know about a job."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax

Params = Any


class WeightedSum(NamedTuple):
    """A loss that can be added up over micro-batches and devices before it is divided."""

    total: jax.Array
    weight: jax.Array


class Update(NamedTuple):
    """This host's share of one optimizer step.

    Each micro-batch is a tree of arrays whose first axis is this host's devices. They come in
    a few fixed shapes, and there is at least one. Padding carries no weight.
    """

    micro_batches: Sequence[Any]
    examples: int  # Over all hosts.


@dataclasses.dataclass(frozen=True)
class Feed:
    """Training data. An update depends only on the seed and its step, so resuming is exact."""

    steps_per_epoch: int
    from_step: Callable[[int], Iterator[Update]]
    unit: str = "pages"


@dataclasses.dataclass(frozen=True)
class Objective:
    """A loss of (weights, one device's micro-batch, dropout key).

    Runs with equal objectives share their compiled programs, so subclass it with hashable fields.
    """

    def loss(self, params: Params, batch: Any, key: jax.Array) -> WeightedSum:
        raise NotImplementedError

    def working_copy(self, params: Params) -> Params:
        """The weights as `loss` wants them, such as in bf16. Made once an update."""
        return params


# Scores on held-out data after each epoch. The first entry decides which epoch is best:
# the higher the better, unless it is named "loss".
Validation = Callable[[Params], dict[str, float]]
